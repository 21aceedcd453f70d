"""How well scores rank a set's members: AUROC, average precision and the Mann-Whitney test.

Items come in groups, and one pass grades any number of subsets of the groups. That serves a jackknife and a
stratified AUROC at the cost of one plain grade. Ties count as in scikit-learn and SciPy's asymptotic test.
"""

from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
from scipy.special import ndtr


@dataclass(frozen=True)
class Grades:
    """Each array is rankings x subsets. A subset that lacks a class has NaN for its `auroc` and `ap`."""

    n_members: np.ndarray
    n_others: np.ndarray
    # Pairs of a member and another item in which the member scores higher. A tie is half.
    wins: np.ndarray
    # The sum of the precision at each member.
    precision: np.ndarray

    @property
    def pairs(self) -> np.ndarray:
        return np.where(self.n_members * self.n_others > 0, self.n_members * self.n_others, np.nan)

    @property
    def auroc(self) -> np.ndarray:
        return self.wins / self.pairs

    @property
    def ap(self) -> np.ndarray:
        return self.precision * self.n_others / self.pairs


def grade_subsets(
    scores: np.ndarray,
    members: np.ndarray,
    groups: np.ndarray,
    subsets: np.ndarray,
    ranked: np.ndarray | None = None,
) -> Grades:
    """`scores` and `members` are rankings x items, as is `ranked`, outside which items are passed over.

    `groups` numbers each item's group from 0. `subsets` is groups x subsets, and true where a subset has the group.
    """
    groups, subsets = groups.astype(np.uint32), np.ascontiguousarray(subsets, float)
    members, everyone = np.asarray(members, bool), np.ones(len(groups), bool)
    sums = np.empty((len(scores), 4, subsets.shape[1]))
    for row in range(len(scores)):
        # Fresh arrays have one type, so the kernel is compiled once.
        values, inside = np.array(scores[row], float), np.array(members[row])
        counted = everyone if ranked is None else np.array(ranked[row])
        sums[row] = _sums(values, inside, counted, np.sort(values[inside]), groups, subsets)
    return Grades(*sums.swapaxes(0, 1))


def ranking_metrics(scores: np.ndarray, members: np.ndarray) -> pd.DataFrame:
    """Each row's `auroc`, average precision `ap` and one-sided `p_value`; NaN if it lacks a class or a score."""
    return with_p_values(scores, grade_subsets(scores, members, np.zeros(scores.shape[1]), np.ones((1, 1))))


def with_p_values(scores: np.ndarray, grades: Grades) -> pd.DataFrame:
    """`ranking_metrics`, from grades whose first subset holds every item."""
    n, pairs, wins = scores.shape[1], grades.pairs[:, 0], grades.wins[:, 0]
    untied = 1 - np.array([_tie_term(row) for row in scores], float) / max(n**3 - n, 1)
    with np.errstate(divide="ignore"):  # Where all scores tie, p is 1.
        p_value = ndtr((pairs / 2 + 0.5 - wins) / np.sqrt(pairs * (n + 1) / 12 * untied.clip(min=0)))
    metrics = pd.DataFrame({"auroc": grades.auroc[:, 0], "ap": grades.ap[:, 0], "p_value": p_value})
    return metrics.where(metrics["p_value"].notna(), axis=0)


def _tie_term(scores: np.ndarray) -> float:
    """The sum of t^3 - t over the sizes of ties; NaN if a score is."""
    ordered = np.sort(scores)
    if len(ordered) and np.isnan(ordered[-1]):
        return np.nan
    ends = np.flatnonzero(ordered[1:] != ordered[:-1])
    ties = np.diff(np.concatenate([[-1.0], ends, [len(ordered) - 1]]))
    return (ties * ties) @ ties - len(ordered)


@numba.njit(nogil=True, cache=True)
def _sums(
    scores: np.ndarray,
    members: np.ndarray,
    counted: np.ndarray,
    cuts: np.ndarray,
    groups: np.ndarray,
    subsets: np.ndarray,
) -> np.ndarray:
    """One ranking's `Grades`. Items are binned between and at the `cuts`, the members' sorted scores."""
    step = 1
    while 2 * step <= len(cuts):
        step *= 2
    edges = np.full(2 * step, np.inf)
    for cut in range(len(cuts)):
        edges[cut] = cuts[cut]
    # A binary search for all items in step, which has no branch to mispredict.
    below = np.zeros(len(scores), np.uint32)
    while step:
        for item in range(len(scores)):
            below[item] += step * (edges[np.uint32(below[item] + step - 1)] < scores[item])
        step //= 2
    counts = np.zeros((2 * len(cuts) + 2, 2, len(subsets)), np.int32)
    for item in range(len(scores)):
        level = 2 * below[item] + (edges[below[item]] == scores[item])
        counts[np.uint32(level), 0 if members[item] else 1, groups[item]] += counted[item]

    sums, here = np.zeros((4, subsets.shape[1])), np.zeros((2, subsets.shape[1]))
    hits, misses, wins, precision = sums[0], sums[1], sums[2], sums[3]
    for level in range(len(counts) - 1, -1, -1):
        here[:] = 0
        for side in range(2):
            for group in range(len(subsets)):
                count = counts[level, side, group]
                if count:
                    for subset in range(len(hits)):
                        here[side, subset] += count * subsets[group, subset]
        for subset in range(len(hits)):
            wins[subset] += here[1, subset] * (hits[subset] + here[0, subset] / 2)
            hits[subset] += here[0, subset]
            misses[subset] += here[1, subset]
            precision[subset] += here[0, subset] * hits[subset] / max(hits[subset] + misses[subset], 1)
    return sums
