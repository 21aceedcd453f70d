"""An experiment's wells, and their normalisation on the negative controls."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kcml_assets.profiles.spherize import Spherizer, fit_spherizer
from kcml_assets.vip.similarity import Metric, Pair, unit_rows

# With fewer, the noise in their mean would cost more than the plate effect that it removes.
FEWEST_TO_CENTRE_A_PLATE = 4
WELLS_AT_ONCE = 2048


@dataclass(frozen=True)
class Wells:
    """`layout` has a row for each row of `values`: `plate`, `well`, `allele`, and whether it is a `control`."""

    layout: pd.DataFrame
    values: np.ndarray

    @cached_property
    def plates(self) -> np.ndarray:
        return pd.factorize(self.layout["plate"], sort=True)[0]

    @cached_property
    def positions(self) -> np.ndarray:
        return pd.factorize(self.layout["well"], sort=True)[0]

    @cached_property
    def controls(self) -> np.ndarray:
        return self.rows(self.layout["control"].to_numpy(bool))

    @cached_property
    def alleles(self) -> dict[str, np.ndarray]:
        """Each allele's rows."""
        rows = self.rows(np.ones(len(self.layout), dtype=bool))
        groups = self.layout.iloc[rows].groupby("allele").indices
        return {str(allele): rows[groups[allele]] for allele in sorted(groups)}

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        """Row numbers by plate and position, so that nothing depends on the order of a file's rows."""
        order = np.lexsort((self.positions, self.plates))
        return order[chosen[order]]

    def take(self, rows: np.ndarray) -> "Wells":
        return Wells(self.layout.iloc[rows].reset_index(drop=True), self.values[rows])

    def pair(self, reference: np.ndarray, variant: np.ndarray) -> Pair:
        """Two sets of rows as a nameless pair. The values must be `unit_rows`."""
        rows = np.concatenate([reference, variant])
        values = self.values[rows]
        similarity = (values @ values.T).astype(np.float64)
        return Pair("", "", similarity, len(reference), self.plates[rows], self.positions[rows])


@dataclass(frozen=True)
class Recipe:
    similarity: Metric = "pearson"
    standardize: bool = True
    spherize: bool = False
    epsilon: float = 0.01


@dataclass(frozen=True)
class Normalizer:
    # Plates x features.
    centres: np.ndarray
    # Infinite for a feature that the controls hold constant, which then counts for nothing.
    scales: np.ndarray
    spherizer: Spherizer | None

    def transform(self, values: np.ndarray, plates: np.ndarray) -> np.ndarray:
        scaled = (values - self.centres[plates]) / self.scales
        return self.spherizer.transform(scaled).astype(np.float32) if self.spherizer else scaled


def fit_normalizer(wells: Wells, recipe: Recipe, without: np.ndarray | None = None) -> Normalizer:
    """Centre each plate on its controls, scale by their spread, and spherize on them, as the recipe says.

    All wells stand in where there are no controls. The rows `without` take no part in the fit.
    """
    baseline = wells.controls if len(wells.controls) else wells.rows(np.ones(len(wells.plates), dtype=bool))
    n_plates, width = wells.plates.max() + 1, wells.values.shape[1]
    has_enough = np.bincount(wells.plates[baseline], minlength=n_plates) >= FEWEST_TO_CENTRE_A_PLATE
    if without is not None:
        baseline = baseline[~np.isin(baseline, without)]
    values, plates = wells.values[baseline], wells.plates[baseline]
    centres, scales = np.zeros((n_plates, width), np.float32), np.ones(width, np.float32)
    if recipe.standardize:
        centres[:] = values.mean(axis=0, dtype=np.float64)
        squares = np.zeros(width)
        for plate in np.unique(plates):
            on_plate = values[plates == plate]
            if has_enough[plate]:
                centres[plate] = on_plate.mean(axis=0, dtype=np.float64)
            squares += np.square(on_plate - centres[plate], dtype=np.float64).sum(axis=0)
        scales[:] = np.where(squares > 0, np.sqrt(squares / len(values)), np.inf)
    normalizer = Normalizer(centres, scales, None)
    if not recipe.spherize:
        return normalizer
    fitted = fit_spherizer(normalizer.transform(values, plates), recipe.epsilon)
    # Single precision halves the cost of the transform, and the wells are no more precise.
    single = {name: getattr(fitted, name).astype(np.float32) for name in ("centre", "axes", "variances")}
    return replace(normalizer, spherizer=replace(fitted, **single))


def allele_profiles(wells: Wells) -> tuple[list[str], np.ndarray]:
    """Each allele's median over its replicates."""
    profiles = np.empty((len(wells.alleles), wells.values.shape[1]), np.float32)
    for profile, rows in zip(profiles, wells.alleles.values(), strict=True):
        ordered = np.sort(wells.values[rows].T)  # Several times faster than np.median on a few replicates.
        profile[:] = (ordered[:, (len(rows) - 1) // 2] + ordered[:, len(rows) // 2]) / 2
    return list(wells.alleles), profiles


def normalize(wells: Wells, normalizer: Normalizer, metric: Metric | None = None) -> Wells:
    """The normalised wells; with a `metric`, as its `unit_rows`."""
    out = np.empty(wells.values.shape, np.float32)
    for start in range(0, len(out), WELLS_AT_ONCE):
        part = slice(start, start + WELLS_AT_ONCE)
        values = normalizer.transform(wells.values[part], wells.plates[part])
        out[part] = unit_rows(values, metric) if metric else values
    return Wells(wells.layout, out)
