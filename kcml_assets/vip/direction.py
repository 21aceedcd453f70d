"""The direction test: is the variant's phenotype stronger or weaker than its reference's?

Similarities share wells, so they are no sample to test. Each well's own strength is one: if wells `i` and `j`
of an allele have similarity `a_i a_j`, then `a_i^2 = r_ij r_ik / r_jk` (Spearman's triads). These are compared
on Fisher's z scale, plate by plate where the alleles share plates, with variances moderated across variants.
"""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from kcml_assets.vip.similarity import Pair

FEWEST_REPLICATES = 3
# Below this mean similarity, a triad would divide noise by noise.
WEAKEST_DIVISOR = 0.05
FEWEST_TO_MODERATE = 10


def well_strengths(block: np.ndarray) -> np.ndarray:
    """For each well, Fisher's z of the similarity that two wells as good as it would have."""
    n = len(block)
    block = block - np.diag(block.diagonal())
    sums = block.sum(axis=1)
    if n < FEWEST_REPLICATES:
        strengths = sums
    else:
        among_others = np.maximum(sums.sum() - 2 * sums, WEAKEST_DIVISOR * (n - 1) * (n - 2))
        strengths = (sums**2 - (block**2).sum(axis=1)) / among_others
    # A triad can pass 1 by chance. No well is credited with much less noise than the best two wells show.
    best = min((1 + block.max()) / 2, 1 - 1e-6)
    return np.arctanh(strengths.clip(-best, best))


def compare_strengths(pair: Pair) -> dict[str, float]:
    """Each allele's strength as a z, and the variance of their difference as `spread / units` on `df`."""
    reference_block, _, variant_block = pair.blocks()
    reference, variant = well_strengths(reference_block), well_strengths(variant_block)
    if min(len(reference), len(variant)) < FEWEST_REPLICATES:
        return {"reference_z": reference.mean(), "variant_z": variant.mean()}
    reference_plates, by_reference_plate = _plate_means(reference, pair.plates[: pair.n_reference])
    variant_plates, by_variant_plate = _plate_means(variant, pair.plates[pair.n_reference :])
    both, in_reference, in_variant = np.intersect1d(reference_plates, variant_plates, True, True)
    fewer_plates = min(len(reference_plates), len(variant_plates))
    if len(both) >= max(FEWEST_REPLICATES, 0.75 * fewer_plates):
        reference, variant = by_reference_plate[in_reference], by_variant_plate[in_variant]
        units, spread, df = float(len(both)), (variant - reference).var(ddof=1), len(both) - 1.0
    else:
        if fewer_plates >= FEWEST_REPLICATES:
            reference, variant = by_reference_plate, by_variant_plate
        sizes = np.array([len(reference), len(variant)])
        variances = np.array([reference.var(ddof=1), variant.var(ddof=1)]).clip(1e-12) / sizes
        units = 2 / (1 / sizes).sum()
        spread, df = variances.sum() * units, variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return {
        "reference_z": reference.mean(),
        "variant_z": variant.mean(),
        "spread": max(spread, 1e-12),
        "units": units,
        "df": df,
    }


def direction_tests(strengths: pd.DataFrame, family: pd.Series) -> pd.DataFrame:
    """Moderated t-tests, and the change in strength with its 95% interval, in units of similarity.

    `strengths` has a row of `compare_strengths` a variant, and the `position_variance` that the layout adds.
    Variances are pooled over the `family` only: variants without a phenotype vary less than those with one.
    """
    spread, df = strengths["spread"].copy(), strengths["df"].copy()
    pooled = family & spread.notna()
    if pooled.sum() >= FEWEST_TO_MODERATE:
        spread[pooled], df[pooled] = moderate(spread[pooled].to_numpy(), df[pooled].to_numpy())
    error = np.sqrt(spread / strengths["units"] + strengths["position_variance"])
    change = strengths["variant_z"] - strengths["reference_z"]
    middle = (strengths["variant_z"] + strengths["reference_z"]) / 2
    margin = stats.t.ppf(0.975, df) * error

    def as_similarity(difference: pd.Series) -> pd.Series:
        return np.tanh(middle + difference / 2) - np.tanh(middle - difference / 2)

    return pd.DataFrame(
        {
            "reference_strength": np.tanh(strengths["reference_z"]),
            "variant_strength": np.tanh(strengths["variant_z"]),
            "strength_change": as_similarity(change),
            "strength_change_low": as_similarity(change - margin),
            "strength_change_high": as_similarity(change + margin),
            "direction_p": 2 * stats.t.sf(change.abs() / error, df),
        }
    )


def moderate(variances: np.ndarray, df: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Smyth's (2004) empirical Bayes variances, and their degrees of freedom.

    The prior never counts for more than twice a typical variant's own data, since variants that share
    a reference have more alike variances than independent ones would.
    """
    logs = np.log(variances) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()
    half_prior_df = float(np.median(df))
    if excess > special.polygamma(1, half_prior_df):
        half_prior_df = optimize.brentq(lambda half: special.polygamma(1, half) - excess, 1e-4, half_prior_df)
    prior = np.exp(logs.mean() + special.digamma(half_prior_df) - np.log(half_prior_df))
    total_df = df + 2 * half_prior_df
    return (df * variances + 2 * half_prior_df * prior) / total_df, total_df


def _plate_means(values: np.ndarray, plates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    names, plate = np.unique(plates, return_inverse=True)
    return names, np.bincount(plate, values) / np.bincount(plate)
