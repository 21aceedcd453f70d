"""cmVIP from wells: each variant against its reference, and never all wells against all wells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kcml_assets.compute import Compute
from kcml_assets.vip.calls import decide
from kcml_assets.vip.evidence import weigh
from kcml_assets.vip.layout import Nulls, fit_nulls, held_out_controls
from kcml_assets.vip.normalize import WELLS_AT_ONCE, Normalizer, Recipe, fit_normalizer, normalize
from kcml_assets.vip.similarity import Pair, unit_rows
from kcml_assets.vip.wells import Wells, allele_profiles

VARIANTS_A_TASK = 200


@dataclass(frozen=True)
class Experiment:
    """Wells ready for comparison, as `unit_rows`, and what their controls say about the null."""

    wells: Wells
    held_out: list[Wells]
    nulls: Nulls
    normalizer: Normalizer
    # Alleles x features: the median of each one's normalised wells.
    profiles: pd.DataFrame
    has_baseline: bool
    seed: int


def prepare(wells: Wells, recipe: Recipe, seed: int, overwrite: bool = False) -> Experiment:
    """With `overwrite`, the raw values are lost, and the work needs half the memory."""
    held_out, normalizer = held_out_controls(wells, recipe, seed), fit_normalizer(wells, recipe)
    wells = normalize(wells, normalizer, overwrite)
    profiles = allele_profiles(wells)
    for start in range(0, len(wells.values), WELLS_AT_ONCE):
        part = wells.values[start : start + WELLS_AT_ONCE]
        part[:] = unit_rows(part, recipe.similarity)
    has_baseline = len(wells.controls) > 0 or not recipe.standardize
    return Experiment(wells, held_out, fit_nulls(held_out), normalizer, profiles, has_baseline, seed)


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


def position_check(experiment: Experiment, calls: pd.DataFrame) -> pd.DataFrame:
    """One row: how many variants well position could mislead, and what it does to the controls."""
    null, confounded = experiment.nulls.positions, int(calls["position_confounded"].sum())
    row = {
        "n_confounded": confounded,
        "n_corrected": confounded if null else 0,
        "n_control_positions": null.n_groups if null else 0,
        "trend_removed": experiment.normalizer.trend is not None,
        "position_effect": null.effect if null else np.nan,
        "p_value": null.effect_p_value() if null else np.nan,
    }
    return pd.DataFrame([row])
