"""Answers from the published database, for the terminal and for files."""
