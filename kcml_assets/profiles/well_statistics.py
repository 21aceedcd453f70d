"""Cells to wells: each feature's distribution in a well, and its distance from the plate's controls.

Each well is sorted once and the controls once a plate; every statistic is then read off in linear time.
They equal SciPy's on the finite values. See docs/methods/profiles.md for the formulas.
"""

from itertools import pairwise

import numpy as np
from numba import njit

from kcml_assets.profiles.statistic_names import DISTRIBUTION, VERSUS_CONTROLS

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def well_statistics(
    values: np.ndarray, counts: np.ndarray, is_control: np.ndarray, wanted: tuple[str, ...]
) -> np.ndarray:
    """Wells x features x `wanted`, from features x cells whose cells come well by well, `counts` in each.

    Sorts `values` in place. What is undefined, such as the SD of one cell, is NaN.
    """
    bounds = np.concatenate([[0], np.cumsum(counts)])
    for start, end in pairwise(bounds):
        values[:, start:end].sort(axis=1)
    names = (*DISTRIBUTION, *VERSUS_CONTROLS)
    found = np.full((len(counts), len(values), len(names)), np.nan)
    _describe_wells(values, bounds, found)
    if is_control.any() and set(wanted) & set(VERSUS_CONTROLS):
        control_cells = np.flatnonzero(np.repeat(is_control, counts))
        for feature, cells in enumerate(values):
            controls = _finite(np.sort(cells[control_cells]))
            _compare_wells(cells, bounds, is_control, controls, found[:, feature, len(DISTRIBUTION) :])
    return found[:, :, [names.index(name) for name in wanted]]


@njit(nogil=True, cache=True)
def _finite(ordered: np.ndarray) -> np.ndarray:
    """Sorting leaves infinities and NaN at the two ends."""
    start, end = 0, len(ordered)
    while end > start and not np.isfinite(ordered[end - 1]):
        end -= 1
    while start < end and not np.isfinite(ordered[start]):
        start += 1
    return ordered[start:end]


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _mean(x: np.ndarray) -> float:
    total = 0.0
    for i in range(len(x)):
        total += np.float64(x[i])
    return total / len(x)


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _central_moments(x: np.ndarray, mean: float) -> tuple[float, float, float]:
    m2 = m3 = m4 = 0.0
    for i in range(len(x)):
        d = np.float64(x[i]) - mean
        square = d * d
        m2 += square
        m3 += square * d
        m4 += square * square
    return m2 / len(x), m3 / len(x), m4 / len(x)


@njit(nogil=True, cache=True, error_model="numpy")
def _describe_wells(values: np.ndarray, bounds: np.ndarray, found: np.ndarray) -> None:
    """Fills in the statistics in the order of DISTRIBUTION."""
    for feature in range(len(values)):
        for well in range(len(bounds) - 1):
            x = _finite(values[feature, bounds[well] : bounds[well + 1]])
            n, out = len(x), found[well, feature]
            if n == 0:
                continue
            constant = x[0] == x[-1]
            mean = np.float64(x[0]) if constant else _mean(x)
            m2, m3, m4 = _central_moments(x, mean)
            out[0] = mean
            out[1] = np.sqrt(m2 * n / (n - 1.0))
            for k, quantile in enumerate(QUANTILES):
                position = quantile * (n - 1)
                low = int(position)
                below, above = np.float64(x[low]), np.float64(x[min(low + 1, n - 1)])
                out[2 + k] = below + (position - low) * (above - below)
            out[7] = np.float64(x[-1]) - np.float64(x[0])
            out[8] = out[5] - out[3]
            if not constant:
                out[9] = m3 / m2**1.5
                out[10] = m4 / m2**2 - 3
                out[11] = _bimodality_coefficient(out[9], out[10], float(n))


@njit(nogil=True, cache=True)
def _bimodality_coefficient(skewness: float, kurtosis: float, n: float) -> float:
    """Sarle's coefficient, from bias-corrected moments. A uniform distribution gives 5/9."""
    if n < 4:
        return np.nan
    scale = (n - 1) / ((n - 2) * (n - 3))
    skewness *= np.sqrt(n * (n - 1)) / (n - 2)
    kurtosis = scale * ((n + 1) * kurtosis + 6)
    return (skewness**2 + 1) / (kurtosis + 3 * (n - 1) * scale)


@njit(nogil=True, cache=True)
def _compare_wells(
    cells: np.ndarray, bounds: np.ndarray, is_control: np.ndarray, controls: np.ndarray, found: np.ndarray
) -> None:
    """KS distance and rank-sum of one feature in every well, each times the size factor."""
    if len(controls) == 0:
        return
    index = _index_controls(controls)
    for well in range(len(bounds) - 1):
        x = _finite(cells[bounds[well] : bounds[well + 1]])
        n1 = len(x)
        # A control well is compared with the other control wells, or it would look too much like them.
        # Its own cells add nothing to the gap between the counts, and exactly n1^2 to twice U.
        own = n1 if is_control[well] else 0
        n2 = len(controls) - own
        if n1 == 0 or n2 == 0:
            continue
        gap, twice_u = _gap_and_twice_u(x, len(controls), *index)
        size_factor = np.sqrt(n1 * n2 / (n1 + n2))
        found[well, 0] = gap / (n1 * n2) * size_factor
        found[well, 1] = ((twice_u - own * own) / (2 * n1 * n2) - 0.5) * size_factor


@njit(nogil=True, cache=True, inline="always")
def _bucket(value: float, low: float, scale: float, buckets: int) -> np.uint64:
    return np.uint64(np.int64(min(max((np.float64(value) - low) * scale, 0.0), buckets - 1.0)))


@njit(nogil=True, cache=True)
def _index_controls(controls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, float]:
    """The distinct sorted values, how many controls lie below each, and where each of equal-width buckets
    starts among them. Looking a cell up by its bucket is three times as fast as merging two sorted lists."""
    distinct = np.full(len(controls) + 4, np.inf, controls.dtype)
    below = np.full(len(controls) + 2, len(controls), np.uint32)
    size = 0
    for i in range(len(controls)):
        if i == 0 or controls[i] != controls[i - 1]:
            distinct[size], below[size] = controls[i], i
            size += 1
    low, high = np.float64(distinct[size // 200]), np.float64(distinct[size - 1 - size // 200])
    buckets = 3 * size
    scale = buckets / max(high - low, 1e-30) if np.isfinite(high - low) else 1.0
    starts = np.zeros(buckets + 1, np.uint32)
    for i in range(size):
        starts[_bucket(distinct[i], low, scale, buckets) + np.uint64(1)] += 1
    for i in range(buckets):
        starts[i + 1] += starts[i]
    return distinct, below, starts, low, scale


@njit(nogil=True, cache=True)
def _gap_and_twice_u(
    x: np.ndarray,
    n2: int,
    distinct: np.ndarray,
    below: np.ndarray,
    starts: np.ndarray,
    low: float,
    scale: float,
) -> tuple[np.int64, np.int64]:
    """The KS distance times n1 n2, and twice the Mann-Whitney U: both whole numbers, so both exact."""
    # Unsigned indices spare the test for a negative index.
    one, two, three = np.uint64(1), np.uint64(2), np.uint64(3)
    n1, gap, twice_u, reached = len(x), np.int64(0), np.int64(0), np.uint64(0)
    for i in range(n1):
        value = x[i]
        at = np.uint64(starts[_bucket(value, low, scale, len(starts) - 1)])
        if distinct[at + three] < value:
            # A crowded bucket: go on from where the last walk ended, so that all walks are one pass.
            at = max(at, reached)
            while distinct[at + three] < value:
                at += three
            reached = at
        at += (
            np.uint64(distinct[at] < value)
            + np.uint64(distinct[at + one] < value)
            + np.uint64(distinct[at + two] < value)
        )
        less, at_most = np.int64(below[at]), np.int64(below[at + np.uint64(distinct[at] == value)])
        twice_u += less + at_most
        gap = np.maximum(gap, np.maximum((i + 1) * n2 - at_most * n1, less * n1 - i * n2))
    return gap, twice_u
