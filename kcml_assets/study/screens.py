"""Settings for one perturbation screen."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kcml_assets.study.base import Name, StudyFile, Words
from kcml_assets.study.plates import PlateSource
from kcml_assets.study.sirna import Sirna


class Screen(PlateSource):
    profiles: StudyFile | None = None
    """A table of ready profiles, a row a gene. Give this, or one of `wells`, `cells` and `images`."""
    genes_in: Literal["rows", "columns"] | None = None
    """Where `profiles` has its genes. By default in rows, unless the columns are named like `A1BG (1)`."""
    max_missing: float = Field(0.3, ge=0, lt=1)
    """Features, and then genes, with a larger share of missing values are left out."""
    pca: int | None = Field(None, ge=1)
    """Learn from this many principal components. The paper used 1,000 for expression profiles."""
    subsets: dict[Name, Words] = Field(default_factory=dict)
    """Feature names or patterns, such as `shape: [Nuclei_*]`. Each trains as the screen `<screen>_<subset>`."""
    sirna: Sirna | None = None
    """The siRNA library, for flagging the predictions that a shared seed explains."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.profiles) == bool(self.level):
            raise ValueError("give one of `profiles`, `wells`, `cells` and `images`")
        return self
