"""cmVIP from wells: each variant against its reference, and never all wells against all wells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kcml_assets.compute import Compute
from kcml_assets.vip.calls import decide
from kcml_assets.vip.evidence import weigh
from kcml_assets.vip.layout import Nulls, fit_nulls, held_out_controls
from kcml_assets.vip.normalize import Recipe, fit_normalizer, normalize
from kcml_assets.vip.similarity import Pair
from kcml_assets.vip.wells import Wells

VARIANTS_A_TASK = 200


@dataclass(frozen=True)
class Experiment:
    """Wells ready for comparison, as `unit_rows`, and what their controls say about the null."""

    wells: Wells
    held_out: list[Wells]
    nulls: Nulls
    has_baseline: bool
    seed: int


def prepare(wells: Wells, recipe: Recipe, seed: int) -> Experiment:
    held_out = held_out_controls(wells, recipe, seed)
    units = normalize(wells, fit_normalizer(wells, recipe), recipe.similarity)
    has_baseline = len(wells.controls) > 0 or not recipe.standardize
    return Experiment(units, held_out, fit_nulls(held_out), has_baseline, seed)


def call_variants(
    experiment: Experiment, pairs: pd.DataFrame, compute: Compute
) -> tuple[pd.DataFrame, list[Pair]]:
    """The calls for `pairs` (`variant`, `reference`), and each pair's similarities, cut to a size to show."""
    names = sorted(zip(pairs["reference"], pairs["variant"], strict=True))
    tasks = [names[start : start + VARIANTS_A_TASK] for start in range(0, len(names), VARIANTS_A_TASK)]
    weighed = [item for items in compute.map(_weigh, experiment, tasks, "variant batches") for item in items]
    return decide([row for row, _ in weighed], experiment.has_baseline), [pair for _, pair in weighed]


def _weigh(experiment: Experiment, names: list[tuple[str, str]]) -> list[tuple[dict[str, Any], Pair]]:
    wells, weighed, current = experiment.wells, [], None
    for reference, variant in names:
        if reference != current:
            current, reference_values = reference, wells.values[wells.alleles[reference]]
            reference_block = reference_values @ reference_values.T
        variant_values = wells.values[wells.alleles[variant]]
        cross = reference_values @ variant_values.T
        similarity = np.block([[reference_block, cross], [cross.T, variant_values @ variant_values.T]])
        rows = np.concatenate([wells.alleles[reference], wells.alleles[variant]])
        pair = Pair(
            variant,
            reference,
            similarity.astype(float),
            len(cross),
            wells.plates[rows],
            wells.positions[rows],
        )
        weighed.append((weigh(pair, experiment.nulls, experiment.seed), pair.shown()))
    return weighed
