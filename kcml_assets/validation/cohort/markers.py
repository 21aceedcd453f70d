"""A cohort, and the markers that a gene set gives its patients: a signature and a metagene."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from kcml_assets.validation.cohort.metagene import Metagene, Searches
from kcml_assets.validation.cohort.signatures import signature_score

EVERYONE = "all"
MOST_NEIGHBOURS = 3
BAND = r"^((?:\d+|X|Y)[pq]\d+)"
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

    @cached_property
    def bands(self) -> pd.DataFrame:
        """For each measured gene, its `band` without the sub-band, and whether it is a `cancer` gene."""
        genes = self.expression.columns
        bands = self.locations.reindex(genes).str.extract(BAND)[0]
        return pd.DataFrame({"band": bands, "cancer": genes.isin(self.cancer_genes)}).dropna()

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


def cytoband_neighbours(cohort: Cohort, marker: Marker) -> pd.DataFrame:
    """The z-scored cancer genes on the same bands as the marker's genes: an amplicon lifts them together.

    A cohort's events support few variables, so those most correlated with the marker are kept: only they can
    stand in for it.
    """
    bands, own = cohort.bands["band"], cohort.bands.index.isin(marker.genes)
    values = cohort.expression[bands.index[bands.isin(bands[own]) & cohort.bands["cancer"] & ~own]]
    values = ((values - values.mean()) / values.std()).dropna(axis=1)
    likeness = np.abs((marker.value - marker.value.mean()) @ values.to_numpy())
    return values.iloc[:, np.argsort(-likeness, kind="stable")[:MOST_NEIGHBOURS]]


def _absent(cohort: Cohort, name: str, reason: str) -> Marker:
    return Marker(name, [], np.zeros(len(cohort.time)), np.zeros(len(cohort.time), dtype=bool), reason=reason)
