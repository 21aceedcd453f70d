"""Which alleles are variants, of which gene, and which reference each is compared with."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

CONTROLS = "negative controls"

# `KRAS_WT`, and ORF libraries' `KRAS_WT.c` (closed: with its stop codon), `KRAS_WT.o` (open: tagged), `KRAS_WT.c.2`.
_WILD_TYPE = re.compile(r"(?:^|[_ :.-])(?:wt|wild[_ -]?type)(?:[._-]([co]))?(?:[._-]?\d+)?$", re.IGNORECASE)
_AFTER_GENE = re.compile(r"[_ :(]|[.-](?=p\.|c\.|wt\b|[A-Z]\d+[A-Z*]$)", re.IGNORECASE)


def genes_of(alleles: Iterable[str]) -> dict[str, str]:
    """Each name's start: `KRAS` in `KRAS_p.G12V`, `KRAS G12V` or `KRAS-G12V`, and `HLA-DRA` in `HLA-DRA_WT.o`.

    A gene may hold an underscore or a space if a wild type is named after it, as in `C4B_2_WT`.
    """
    stems = {allele: _WILD_TYPE.sub("", allele) for allele in alleles}
    known = {stem.casefold() for allele, stem in stems.items() if stem != allele}
    genes = {}
    for allele in stems:
        starts = [allele[: mark.start()] for mark in _AFTER_GENE.finditer(allele) if mark.start()]
        genes[allele] = next((s for s in reversed(starts) if s.casefold() in known), [*starts, allele][0])
    return genes


def name_alleles(wells: pd.DataFrame) -> pd.DataFrame:
    """`wells` (`perturbation`, `gene`, `control`) with an `allele` that names one thing only, and every `gene`."""
    allele, control = wells["perturbation"].astype("str"), wells["control"]
    gene = wells["gene"].astype("str").mask(control)
    if (gene.groupby(allele).nunique() > 1).any():  # Names such as `WT` and `G12V` need their gene.
        bare = [
            isinstance(g, str) and g.casefold() not in str(a).casefold()
            for a, g in zip(allele, gene, strict=True)
        ]
        allele = allele.mask(bare, gene + "_" + allele)
    allele = allele.mask(control & (allele.isna() | allele.isin(allele[~control])), CONTROLS)
    gene = gene.groupby(allele).transform("first").fillna(allele.map(genes_of(allele.unique())))
    return wells.assign(allele=allele, gene=gene)


def pair_alleles(
    genes: Mapping[str, str], given: Mapping[str, str] | None = None, controls: Collection[str] = ()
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
    for variant in sorted((set(genes) - not_variants - set(controls)) | set(given)):
        gene = genes.get(variant) or genes_of([variant])[variant]
        reference = given.get(variant) or _best(variant, references.get(gene.casefold(), []))
        if variant not in genes:
            unpaired.append((variant, gene, "It is in the pairs file, but has no usable wells."))
        elif reference is None:
            unpaired.append((variant, gene, f"No usable wells are named {gene}_WT or {gene}."))
        elif reference not in genes:
            unpaired.append(
                (variant, gene, f"Its reference in the pairs file, {reference}, has no usable wells.")
            )
        elif fitted := sorted({variant, reference} & set(controls)):
            cause = "Normalising on wells makes them unlike all others, so take it out of `controls`."
            unpaired.append((variant, gene, f"{fitted[0]} is a negative control. {cause}"))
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
