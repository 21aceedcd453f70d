"""Everything that is measured on one pair, before the variants are judged together."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import stdtr

from kcml_assets.vip.direction import compare_strengths
from kcml_assets.vip.impact import impact_test, splits_within_plates
from kcml_assets.vip.layout import Nulls, confounding
from kcml_assets.vip.published import published_tests
from kcml_assets.vip.similarity import Pair, shared

# With fewer splits than this, permuting within plates cannot give p-values small enough for many variants.
ENOUGH_SPLITS = 2000
# Below this, a few wells that happen to share a position or plate are noise like any other.
SLIGHT_CONFOUNDING = 0.02


def weigh(pair: Pair, nulls: Nulls, seed: int) -> dict[str, Any]:
    """A row of evidence. A pair with a lone well on either side has only its names and counts."""
    row: dict[str, Any] = {
        "variant": pair.variant,
        "reference": pair.reference,
        "n_reference": pair.n_reference,
        "n_variant": pair.n_variant,
    }
    if min(pair.n_reference, pair.n_variant) < 2:
        return row
    return (
        row
        | impact(pair, nulls, seed)
        | signal(pair, nulls)
        | compare_strengths(pair)
        | published_tests(pair)
    )


def impact(pair: Pair, nulls: Nulls, seed: int) -> dict[str, Any]:
    """The permutation test, held to the controls' null for each factor that it cannot see past.

    Permuting within plates is exact whatever the plates do, but needs many splits. Permuting freely is
    conservative unless replicates share plates more than the two alleles do.
    """
    by_position = confounding(pair, "positions")
    by_plate = confounding(pair, "plates") > SLIGHT_CONFOUNDING
    stuck_on_plates = by_plate and nulls.plates is None
    within_plates = pair.layout_known and (stuck_on_plates or splits_within_plates(pair) >= ENOUGH_SPLITS)
    balanced = pair.layout_known and not (within_plates or by_plate)
    test = impact_test(without_plate_excess(pair) if balanced else pair, seed, within_plates)
    position_null = nulls.positions if by_position > SLIGHT_CONFOUNDING else None
    plate_null = nulls.plates if by_plate and not within_plates else None
    layout_p = max((null.p_value(pair) for null in (position_null, plate_null) if null), default=np.nan)
    return {
        "effect_size": test.effect,
        "impact_p": np.fmax(test.p, layout_p),
        "permutation_p": test.p,
        "layout_p": layout_p,
        "smallest_p": test.smallest_p,
        "position_confounded": by_position > SLIGHT_CONFOUNDING,
        "stuck_on_plates": stuck_on_plates,
        "position_variance": by_position * position_null.direction_variance if position_null else 0.0,
    }


def without_plate_excess(pair: Pair) -> Pair:
    """Bring the similarities of wells that share a plate to the level of the rest. It uses no labels.

    With a well of each allele a plate, all such pairs lie between the alleles, and would hide a small impact.
    """
    apart = ~shared(pair.plates)
    together = ~apart & ~np.eye(len(apart), dtype=bool)
    if not (together.any() and apart.any()):
        return pair
    excess = pair.similarity[together].mean() - pair.similarity[apart].mean()
    return replace(pair, similarity=pair.similarity - excess * together)


def signal(pair: Pair, nulls: Nulls) -> dict[str, float]:
    """Whether the variant's wells are more like the reference's than unrelated wells are like each other.

    Only then is there a phenotype that the variant can be said to keep. Wells on one plate are not compared.
    """
    cross = pair.blocks()[1]
    counted = ~pair.blocks(shared(pair.plates))[1]
    if not counted.any():
        counted = ~counted
    mean = cross[counted].mean()
    residuals = (cross - mean) * counted
    variance = nulls.positions.cross_variance if nulls.positions else 0.0
    for axis in (0, 1):  # Each well is an independent unit, but its similarities are not.
        sums = residuals.sum(axis=axis)
        variance += (sums @ sums) * len(sums) / (len(sums) - 1) / counted.sum() ** 2
    t = (mean - nulls.baseline) / max(np.sqrt(variance), 1e-9)
    return {"cross_similarity": mean, "signal_p": float(stdtr(min(cross.shape) - 1, -t))}
