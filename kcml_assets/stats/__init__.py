"""Statistics that several areas of the science share. Knows no genes, terms or wells."""
