"""Settings for the terms to learn."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from kcml_assets.study.base import Settings, Words

EvidenceCode = Annotated[str, StringConstraints(to_upper=True, pattern=r"^[A-Za-z]{2,3}$")]


class Terms(Settings):
    min_genes: int = Field(100, ge=1)
    """Fewest annotated genes in a term, after propagation."""
    max_genes: int = Field(500, ge=1)
    """Most annotated genes in a term, before merging."""
    merge_jaccard: float = Field(0.7, gt=0, le=1)
    """Terms that overlap by more than this are merged; 1 merges none."""
    aspects: tuple[Literal["BP", "MF", "CC"], ...] = ()
    """Keep only these aspects of GO."""
    only: Words = ()
    """Learn just these terms, by id or name, whatever their size and without merging."""
    evidence: tuple[EvidenceCode, ...] = ()
    """Keep only these evidence codes. The experimental ones are EXP, IDA, IEP, IGI, IMP and IPI."""
    exclude_evidence: tuple[EvidenceCode, ...] = ()
    """Leave out these evidence codes, such as IEA."""
    taxon: str | None = Field(None, pattern=r"^\d+$")
    """The NCBI taxon to keep from a file of several organisms. With a gene table it is 9606."""
    accept_shrinkage: Words = ()
    """Snapshots to use even though they are far smaller than the one before."""

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.min_genes > self.max_genes:
            raise ValueError(f"min_genes ({self.min_genes}) is above max_genes ({self.max_genes})")
        return self
