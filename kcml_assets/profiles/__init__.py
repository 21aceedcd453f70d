"""Images to cells to wells to genes, and their normalisation."""
