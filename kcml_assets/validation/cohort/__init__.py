"""Does a gene set matter in patients? Signatures, subtypes, survival and the metagene."""
