"""The RBF kernel, compiled: matrices for the solver, and decision values for whole screens.

The kernel is held as K - 1. An SVM's weights sum to zero, so its decisions are the same,
but a nearly flat kernel keeps its digits in float32.
"""

import numpy as np
from numba import njit

compiled = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always")

f32 = np.float32
# Genes scored together: with their features, they stay in the first-level cache.
GENES_AT_ONCE = 128


@compiled
def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float32 matrix that starts on a cache line, so that no vector load straddles two."""
    room = np.zeros(rows * columns + 16, f32)
    start = (64 - np.int64(room.ctypes.data) % 64) // 4
    return room[start : start + rows * columns].reshape(rows, columns)


@inlined
def _rbf_minus_one(scaled_distance: np.float32) -> np.float32:
    """exp(-x) - 1 to 1e-6 of its value, in plain arithmetic that vectorises on any CPU."""
    x = min(scaled_distance, f32(17)) * f32(-1 / 16)
    e = x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * (f32(1 / 24) + x * f32(1 / 120)))))
    e *= e + f32(2)  # Each line doubles the exponent.
    e *= e + f32(2)
    e *= e + f32(2)
    return e * (e + f32(2))


@inlined
def _distances_from(gene: np.ndarray, others: np.ndarray, out: np.ndarray) -> None:
    """Squared distances from a gene to `others` (features x genes), four features at a time."""
    whole = len(gene) // 4 * 4
    for k in range(len(out)):
        out[k] = 0
    for f in range(0, whole, 4):
        w, x, y, z = gene[f], gene[f + 1], gene[f + 2], gene[f + 3]
        for k in range(len(out)):
            a, b, c, d = others[f, k] - w, others[f + 1, k] - x, others[f + 2, k] - y, others[f + 3, k] - z
            out[k] += a * a + b * b + c * c + d * d
    for f in range(whole, len(gene)):
        x = gene[f]
        for k in range(len(out)):
            out[k] += (others[f, k] - x) * (others[f, k] - x)


@compiled
def squared_distances(pool: np.ndarray) -> np.ndarray:
    """Between all genes of `pool` (features x genes)."""
    distances = aligned_zeros(pool.shape[1], pool.shape[1])
    for i in range(len(distances)):
        _distances_from(pool[:, i], pool, distances[i])
    return distances


@compiled
def add_feature(distances: np.ndarray, values: np.ndarray) -> None:
    """Add one feature's share to the squared distances between genes."""
    for i in range(len(values)):
        row, here = distances[i], values[i]
        for k in range(len(values)):
            row[k] += (values[k] - here) * (values[k] - here)


@compiled
def fill_kernel(kernel: np.ndarray, distances: np.ndarray, values: np.ndarray, sigma: float) -> None:
    """The kernel that `distances` would give with one more feature."""
    gamma = f32(1 / sigma**2)
    for i in range(len(values)):
        out, row, here = kernel[i], distances[i], values[i]
        for k in range(len(values)):
            out[k] = _rbf_minus_one(gamma * (row[k] + (values[k] - here) * (values[k] - here)))


@compiled
def decide(
    profiles: np.ndarray, features: np.ndarray, support: np.ndarray, sigma: float, weights: np.ndarray
) -> np.ndarray:
    """Decision values, less the intercept, of all genes in `profiles`: SVMs x genes.

    `support` is the chosen features x support genes, and `weights` SVMs x support genes.
    """
    gamma = f32(1 / sigma**2)
    out = np.empty((len(weights), len(profiles)), f32)
    block, row = aligned_zeros(len(features), GENES_AT_ONCE), aligned_zeros(1, GENES_AT_ONCE)[0]
    totals = aligned_zeros(len(weights), GENES_AT_ONCE)
    support_genes = np.ascontiguousarray(support.T)
    for start in range(0, len(profiles), GENES_AT_ONCE):
        n = min(GENES_AT_ONCE, len(profiles) - start)
        for k in range(n):
            for f in range(len(features)):
                block[f, k] = profiles[start + k, features[f]]
        totals[:] = 0
        for gene in range(len(support_genes)):
            _distances_from(support_genes[gene], block, row)
            for k in range(len(row)):
                row[k] = _rbf_minus_one(gamma * row[k])
            for svm in range(len(weights)):
                weight = weights[svm, gene]
                if weight != 0:
                    for k in range(len(row)):
                        totals[svm, k] += weight * row[k]
        for svm in range(len(weights)):
            for k in range(n):
                out[svm, start + k] = totals[svm, k]
    return out
