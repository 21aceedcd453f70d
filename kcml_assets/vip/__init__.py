"""Variant impact phenotyping."""
