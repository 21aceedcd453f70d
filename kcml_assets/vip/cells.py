"""Single cells: spherizing on control cells, the five-neighbour graph's seven classes, and a UMAP per gene."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kcml_assets.vip.neighbours import ROWS_AT_ONCE, Nearest
from kcml_assets.vip.normalize import Normalizer, Recipe, fit_normalizer
from kcml_assets.vip.similarity import unit_rows
from kcml_assets.vip.umap import umap
from kcml_assets.vip.wells import Wells

NEIGHBOURS = 5
CELLS_MAPPED_AN_ALLELE = 200
# Among a cell's neighbours the reference counts 1, the variant 2 and the controls 4; their sum picks the class.
CLASSES = (
    "reference",
    "variant",
    "reference+variant",
    "control",
    "reference+control",
    "variant+control",
    "reference+variant+control",
)


@dataclass(frozen=True)
class Population:
    """Spherized cells in random order, so that the first of them are a sample, and a code for each one's well."""

    values: np.ndarray
    wells: np.ndarray


def spherize_controls(controls: Wells, recipe: Recipe, seed: int) -> tuple[Normalizer, np.ndarray]:
    """A fit on half of the control cells, and the rows of the other half.

    Cells that shaped the fit come out unlike all others, so only the other half may enter a graph.
    """
    held_out = np.random.default_rng(seed).permutation(len(controls.values))[::2]
    return fit_normalizer(controls, replace(recipe, spherize=True), without=held_out), held_out


def population(cells: Wells, rows: np.ndarray, normalizer: Normalizer, seed: int) -> Population:
    rows = np.random.default_rng(seed).permutation(rows)
    wells = cells.plates[rows] * (cells.positions.max() + 1) + cells.positions[rows]
    return Population(normalizer.transform(cells.take(rows)), wells)


def class_counts(reference: Population, variant: Population, control: Population) -> np.ndarray:
    """How many cells fall in each of the `CLASSES`, from equally many of each population, by cosine distance.

    Cells of one well are alike whatever their allele, so they are not neighbours if each population has other wells.
    """
    populations = (reference, variant, control)
    n = min(len(each.values) for each in populations)
    units = unit_rows(np.vstack([each.values[:n] for each in populations]), "cosine")
    every = np.arange(3 * n)
    replicated = all(len(np.unique(each.wells[:n])) > 1 for each in populations)
    groups = np.concatenate([each.wells[:n] for each in populations]) if replicated else every
    nearest = Nearest(3 * n, NEIGHBOURS)
    # Similarity is symmetric, so each block above the diagonal serves its columns too.
    for start in range(0, 3 * n, ROWS_AT_ONCE):
        rows, later = every[start : start + ROWS_AT_ONCE], every[start + ROWS_AT_ONCE :]
        closeness = units[rows] @ units[start:].T
        nearest.offer(closeness, rows, every[start:], groups)
        nearest.offer(closeness[:, len(rows) :].T, later, rows, groups)
    present = np.where(nearest.index >= 0, 1 << (nearest.index.clip(0) // n), 0)
    return np.bincount(np.bitwise_or.reduce(present, axis=1), minlength=len(CLASSES) + 1)[1:]


def gene_map(populations: dict[str, Population], seed: int) -> pd.DataFrame:
    """One UMAP of a sample of cells from each of a gene's alleles and from the controls."""
    samples = {name: each.values[:CELLS_MAPPED_AN_ALLELE] for name, each in populations.items()}
    cells = pd.DataFrame(umap(np.vstack(list(samples.values())), seed), columns=["umap_x", "umap_y"])
    cells["allele"] = [name for name, sample in samples.items() for _ in sample]
    return cells.assign(cell=cells.groupby("allele").cumcount())
