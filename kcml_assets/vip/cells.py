"""Single cells: spherizing on control cells, the five-neighbour graph's seven classes, and a UMAP per gene."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import pandas as pd

from kcml_assets.stats.neighbours import ROWS_AT_ONCE, Nearest
from kcml_assets.vip.normalize import Normalizer, Recipe, fit_normalizer
from kcml_assets.vip.similarity import unit_rows
from kcml_assets.vip.umap import umap
from kcml_assets.vip.wells import Wells

NEIGHBOURS = 5
CELLS_MAPPED_AN_ALLELE = 200
CELLS_MAPPED_A_GENE = 10_000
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
    """A fit on the cells of every other control well, and the rows of the remaining cells.

    Wells that shaped the fit lose their own effects and come out unlike all others, so only the rest may
    enter a graph. A lone control well is halved instead.
    """
    well = controls.layout.groupby(["plate", "well"]).ngroup().to_numpy()
    half = well % 2 == 0 if well.any() else np.arange(len(well)) % 2 == 0
    held_out = np.random.default_rng(seed).permutation(np.flatnonzero(half))
    return fit_normalizer(controls, replace(recipe, spherize=True), without=held_out), held_out


def population(cells: Wells, rows: np.ndarray, normalizer: Normalizer, seed: int) -> Population:
    rows = np.random.default_rng(seed).permutation(rows)
    wells = pd.util.hash_pandas_object(cells.layout[["plate", "well"]].iloc[rows], index=False)
    return Population(normalizer.transform(cells.take(rows)), wells.to_numpy())


def class_counts(reference: Population, variant: Population, control: Population) -> np.ndarray:
    """How many cells fall in each of the `CLASSES`, from equally many of each population, by cosine distance.

    Cells of one well are alike whatever their allele, so they are not neighbours if each population has other wells.
    """
    populations = (reference, variant, control)
    n = min(len(each.values) for each in populations)
    units = unit_rows(np.vstack([each.values[:n] for each in populations]), "cosine")
    every = np.arange(3 * n)
    replicated = all(len(np.unique(each.wells[:n])) > 1 for each in populations)
    groups = (
        pd.factorize(np.concatenate([each.wells[:n] for each in populations]))[0] if replicated else every
    )
    nearest = Nearest(3 * n, NEIGHBOURS)
    # Similarity is symmetric, so each block above the diagonal serves its columns too.
    for start in range(0, 3 * n, ROWS_AT_ONCE):
        rows, later = every[start : start + ROWS_AT_ONCE], every[start + ROWS_AT_ONCE :]
        closeness = units[rows] @ units[start:].T
        nearest.offer(closeness, rows, every[start:], groups)
        nearest.offer(closeness[:, len(rows) :].T, later, rows, groups)
    present = np.where(nearest.index >= 0, 1 << (nearest.index.clip(0) // n), 0)
    return np.bincount(np.bitwise_or.reduce(present, axis=1), minlength=len(CLASSES) + 1)[1:]


def gene_map(alleles: dict[str, np.ndarray], seed: int) -> pd.DataFrame:
    """One UMAP of the first spherized cells of each of a gene's alleles, and of the controls."""
    each = min(CELLS_MAPPED_AN_ALLELE, ceil(CELLS_MAPPED_A_GENE / len(alleles)))
    samples = {name: values[:each] for name, values in alleles.items()}
    cells = pd.DataFrame(umap(np.vstack(list(samples.values())), seed), columns=["umap_x", "umap_y"])
    cells["allele"] = [name for name, sample in samples.items() for _ in sample]
    return cells.assign(cell=cells.groupby("allele").cumcount())
