"""A cohort, and the markers that a gene set gives its patients: a signature and a metagene."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kcml_assets.validation.cohort.metagene import Metagene, Searches
from kcml_assets.validation.cohort.signatures import signature_score

EVERYONE = "all"
NOT_MEASURED = "none of its genes is measured"


@dataclass(frozen=True)
class Cohort:
    """Patients whose time and event are known. Every frame has a row for each, in one order."""

    expression: pd.DataFrame
    time: np.ndarray
    event: np.ndarray  # bool
    covariates: pd.DataFrame = field(default_factory=pd.DataFrame)
    # Each level of each column is also tested on its own.
    strata: pd.DataFrame = field(default_factory=pd.DataFrame)
    # The cut-off above which a gene is on; None takes it from each gene's quantiles.
    expressed_above: float | None = None
    cancer_genes: Sequence[str] = ()
    # Cytobands, indexed by gene.
    locations: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))

    def groups(self) -> dict[str, np.ndarray]:
        levels = {
            f"{name} = {level}": (values == level).to_numpy()
            for name, values in self.strata.items()
            for level in sorted(values.dropna().unique())
        }
        return {EVERYONE: np.ones(len(self.time), dtype=bool), **levels}


@dataclass(frozen=True)
class Marker:
    name: str
    genes: Sequence[str]
    value: np.ndarray  # what Cox models see
    high: np.ndarray  # the expression state
    # Present if outcomes helped to choose the marker: its tests are then ranked among these.
    searches: Searches | None = None
    # Why there is no such marker.
    reason: str | None = None


def signature_marker(cohort: Cohort, genes: Sequence[str]) -> Marker:
    """The score in standard deviations, high above its median; or one gene's state at the cohort's cut-off."""
    if not genes:
        return _absent(cohort, "signature", NOT_MEASURED)
    if len(genes) == 1 and cohort.expressed_above is not None:
        on = cohort.expression[genes[0]].to_numpy() > cohort.expressed_above
        return Marker("signature", genes, on.astype(float), on)
    score = signature_score(cohort.expression, genes)
    return Marker("signature", genes, score / (score.std(ddof=1) or 1), score > np.median(score))


def metagene_marker(cohort: Cohort, genes: Sequence[str], found: Metagene | str) -> Marker:
    """`found` is the search's result, or the reason why none was made."""
    if isinstance(found, str) or not found.selected.any():
        return _absent(
            cohort, "metagene", found if isinstance(found, str) else "no gene passed the selection"
        )
    selected = [gene for gene, kept in zip(genes, found.selected, strict=True) if kept]
    on = found.searches.on[0]
    return Marker("metagene", selected, on.astype(float), on, found.searches)


def _absent(cohort: Cohort, name: str, reason: str) -> Marker:
    return Marker(name, [], np.zeros(len(cohort.time)), np.zeros(len(cohort.time), dtype=bool), reason=reason)
