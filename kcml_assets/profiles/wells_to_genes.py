"""Wells to genes as in the KCML paper: drop low counts, z-score by plate, average, correct for cell number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.left_out import LeftOut
from kcml_assets.profiles.quality import count_correlations

MAX_BINS = 32
BIN_SIZE = 100
# With fewer genes, a trend with cell number cannot be told from their phenotypes.
FEWEST_TO_CORRECT = 20
# The paper's floor of 625 cells is a tenth of its typical well.
LOW_COUNT_SHARE = 0.1
FEWEST_ON_PLATE = 3
TOO_FEW_CELLS = "too few cells"


@dataclass(frozen=True)
class Normalised:
    values: pd.DataFrame
    # What was fitted: a row for each feature and plate, or each feature and bin.
    statistics: pd.DataFrame


@dataclass(frozen=True)
class GeneAverages:
    # By perturbation: n_wells, plate, cell_count, cell_number and bin.
    genes: pd.DataFrame
    z_scores: Normalised
    averages: pd.DataFrame
    corrected: Normalised
    left_out: list[LeftOut]

    def cell_number_correlations(self) -> pd.DataFrame:
        counts = self.genes["cell_number"].to_numpy()
        stages = {"uncorrected": self.averages, "corrected": self.corrected.values}
        found = {name: count_correlations(values.to_numpy(), counts) for name, values in stages.items()}
        return pd.DataFrame({"feature": self.averages.columns, **found})


def exclusions(wells: pd.DataFrame, min_cells: int | None) -> pd.Series:
    """Why each well cannot be used, or nothing. A well whose count is unknown has enough cells."""
    counts = wells["cell_count"]
    if min_cells is None:
        min_cells = int(np.ceil(LOW_COUNT_SHARE * counts[counts > 0].median())) if (counts > 0).any() else 0
    return pd.Series(None, wells.index, "str").case_when(
        [
            (~wells["measured"], "in the plate map, but without data"),
            (counts < min_cells, f"{TOO_FEW_CELLS}: under {min_cells}"),
            (wells["role"] == "unlabelled", "no perturbation is named"),
        ]
    )


def wells_to_genes(wells: pd.DataFrame, values: pd.DataFrame) -> GeneAverages:
    """`wells` has plate, perturbation, role and cell_count for each row of `values`.

    Positive controls take no part: they would widen a plate's SD by however many of them it has.
    """
    usable = wells["role"].isin(["sample", "negative"])
    on_plate = usable.groupby(wells["plate"]).transform("sum")
    few = wells["plate"][usable & (on_plate < FEWEST_ON_PLATE)].value_counts()
    left_out = [("plate", plate, "too few wells to z-score", n) for plate, n in few.items()]
    usable &= on_plate >= FEWEST_ON_PLATE
    counts = wells["cell_count"].to_numpy(float)
    correct = np.isfinite(counts).any()
    correct &= wells["perturbation"][usable & (wells["role"] == "sample")].nunique() >= FEWEST_TO_CORRECT
    # Corrected for itself, the count would leave only the sawtooth of its bins.
    itself = values.columns[_equal_to(values.to_numpy(), counts)] if correct else []
    left_out += [("feature", name, "the cell number, which profiles are corrected for", 1) for name in itself]

    wells = wells[usable]
    z_scores = z_score_plates(values.loc[usable, ~values.columns.isin(itself)], wells["plate"])
    # Features are relative to their plate, so the count that they depend on is too.
    relative = z_score_plates(wells[["cell_count"]].astype(float), wells["plate"]).values["cell_count"]
    gene = wells["perturbation"].where(wells["role"] == "sample")
    genes = wells.assign(cell_number=relative).groupby(gene)
    genes = genes.agg(
        n_wells=("plate", "size"),
        plate=("plate", "min"),
        cell_count=("cell_count", "mean"),
        cell_number=("cell_number", "mean"),
    )
    averages = _group_means(z_scores.values, gene)
    if not correct:
        return GeneAverages(genes, z_scores, averages, Normalised(averages, pd.DataFrame()), left_out)
    cell_number = genes["cell_number"].fillna(0).to_numpy()
    genes = genes.assign(cell_number=cell_number, bin=cell_number_bins(cell_number) + 1)
    return GeneAverages(genes, z_scores, averages, correct_for_cell_number(averages, cell_number), left_out)


def z_score_plates(values: pd.DataFrame, plates: pd.Series) -> Normalised:
    """Each plate's wells by that plate's mean and SD. A feature that is constant on a plate is 0 there."""
    matrix = values.to_numpy()
    scores, fitted = np.empty(matrix.shape, matrix.dtype), []
    for plate, rows in plates.groupby(plates).indices.items():
        n, mean, centred = _centred(matrix[rows])
        sd = _sd(centred, n - 1, mean)
        scores[rows] = _scaled(centred, sd, matrix[rows])
        fitted.append(
            pd.DataFrame({"plate": plate, "feature": values.columns, "n_wells": n, "mean": mean, "sd": sd})
        )
    return Normalised(
        pd.DataFrame(scores, values.index, values.columns, copy=False), pd.concat(fitted or [pd.DataFrame()])
    )


def cell_number_bins(counts: np.ndarray) -> np.ndarray:
    """Each profile's bin: up to 32 of about equal size and at least 100 profiles. Equal counts share a bin."""
    ordered, edges, last = np.sort(counts), [], 0
    n_bins = min(MAX_BINS, len(counts) // BIN_SIZE)
    for k in range(1, n_bins):
        edge = ordered[k * len(counts) // n_bins]
        cut = int(np.searchsorted(ordered, edge))
        if min(cut - last, len(counts) - cut) >= BIN_SIZE:
            edges.append(edge)
            last = cut
    return np.searchsorted(edges, counts, side="right")


def correct_for_cell_number(profiles: pd.DataFrame, counts: np.ndarray) -> Normalised:
    """Z-score within bins of cell number, about each bin's own straight line in the count.

    The paper uses the bin's mean alone, which leaves the trend inside wide bins: the outer ones of any screen,
    and all of a small one.
    """
    matrix, bins = profiles.to_numpy(), cell_number_bins(counts)
    scores, fitted = np.empty(matrix.shape, matrix.dtype), []
    for number in range(bins.max() + 1):
        rows = np.flatnonzero(bins == number)
        n, mean, centred = _centred(matrix[rows])
        _, mean_count, count = _centred(np.where(np.isnan(matrix[rows]), np.nan, counts[rows, None]))
        spread = (count**2).sum(axis=0)
        slope = np.divide((count * centred).sum(axis=0), spread, out=np.zeros(len(n)), where=spread > 1e-9)
        residuals = centred - slope * count
        # Profiles are z-scores already, so rounding error is judged against 1.
        sd = _sd(residuals, n - 1, np.ones(len(n)), tolerance=1e-5)
        scores[rows] = _scaled(residuals, sd, matrix[rows])
        line = {"intercept": mean - slope * mean_count, "slope": slope, "sd": sd}
        limits = {"lowest": counts[rows].min(), "highest": counts[rows].max(), "n_genes": n}
        fitted.append(pd.DataFrame({"bin": number + 1, "feature": profiles.columns, **limits, **line}))
    return Normalised(pd.DataFrame(scores, profiles.index, profiles.columns, copy=False), pd.concat(fitted))


def _group_means(values: pd.DataFrame, groups: pd.Series, at_once: int = 128) -> pd.DataFrame:
    """A few columns at a time, since pandas makes several copies of what it averages."""
    index = values.iloc[:, :0].groupby(groups).size().index
    means = np.empty((len(index), values.shape[1]), values.to_numpy().dtype)
    for start in range(0, values.shape[1], at_once):
        means[:, start : start + at_once] = values.iloc[:, start : start + at_once].groupby(groups).mean()
    return pd.DataFrame(means, index, values.columns, copy=False)


def _equal_to(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(np.isfinite(counts))
    equal = np.abs(values[known[0]] - counts[known[0]]) <= 0.5
    equal[equal] = (np.abs(values[np.ix_(known, equal)] - counts[known, None]) <= 0.5).all(axis=0)
    return equal


def _centred(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's number of values and mean, and the values less that mean, with 0 where missing."""
    present = ~np.isnan(values)
    n = present.sum(axis=0)
    total = values.sum(axis=0, where=present, dtype=np.float64)
    mean = np.divide(total, n, out=np.full(len(n), np.nan), where=n > 0)
    return n, mean, np.where(present, values - mean, 0.0)


def _sd(centred: np.ndarray, freedom: np.ndarray, size: np.ndarray, tolerance: float = 1e-12) -> np.ndarray:
    """Rounding error about a constant of this `size` counts as no spread, or it would be scaled up to 1."""
    variance = np.divide((centred**2).sum(axis=0), freedom, out=np.full(len(size), np.nan), where=freedom > 0)
    return np.where(np.sqrt(variance) <= tolerance * np.abs(size), 0.0, np.sqrt(variance))


def _scaled(centred: np.ndarray, sd: np.ndarray, original: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(original), np.nan, centred / np.where(sd == 0, np.inf, sd))
