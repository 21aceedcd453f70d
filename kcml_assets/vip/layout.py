"""What the plate layout alone does to a pair, measured on control wells and taken into the null.

An allele that sits in one position on every plate carries that position's effect in every replicate, and no
permutation of its wells can tell the two apart. Control wells grouped by position are alleles known to be null,
so pairs of such groups show how far apart position alone puts two alleles. The same holds for plates.
"""

from dataclasses import dataclass
from itertools import combinations
from math import ceil
from typing import Literal

import numpy as np
from scipy.special import stdtr

from kcml_assets.vip.direction import compare_strengths
from kcml_assets.vip.normalize import Recipe, fit_normalizer
from kcml_assets.vip.similarity import Pair, shared, unit_rows
from kcml_assets.vip.wells import Wells

Factor = Literal["positions", "plates"]

FEWEST_GROUPS = 4
FOLDS = 5
MOST_GROUPS_A_FOLD = 12
MOST_WELLS_A_GROUP = 32
MOST_WELLS_FOR_BASELINE = 500


def confounding(pair: Pair, factor: Factor) -> float:
    """How much more often wells of one allele share the factor than wells of different alleles; 1 at most."""
    reference, cross, variant = pair.blocks(shared(getattr(pair, factor)))
    within = [(block.sum() - len(block)) / (block.size - len(block)) for block in (reference, variant)]
    return float(sum(within) / 2 - cross.mean())


def separation(pair: Pair, factor: Factor) -> tuple[float, float]:
    """Within less between similarity, and the cross similarity, both free of the layout's other factor.

    The first is in units of the wells' noise, so that it compares between alleles with and without a phenotype.
    """
    apart = ~shared(pair.plates if factor == "positions" else pair.positions)
    blocks, masks = pair.blocks(), pair.blocks(apart)
    if not all(mask.any() for mask in masks):
        masks = pair.blocks(~np.eye(len(apart), dtype=bool))
    reference, cross, variant = (block[mask].mean() for block, mask in zip(blocks, masks, strict=True))
    within = (reference + variant) / 2
    from_other_factor = 0.0 if masks[1].all() else blocks[1][~masks[1]].mean() - cross
    noise = 1 - within - np.clip(from_other_factor, 0, 0.9 * (1 - within))
    return (within - cross) / max(noise, 1e-9), cross


@dataclass(frozen=True)
class LayoutNull:
    factor: Factor
    n_groups: int
    n_pairs: int
    # The mean separation of two groups of control wells.
    effect: float
    # Mean and spread of the cube root of the pairs' variance ratios, each over its expectation.
    centre: float
    spread: float
    # The control pairs' mean `_replicates`.
    replicates: float
    cross_variance: float
    strength_variance: float

    @property
    def df(self) -> int:
        return min(self.n_groups, self.n_pairs) - 1

    @property
    def share_in_mean(self) -> float:
        """At most this share of one pair's variance remains in the mean of pairs that have groups in common."""
        return 2 / self.n_groups + 1 / self.n_pairs

    @property
    def direction_variance(self) -> float:
        """What the layout adds to the variance of a change in strength, on Fisher's z scale.

        The second term is the effect's chance overlap with a phenotype, which controls do not have, at its largest.
        """
        return self.strength_variance + 4.5 * max(self.effect, 0) * self.spread**2

    def p_value(self, pair: Pair) -> float:
        """The chance that the layout alone separates the pair's alleles this far.

        A few dozen control pairs cannot resolve a small p-value by counting. A variance ratio's cube root is
        near normal (Wilson and Hilferty 1931), so the tail is that of a t prediction interval on this scale.
        """
        weight, effect = confounding(pair, self.factor) * _replicates(pair), max(self.effect, 0)
        ratio = (1 + separation(pair, self.factor)[0] * _replicates(pair)) / (1 + effect * weight)
        # An error in the controls' effect counts for more in a pair with more replicates than they have.
        leverage = weight * (1 + effect * self.replicates) / (self.replicates * (1 + effect * weight))
        error = self.spread * np.sqrt(1 + max(leverage, 1) ** 2 * self.share_in_mean)
        return float(stdtr(self.df, (self.centre - np.cbrt(ratio)) / error))

    def effect_p_value(self) -> float:
        """The chance of so large an `effect` among control wells whose position or plate does nothing."""
        ratio = np.cbrt(1 + self.effect * self.replicates)
        return float(stdtr(self.df, (1 - ratio) / (ratio * self.spread * np.sqrt(self.share_in_mean))))


@dataclass(frozen=True)
class Nulls:
    """All that the controls say about alleles without a phenotype. The default knows nothing."""

    positions: LayoutNull | None = None
    plates: LayoutNull | None = None
    # The mean similarity of two control wells that share neither plate nor position.
    baseline: float = 0.0


def held_out_controls(wells: Wells, recipe: Recipe, seed: int) -> list[Wells]:
    """Folds of control positions as `unit_rows`, each normalised on the other controls only.

    Normalising on a well shrinks whatever is its own, and spherizing on few wells all but erases it.
    Only held-out controls are like the other wells, and only those of one fold are like each other.
    """
    positions = np.random.default_rng(seed).permutation(np.unique(wells.positions[wells.controls]))
    if len(positions) < FEWEST_GROUPS:
        return []
    size = ceil(len(positions) / FOLDS)
    # With few positions the folds overlap, so that there are as many pairs as positions.
    folds = np.array_split(positions, FOLDS) if size > 2 else np.c_[positions, np.roll(positions, 1)]
    held_out = []
    for fold in folds:
        rows = wells.controls[np.isin(wells.positions[wells.controls], fold)]
        values = fit_normalizer(wells, recipe, without=rows).transform(wells.take(rows))
        held_out.append(Wells(wells.layout.iloc[rows], unit_rows(values, recipe.similarity)))
    return held_out


def fit_nulls(folds: list[Wells]) -> Nulls:
    unrelated = []
    for fold in folds:
        some = slice(None, None, ceil(len(fold.values) / MOST_WELLS_FOR_BASELINE))
        apart = ~shared(fold.plates[some]) & ~shared(fold.positions[some])
        unrelated.append((fold.values[some] @ fold.values[some].T)[apart])
    baseline = float(np.concatenate(unrelated).mean()) if any(map(len, unrelated)) else 0.0
    return Nulls(_fit_null(folds, "positions"), _fit_null(folds, "plates"), max(baseline, 0.0))


def _fit_null(folds: list[Wells], factor: Factor) -> LayoutNull | None:
    pairs, names = [], set()
    for fold in folds:
        by_name = fold.layout.groupby("well" if factor == "positions" else "plate").indices
        groups = {name: rows[:MOST_WELLS_A_GROUP] for name, rows in by_name.items() if len(rows) > 1}
        spaced = sorted(groups)[:: ceil(len(groups) / MOST_GROUPS_A_FOLD) or 1]
        for first, second in combinations(spaced, 2):
            pairs.append(fold.pair(groups[first], groups[second]))
            names |= {first, second}
    if min(len(names), len(pairs)) < FEWEST_GROUPS:
        return None
    effects, crosses = np.array([separation(pair, factor) for pair in pairs]).T
    replicates = np.array([_replicates(pair) for pair in pairs])
    roots = np.cbrt((1 + effects * replicates) / (1 + max(effects.mean(), 0) * replicates))
    # What is left of the changes in strength when the wells' own noise is taken out.
    changes = [
        (z["variant_z"] - z["reference_z"]) ** 2 - z["spread"] / z["units"]
        for z in map(compare_strengths, pairs)
        if "spread" in z
    ]
    return LayoutNull(
        factor,
        n_groups=len(names),
        n_pairs=len(pairs),
        effect=effects.mean(),
        centre=roots.mean(),
        # Pairs with a group in common are alike, so they understate the spread of new pairs.
        spread=max(roots.std(ddof=1), 1e-9) / np.sqrt(1 - 2 / len(names)),
        replicates=replicates.mean(),
        cross_variance=crosses.var(ddof=1),
        strength_variance=max(float(np.mean(changes)), 0.0) if changes else 0.0,
    )


def _replicates(pair: Pair) -> float:
    """The harmonic mean of the two replicate counts."""
    return 2 / (1 / pair.n_reference + 1 / pair.n_variant)
