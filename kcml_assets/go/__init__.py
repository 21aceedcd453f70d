"""The Gene Ontology: propagation, term sets and differences between snapshots."""
