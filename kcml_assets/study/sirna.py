"""Settings for a screen's siRNA library."""

from typing import Literal

from pydantic import Field

from kcml_assets.study.base import Settings, StudyFile, Words


class Sirna(Settings):
    short_for = "library"

    library: StudyFile
    """A table of genes and siRNA sequences. `sirna: library.tsv` is short for this."""
    strand: Literal["guide", "sense", "target", "unknown"] = "unknown"
    """What the sequences are. If `unknown`, the seeds of both readings are tested, at a small cost in power."""
    gene: str | None = None
    """The column of genes, if it has no usual name."""
    sequence: Words = ()
    """The column or columns of sequences, if more than one kind is there."""
    fdr: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate across a term's seeds."""
