"""The compiled RBF SVM: its kernel, its solver and its decision values.

Two choices keep float32 accurate. The kernel is held as K - 1: an SVM's weights sum to zero, so its
decisions are the same, but a nearly flat kernel keeps its digits. And weights move on a binary grid,
so they sum to exactly zero and reach their bounds exactly.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

compiled = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")

f32 = np.float32
FAR = f32(1e30)
WEIGHT_GRID = f32(2**22)
# Far more than any fit takes: it only keeps rounding from cycling for ever.
MAX_STEPS = 1_000_000


@intrinsic
def _greater(_typing: Any, a: Any, b: Any) -> Any:
    """max of two float32s. LLVM vectorises a loop that reduces with this one, but not with numba's."""

    def build(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        single = ir.FloatType()
        maximum = builder.module.declare_intrinsic(
            "llvm.maxnum", [single], ir.FunctionType(single, [single] * 2)
        )
        return builder.call(maximum, values, fastmath=("fast",))

    return types.float32(types.float32, types.float32), build


@njit(inline="always")
def _rbf_minus_one(scaled_distance: np.float32) -> np.float32:
    """exp(-x) - 1 to 1e-6 of its value, in plain arithmetic that vectorises on any CPU."""
    x = min(scaled_distance, f32(17)) * f32(-1 / 16)
    e = x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * (f32(1 / 24) + x * f32(1 / 120)))))
    e *= e + f32(2)  # Each line doubles the exponent.
    e *= e + f32(2)
    e *= e + f32(2)
    return e * (e + f32(2))


@njit(inline="always")
def _tagged(value: np.float32, index: int, index_bits: np.int32) -> np.int32:
    """A non-negative value with its index in its lowest bits, which turns argmax into a vectorisable max."""
    return np.int32((f32(value).view(np.int32) & ~index_bits) | index)


@njit(inline="always")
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
    distances = np.empty((pool.shape[1], pool.shape[1]), f32)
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
def _weighted_rows(kernel: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """out = weights @ kernel, over the support genes alone, four at a time."""
    support = np.flatnonzero(weights)
    out[:] = 0
    for s in range(0, len(support) - 3, 4):
        a, b, c, d = support[s], support[s + 1], support[s + 2], support[s + 3]
        wa, wb, wc, wd = weights[a], weights[b], weights[c], weights[d]
        for k in range(len(out)):
            out[k] += wa * kernel[a, k] + wb * kernel[b, k] + wc * kernel[c, k] + wd * kernel[d, k]
    for a in support[len(support) // 4 * 4 :]:
        wa = weights[a]
        for k in range(len(out)):
            out[k] += wa * kernel[a, k]


@compiled
def solve(kernel: np.ndarray, signs: np.ndarray, weights: np.ndarray, out: np.ndarray, tol: float) -> float:
    """Fit one SVM with C = 1 by SMO, starting from `weights`, and return its intercept.

    `signs` is 1 or -1 for the genes to train on and 0 for the others. `weights` (sign x alpha) is updated
    in place. `out` receives the decision value of every gene in the kernel, less the intercept.
    """
    n = len(signs)
    _weighted_rows(kernel, weights, out)
    # A gene's sign where its weight can still rise (or fall), else a value that never wins.
    rising, falling = np.empty(n, f32), np.empty(n, f32)
    for k in range(n):
        rising[k] = signs[k] if weights[k] < max(signs[k], f32(0)) else -FAR
        falling[k] = signs[k] if weights[k] > min(signs[k], f32(0)) else FAR
    index_bits = np.int32(2 ** int(np.ceil(np.log2(n))) - 1)
    i = j = 0
    step = f32(0)
    for _ in range(MAX_STEPS):
        top = depth = -FAR
        for k in range(n):
            value = out[k] + step * (kernel[i, k] - kernel[j, k])
            out[k] = value
            top, depth = _greater(top, rising[k] - value), _greater(depth, value - falling[k])
        if top + depth < tol:
            break
        # The worst violator, then its second-order partner.
        best = np.int32(0)
        for k in range(n):
            best = max(best, _tagged(max(rising[k] - out[k] + depth, f32(0)), k, index_bits))
        i = int(np.int64(best & index_bits))
        level, best = rising[i] - out[i], np.int32(0)
        for k in range(n):
            gap = max(level - (falling[k] - out[k]), f32(0))
            gain = gap * gap / max(-kernel[i, k], f32(0.5) * gap + f32(1e-12))
            best = max(best, _tagged(gain, k, index_bits))
        j = int(np.int64(best & index_bits))
        ideal = (level - (falling[j] - out[j])) / max(f32(-2) * kernel[i, j], f32(1e-12))
        room = min(max(signs[i], f32(0)) - weights[i], weights[j] - min(signs[j], f32(0)))
        step = np.rint(min(ideal, room) * WEIGHT_GRID) / WEIGHT_GRID
        weights[i] += step
        weights[j] -= step
        for k in (i, j):
            rising[k] = signs[k] if weights[k] < max(signs[k], f32(0)) else -FAR
            falling[k] = signs[k] if weights[k] > min(signs[k], f32(0)) else FAR
    return (top - depth) / 2


@compiled
def decide(
    genes: np.ndarray, support: np.ndarray, sigma: float, weights: np.ndarray, svms: np.ndarray
) -> np.ndarray:
    """Decision values, less the intercept, of each gene under each of its own SVMs.

    `genes` is genes x features, `support` features x support genes, `weights` SVMs x support genes,
    and `svms` genes x votes, naming rows of `weights`.
    """
    gamma = f32(1 / sigma**2)
    out = np.empty(svms.shape, f32)
    row = np.empty(support.shape[1], f32)
    for gene in range(len(genes)):
        _distances_from(genes[gene], support, row)
        for k in range(len(row)):
            row[k] = _rbf_minus_one(gamma * row[k])
        for vote in range(svms.shape[1]):
            svm, total = svms[gene, vote], f32(0)
            for k in range(len(row)):
                total += weights[svm, k] * row[k]
            out[gene, vote] = total
    return out
