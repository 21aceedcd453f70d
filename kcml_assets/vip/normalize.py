"""Normalisation on the negative controls: plate centres, the position trend, feature scales and spherizing."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kcml_assets.profiles.spherize import Spherizer, fit_spherizer
from kcml_assets.vip.similarity import Metric
from kcml_assets.vip.trend import position_trend
from kcml_assets.vip.wells import Wells

# With fewer, the noise in their mean would cost more than the plate effect that it removes.
FEWEST_TO_CENTRE_A_PLATE = 4
WELLS_AT_ONCE = 2048
PLACE = ["plate_row", "plate_column"]


@dataclass(frozen=True)
class Recipe:
    similarity: Metric = "pearson"
    standardize: bool = True
    spherize: bool = False
    epsilon: float = 0.01


@dataclass(frozen=True)
class Normalizer:
    # The plates that have a row of their own in `centres`. Its last row serves all others.
    plates: pd.Index
    centres: np.ndarray
    # Infinite for a feature that the controls hold constant, which then counts for nothing.
    scales: np.ndarray
    # Well positions x features, taken from the scaled values.
    trend: pd.DataFrame | None = None
    spherizer: Spherizer | None = None

    def transform(self, wells: Wells) -> np.ndarray:
        values = wells.values - self.centres[self.plates.get_indexer(wells.layout["plate"])]
        values /= self.scales
        if self.trend is not None:
            values -= self.trend.loc[wells.layout["well"]].to_numpy()
        return self.spherizer.transform(values) if self.spherizer else values

    def statistics(self) -> dict[str, pd.DataFrame]:
        """What was fitted, by name, each with a column a feature."""
        fitted = {
            "centre": pd.DataFrame(self.centres, [*self.plates, ""]),
            "scale": pd.DataFrame([self.scales], [""]).replace(np.inf, np.nan),
        }
        if self.trend is not None:
            fitted["trend"] = self.trend
        if sphere := self.spherizer:
            # An axis's length is the controls' standard deviation along it.
            axes = pd.DataFrame(sphere.axes * np.sqrt(sphere.variances)[:, None])
            fitted["sphere_centre"] = pd.DataFrame([sphere.centre], [""])
            fitted["sphere_axis"] = axes.rename(index=lambda axis: str(axis + 1))
        return fitted


def fit_normalizer(wells: Wells, recipe: Recipe, without: np.ndarray | None = None) -> Normalizer:
    """All wells stand in where there are no controls. The rows `without` take no part in the fit."""
    rows = wells.controls if len(wells.controls) else wells.rows(np.ones(len(wells.values), dtype=bool))
    # Counted before any are left out, so that held-out controls are treated as the other wells are.
    counts = wells.layout["plate"].iloc[rows].value_counts()
    controls = wells.take(rows if without is None else rows[~np.isin(rows, without)])
    width = wells.values.shape[1]
    normalizer = Normalizer(pd.Index([]), np.zeros((1, width), np.float32), np.ones(width, np.float32))
    if recipe.standardize:
        normalizer = _standardizer(controls, set(counts.index[counts >= FEWEST_TO_CENTRE_A_PLATE]))
    if recipe.standardize and len(wells.controls) and set(PLACE) <= set(wells.layout):
        normalizer = replace(normalizer, trend=_trend(wells, controls, normalizer.transform(controls)))
    if recipe.spherize:
        fitted = fit_spherizer(normalizer.transform(controls), recipe.epsilon)
        # Single precision halves the cost of the transform, and the wells are no more precise.
        single = {name: getattr(fitted, name).astype(np.float32) for name in ("centre", "axes", "variances")}
        normalizer = replace(normalizer, spherizer=replace(fitted, **single))
    return normalizer


def normalize(wells: Wells, normalizer: Normalizer, overwrite: bool = False) -> Wells:
    """The normalised wells, in single precision. With `overwrite` they take the raw values' memory."""
    out = wells.values if overwrite else np.empty(wells.values.shape, np.float32)
    for start in range(0, len(out), WELLS_AT_ONCE):
        part = slice(start, start + WELLS_AT_ONCE)
        out[part] = normalizer.transform(wells.take(part))
    return Wells(wells.layout, out)


def _standardizer(controls: Wells, centred_alone: set[str]) -> Normalizer:
    by_plate = controls.layout.groupby("plate").indices
    plates = sorted(centred_alone & set(by_plate))
    groups = [*(controls.values[by_plate[plate]] for plate in plates), controls.values]
    centres = np.array([group.mean(axis=0, dtype=np.float64) for group in groups], np.float32)
    centring = Normalizer(pd.Index(plates), centres, np.ones(centres.shape[1], np.float32))
    scales = np.sqrt(np.square(centring.transform(controls), dtype=np.float64).mean(axis=0))
    return replace(centring, scales=np.where(scales > 0, scales, np.inf).astype(np.float32))


def _trend(wells: Wells, controls: Wells, scaled: np.ndarray) -> pd.DataFrame | None:
    places = wells.layout.groupby("well")[PLACE].first()
    if places.isna().any(axis=None):
        return None
    groups = controls.layout.groupby("well").indices
    means = np.array([scaled[groups[well]].mean(axis=0) for well in sorted(groups)])
    trend = position_trend(places.to_numpy(float), places.index.get_indexer(sorted(groups)), means)
    return None if trend is None else pd.DataFrame(trend.astype(np.float32), places.index)
