"""Feature ranking by the two-sample Kolmogorov-Smirnov test, from one sort a feature for all terms."""

from dataclasses import dataclass

import numpy as np
from scipy.special import kolmogorov


@dataclass(frozen=True)
class Ranks:
    """For each gene and feature, how many genes have a smaller value, and how many no greater a value."""

    below: np.ndarray
    up_to: np.ndarray


def rank_genes(profiles: np.ndarray) -> Ranks:
    below, up_to = np.empty((2, *profiles.shape[::-1]), np.min_scalar_type(len(profiles)))
    for feature, values in enumerate(profiles.T):
        _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        ends = counts.cumsum()
        below[feature], up_to[feature] = (ends - counts)[level], ends[level]
    return Ranks(np.ascontiguousarray(below.T), np.ascontiguousarray(up_to.T))


def ks_statistics(ranks: Ranks, members: np.ndarray) -> np.ndarray:
    """Each feature's KS distance between members and the other genes.

    The gap between the two distribution functions peaks at a member or just before one, so the members'
    ranks are all that it takes. Counting in integers makes equal distances come out equal.
    """
    n, n_members = len(members), int(members.sum())
    passed = np.arange(n_members) * n

    def scaled(counts: np.ndarray) -> np.ndarray:
        return np.sort(np.ascontiguousarray(counts[members].T)).astype(np.int64) * n_members

    ahead = (passed + n - scaled(ranks.up_to)).max(axis=1)
    behind = (scaled(ranks.below) - passed).max(axis=1)
    return np.maximum(ahead, behind) / (n_members * (n - n_members))


def ks_p_values(statistics: np.ndarray, members: np.ndarray) -> np.ndarray:
    """From the limiting distribution. Within a term, p falls as the distance grows."""
    return kolmogorov(np.sqrt(members.sum() * (~members).mean()) * statistics)
