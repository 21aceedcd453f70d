"""Exact right tails of overlaps between gene sets: Fisher's test, and its stratified form."""

import math

import numba
import numpy as np
from numpy.typing import ArrayLike


def fisher_right_tail(shared: ArrayLike, first: ArrayLike, second: ArrayLike, total: ArrayLike) -> np.ndarray:
    """The chance that random sets of `first` and `second` genes out of `total` share `shared` or more.

    The arguments broadcast. This is `scipy.stats.hypergeom.sf(shared - 1, ...)`, fast enough for millions.
    """
    counts = np.broadcast_arrays(
        *(np.asarray(count, dtype=np.int64) for count in (shared, first, second, total))
    )
    flat = [count.flatten() for count in counts]
    return _right_tails(*flat, _log_factorials(flat[3].max(initial=0))).reshape(counts[0].shape)


def stratified_right_tail(shared: int, first: np.ndarray, second: np.ndarray, total: np.ndarray) -> float:
    """The same chance when the sets are drawn within strata; each array has one count a stratum.

    The overlap is then a sum of independent hypergeometric counts. Their convolution is what endless
    permutations would give, so the p-value has no floor for the FDR to run into.
    """
    return _stratified(shared, first, second, total, _log_factorials(total.max(initial=0)))


@numba.njit(nogil=True, cache=True)
def _log_factorials(largest: int) -> np.ndarray:
    logs = np.empty(largest + 1)
    for n in range(largest + 1):
        logs[n] = math.lgamma(n + 1.0)
    return logs


@numba.njit(nogil=True, cache=True)
def _mass(k: int, first: int, second: int, total: int, logs: np.ndarray) -> float:
    margins = logs[first] + logs[total - first] + logs[second] + logs[total - second] - logs[total]
    return math.exp(margins - logs[k] - logs[first - k] - logs[second - k] - logs[total - first - second + k])


@numba.njit(nogil=True, cache=True)
def _right_tails(
    shared: np.ndarray, first: np.ndarray, second: np.ndarray, total: np.ndarray, logs: np.ndarray
) -> np.ndarray:
    tails = np.empty(len(shared))
    for i in range(len(shared)):
        a, b, n = first[i], second[i], total[i]
        # Sum away from the mean, where the masses only shrink.
        upwards = shared[i] * n > a * b
        k, tail = shared[i] if upwards else shared[i] - 1, 0.0
        while max(0, a + b - n) <= k <= min(a, b):
            mass = _mass(k, a, b, n, logs)
            tail += mass
            if mass <= 1e-14 * tail:
                break
            k += 1 if upwards else -1
        tails[i] = min(tail, 1.0) if upwards else 1 - tail
    return tails


@numba.njit(nogil=True, cache=True)
def _stratified(
    shared: int, first: np.ndarray, second: np.ndarray, total: np.ndarray, logs: np.ndarray
) -> float:
    masses = np.ones(1)  # of the overlap, less the part that no draw can avoid
    for i in range(len(total)):
        least, most = max(0, first[i] + second[i] - total[i]), min(first[i], second[i])
        shared -= least
        if most > least:
            wider = np.zeros(len(masses) + most - least)
            for k in range(least, most + 1):
                mass = _mass(k, first[i], second[i], total[i], logs)
                for j in range(len(masses)):
                    wider[j + k - least] += mass * masses[j]
            masses = wider
    tail = 0.0
    for j in range(max(shared, 0), len(masses)):
        tail += masses[j]
    return min(tail, 1.0) if shared > 0 else 1.0
