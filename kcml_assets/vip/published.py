"""The paper's own decision tree (Caicedo et al. 2022, figure 2A), kept for comparison with the literature.

Its tests treat row medians as independent, which they are not, so its p-values are far too small.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from kcml_assets.stats.fdr import FDR, q_values
from kcml_assets.stats.medians import row_medians
from kcml_assets.vip.similarity import Pair, off_diagonal


def published_tests(pair: Pair) -> dict[str, float]:
    reference_block, cross_block, variant_block = pair.blocks()
    reference, variant = (
        row_medians(off_diagonal(reference_block)),
        row_medians(off_diagonal(variant_block)),
    )
    cross = np.concatenate([row_medians(cross_block), row_medians(cross_block.T)])
    return {
        "published_p": kruskal_wallis(reference, variant, cross),
        "published_direction_p": rank_sum(reference, variant),
        "reference_median": float(row_medians(reference)),
        "variant_median": float(row_medians(variant)),
    }


def published_calls(tests: pd.DataFrame) -> pd.DataFrame:
    """Benjamini-Hochberg for each test over all variants, then the tree."""
    impact_q, direction_q = q_values(tests["published_p"]), q_values(tests["published_direction_p"])
    stronger = tests["variant_median"] > tests["reference_median"]
    call = np.select([impact_q >= FDR, direction_q >= FDR, stronger], ["NT", "COF", "GOF"], "LOF")
    return pd.DataFrame(
        {
            "published_call": pd.Series(call, index=tests.index).where(impact_q.notna()),
            "published_q": impact_q,
            "published_direction_q": direction_q,
        }
    )


# SciPy's two tests give the same numbers, but their argument handling costs more than all else for a variant.
def kruskal_wallis(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> float:
    ranks = _centred_ranks(np.concatenate([first, second, third]))
    sizes = np.array([len(first), len(second), len(third)])
    between = (np.add.reduceat(ranks, np.cumsum(sizes) - sizes) ** 2 / sizes).sum()
    statistic = (len(ranks) - 1) * between / (ranks @ ranks) if ranks.any() else 0.0
    return float(np.exp(-statistic / 2))  # The tail of chi-square with two degrees of freedom.


def rank_sum(first: np.ndarray, second: np.ndarray) -> float:
    ranks = _centred_ranks(np.concatenate([first, second]))
    z = ranks[: len(first)].sum() / np.sqrt(len(first) * len(second) * (len(ranks) + 1) / 12)
    return float(2 * ndtr(-abs(z)))


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - len(values)) / 2
