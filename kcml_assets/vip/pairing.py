"""Which alleles are variants, of which gene, and which reference each is compared with."""

import re
from collections.abc import Mapping

import pandas as pd

# `KRAS_WT`, and ORF libraries' `KRAS_WT.c` (closed: with its stop codon), `KRAS_WT.o` (open: tagged), `KRAS_WT.c.2`.
_WILD_TYPE = re.compile(r"(?:^|[_ :.-])(?:wt|wild[_ -]?type)(?:[._-]([co]))?(?:[._-]?\d+)?$", re.IGNORECASE)
_AFTER_GENE = re.compile(r"[_ :(]|[.-](?=p\.|c\.|wt\b|[A-Z]\d+[A-Z*]$)", re.IGNORECASE)


def gene_of(allele: str) -> str:
    """The name's start: `KRAS` in `KRAS_p.G12V`, `KRAS G12V` or `KRAS-G12V`, and `HLA-DRA` in `HLA-DRA_WT.o`."""
    return _AFTER_GENE.split(allele, maxsplit=1)[0] or allele


def pair_alleles(
    genes: Mapping[str, str], given: Mapping[str, str] | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Pairs (`variant`, `reference`, `gene`), and the variants left unpaired (`variant`, `gene`, `reason`).

    `genes` gives each allele's gene. `given` names some variants' references; the rest go by their names.
    """
    given = given or {}
    references: dict[str, list[str]] = {}
    for allele, gene in genes.items():
        if _WILD_TYPE.search(allele) or allele.casefold() == gene.casefold():
            references.setdefault(gene.casefold(), []).append(allele)
    not_variants = {allele for alleles in references.values() for allele in alleles} | set(given.values())
    pairs, unpaired = [], []
    for variant in sorted((set(genes) - not_variants) | set(given)):
        gene = genes.get(variant, gene_of(variant))
        reference = given.get(variant) or _best(variant, references.get(gene.casefold(), []))
        if variant not in genes:
            unpaired.append((variant, gene, "It is in the pairs file, but has no usable wells."))
        elif reference is None:
            unpaired.append((variant, gene, f"No usable wells are named {gene}_WT or {gene}."))
        elif reference not in genes:
            unpaired.append(
                (variant, gene, f"Its reference in the pairs file, {reference}, has no usable wells.")
            )
        else:
            pairs.append((variant, reference, gene))
    return (
        pd.DataFrame(pairs, columns=["variant", "reference", "gene"], dtype="str"),
        pd.DataFrame(unpaired, columns=["variant", "gene", "reason"], dtype="str"),
    )


def _best(variant: str, references: list[str]) -> str | None:
    """The construct built like the variant, since a tag can change a phenotype. Variants are closed unless `.o`."""
    wanted = "o" if variant.lower().endswith(".o") else "c"

    def preference(reference: str) -> tuple[int, int, str]:
        form = _WILD_TYPE.search(reference)
        rank = {wanted: 0, "": 1}.get((form[1] or "").lower(), 3) if form else 2
        return rank, len(reference), reference

    return min(references, key=preference, default=None)
