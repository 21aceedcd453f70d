"""Settings for one patient cohort."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kcml_assets.study.base import Settings, StudyFile, Words


class Cohort(Settings):
    expression: StudyFile
    """Expression on a log scale, with patients in rows or in columns."""
    log_transform: bool = False
    """Take log2(1 + value) first, for counts or TPM."""
    clinical: StudyFile
    """A table with one row a patient."""
    patient: str | None = None
    """The column of patient identifiers, if it has no usual name and is not the first."""
    time: str | None = None
    """The clinical column of follow-up times. Without it and `event`, survival is not tested."""
    event: str | None = None
    """The clinical column that is 1 for an event and 0 for censoring."""
    covariates: Words = ()
    """Clinical columns for Cox models. Numbers enter as they are, and text as one indicator a level."""
    strata: Words = ()
    """Clinical columns, such as `stage`, within each of whose levels the log-rank tests are repeated."""
    subtype: str | None = None
    """The clinical column of molecular subtypes."""
    unlabelled: Words = ("NOLBL", "unclassified", "indeterminate")
    """Values of `subtype` that mean no subtype."""
    gene_sets: StudyFile | None = None
    """Gene sets to test: a GMT file, or a table with the columns `gene_set` (or `signature`) and `gene`."""
    genes: Words = ()
    """Single genes to test, each as a set of its own."""
    top_predictions: int = Field(300, ge=0)
    """How many of a followed-up term's best new predictions make its gene set; 0 tests no term."""
    references: StudyFile | None = None
    """Signatures to correlate each set with, in the form of `gene_sets`. By default the sets there, if 100 or fewer."""
    cancer_genes: StudyFile | None = None
    """A list of cancer genes, to adjust Cox models for those on the same cytobands. Needs the study's `genes`."""
    expressed_above: float | None = None
    """A gene is on above this value, as in the paper. By default, in its top tenth of patients."""
    metagene: Literal["strict", "published"] = "strict"
    """Whether a gene must strengthen the metagene, or as published need only leave it significant."""
    permutations: int = Field(1000, ge=100)
    """Permutations for a metagene, and random sets for a silhouette. Raised up to tenfold when tests are many."""

    @model_validator(mode="after")
    def _survival_is_whole(self) -> Self:
        if bool(self.time) != bool(self.event):
            raise ValueError("give both `time` and `event`, or neither")
        if not self.time and (self.covariates or self.strata or self.cancer_genes):
            raise ValueError("`covariates`, `strata` and `cancer_genes` need `time` and `event`")
        return self
