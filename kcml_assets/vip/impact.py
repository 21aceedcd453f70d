"""The impact test: is a variant unlike its reference? A permutation test over the pair's wells.

The statistic is the mean of the two within-allele mean similarities, less the mean between the alleles.
It estimates half the squared distance between the two mean profiles, whatever the replicate counts.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb, prod

import numba
import numpy as np

from kcml_assets.vip.similarity import Pair

# Up to this many splits are all tried; beyond it, this many are drawn.
MOST_SPLITS = 20_000
# Splits that differ only by rounding are ties, and ties count against the variant.
TIE = 1e-9

# For each set of wells among which labels move: how many wells, and how many are of the smaller allele.
Strata = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Impact:
    effect: float
    p: float
    # The p-value of the most extreme result that this design allows.
    smallest_p: float


def impact_test(pair: Pair, seed: int, within_plates: bool = False) -> Impact:
    """Exact where the splits are few. With `within_plates`, a label moves only among one plate's wells."""
    order, strata = _arrange(pair, within_plates)
    similarity = pair.similarity[np.ix_(order, order)].astype(np.float64)
    np.fill_diagonal(similarity, 0)
    splits = _splits(strata, seed)
    effect, as_large = _count_as_large(similarity, splits)
    # Swapping two alleles of equal size gives the same statistic.
    twins = 2 if all(wells == 2 * chosen for wells, chosen in strata) else 1
    smallest = max(1 / len(splits), twins / _count(strata))
    return Impact(effect, max(as_large / len(splits), smallest), smallest)


def splits_within_plates(pair: Pair) -> int:
    return _count(_arrange(pair, within_plates=True)[1])


def _count(strata: Strata) -> int:
    return prod(comb(wells, chosen) for wells, chosen in strata)


def _arrange(pair: Pair, within_plates: bool) -> tuple[np.ndarray, Strata]:
    """Order the wells by stratum, the smaller allele's first, so that like designs share their splits."""
    chosen = (np.arange(len(pair.plates)) >= pair.n_reference) == (pair.n_variant <= pair.n_reference)
    if not within_plates:
        return np.argsort(~chosen, kind="stable"), ((len(chosen), int(chosen.sum())),)
    plate = np.unique(pair.plates, return_inverse=True)[1]
    sizes = zip(np.bincount(plate).tolist(), np.bincount(plate, chosen).astype(int).tolist(), strict=True)
    return np.lexsort((~chosen, plate)), tuple(sizes)


@lru_cache(maxsize=64)
def _splits(strata: Strata, seed: int) -> np.ndarray:
    """Splits x the wells given the smaller allele's label. The first is the true split."""
    total = _count(strata)
    random = np.random.default_rng(seed)
    parts, start, period = [], 0, 1
    for wells, chosen in strata:
        if total <= MOST_SPLITS:
            ways = np.array(list(combinations(range(wells), chosen)), dtype=np.int32)
            part = ways[np.arange(total) // period % len(ways)]
            period *= len(ways)
        else:
            every = np.tile(np.arange(wells, dtype=np.int32), (MOST_SPLITS, 1))
            part = random.permuted(every, axis=1, out=every)[:, :chosen]
            part[0] = np.arange(chosen)
        parts.append(part + start)
        start += wells
    # Unsigned indices spare numba its test for negative ones.
    return np.hstack(parts).astype(np.uint32)


@numba.njit(nogil=True, cache=True)
def _count_as_large(similarity: np.ndarray, splits: np.ndarray) -> tuple[float, int]:
    """The first split's statistic, and how many splits reach it.

    With the row sums known, the sum within the smaller group gives the other two blocks' sums.
    """
    few = splits.shape[1]
    many = len(similarity) - few
    row_sums = similarity.sum(axis=1)
    total = row_sums.sum()
    observed, as_large = 0.0, 0
    for split in range(len(splits)):
        within, rows = 0.0, 0.0
        for a in range(few):
            well = splits[split, a]
            rows += row_sums[well]
            with_earlier = 0.0
            for b in range(a):
                with_earlier += similarity[well, splits[split, b]]
            within += 2 * with_earlier
        between = rows - within
        others = total - within - 2 * between
        statistic = (within / (few * (few - 1)) + others / (many * (many - 1))) / 2 - between / (few * many)
        if split == 0:
            observed = statistic
        as_large += statistic >= observed - TIE
    return observed, as_large
