"""Settings for a screen's siRNA library."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from kcml_assets.study.base import Settings, StudyFile

# One column name, or a list of them.
Columns = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]


class Sirna(Settings):
    library: StudyFile
    """A table of genes and siRNA sequences. `sirna: library.tsv` is short for this."""
    strand: Literal["guide", "sense", "target", "unknown"] = "unknown"
    """What the sequences are. If `unknown`, the seeds of both readings are tested, at a small cost in power."""
    gene: str | None = None
    """The column of genes, if it has no usual name."""
    sequence: Columns = ()
    """The column or columns of sequences, if more than one kind is there."""
    fdr: float = Field(0.05, gt=0, lt=1)
    """The false discovery rate across a term's seeds."""

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, given: Any) -> Any:
        return {"library": given} if isinstance(given, str | Path) else given
