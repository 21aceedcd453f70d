"""Settings of a variant experiment."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kcml_assets.study.base import StudyFile
from kcml_assets.study.plates import PlateSource

WITH_SIMILARITIES = {"similarities", "known_alleles", "gene_classes"}


class Experiment(PlateSource):
    """Variants and their references in one assay: `similarities`, `wells`, `cells` or `images`."""

    similarities: StudyFile | None = None
    """Ready similarities between replicates, with columns `variant`, `reference`, `block`, `i`, `j` and `r`."""
    pairs: StudyFile | None = None
    """Columns `variant` and `reference`, for variants whose names do not give their reference."""
    similarity: Literal["pearson", "spearman", "cosine"] = "pearson"
    """How two wells' profiles are compared."""
    standardize: bool = True
    """Whether to centre each plate, remove smooth position effects and scale each feature, on the controls."""
    spherize: bool = False
    """Whether to spherize the wells on the negative controls. Single cells always are."""
    epsilon: float = Field(0.01, gt=0)
    """What spherizing adds to each variance before it divides by it."""
    graph_cells: int = Field(5000, ge=0)
    """Cells of each allele in the five-neighbour graph, at most. 0 skips the single-cell analysis."""
    known_alleles: StudyFile | None = None
    """Columns `allele` and `call` (GOF, LOF, COF or NT), to score the calls against. They shape no call."""
    gene_classes: StudyFile | None = None
    """Columns `gene` (or `allele`) and `class`, such as `oncogene` or `suppressor`."""

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if bool(self.similarities) == bool(self.level):
            raise ValueError("give one of `similarities`, `wells`, `cells` and `images`")
        if self.similarities and (ignored := self.model_fields_set - WITH_SIMILARITIES):
            raise ValueError(f"`{min(ignored)}` does not apply to ready `similarities`. Remove it")
        if self.spherize and not self.controls.negative:
            raise ValueError("`spherize` needs negative `controls`")
        return self
