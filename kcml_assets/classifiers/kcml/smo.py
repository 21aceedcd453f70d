"""The inner loop, compiled: fit each resample's SVM by SMO, and take its F-score on held-out genes.

Compiled functions here call none from another file: numba's cache would not notice changes to those.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from kcml_assets.classifiers.kcml.kernel import compiled, f32, inlined

FAR = f32(1e30)
# Weights move on a binary grid, so that in float32 they sum to exactly zero and reach their bounds exactly.
WEIGHT_GRID = f32(2**22)
# Far more than any fit takes: it only keeps rounding from cycling for ever.
MAX_STEPS = 1_000_000
PADDING = 64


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


@inlined
def _tagged(value: np.float32, index: int, index_bits: np.int32) -> np.int32:
    """A non-negative value with its index in its lowest bits, which turns argmax into a vectorisable max."""
    return np.int32((f32(value).view(np.int32) & ~index_bits) | index)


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
    return float(top - depth) / 2


@compiled
def f_score(values: np.ndarray, signs: np.ndarray, n_positives: int, balance: float) -> float:
    """The F-score on an SVM's held-out genes, averaged over a cut at each held-out positive.

    Genes that tie with the cut count half. Precision is that of `balance` negatives to a positive.
    """
    # Padded to whole vectors, with a value below every cut.
    positives, negatives = np.full(-(-n_positives // PADDING) * PADDING, -FAR), np.empty_like(values)
    n_pos = n_neg = 0
    for k in range(n_positives):
        positives[n_pos] = values[k] if signs[k] == 0 else -FAR
        n_pos += signs[k] == 0
    for k in range(len(values)):
        held = (signs[k] == 0) & (k >= n_positives)
        negatives[k] = values[k] if held else -FAR
        n_neg += held
    positives = positives[: -(-n_pos // PADDING) * PADDING]
    total = 0.0
    for cut in positives[:n_pos]:
        recall, fpr = _count_above(positives, cut) / n_pos, _count_above(negatives, cut) / max(n_neg, 1)
        total += 2 * recall / (1 + recall + balance * fpr)
    return total / max(n_pos, 1)


@inlined
def _count_above(values: np.ndarray, cut: np.float32) -> float:
    halves = np.int32(0)
    for k in range(len(values)):
        halves = np.int32(halves + np.int32(values[k] > cut) + np.int32(values[k] >= cut))
    return halves / 2


@compiled
def fit_svms(
    kernel: np.ndarray,
    signs: np.ndarray,
    n_positives: int,
    start: np.ndarray,
    tolerance: float,
    balance: float,
    to_beat: np.ndarray,
    drop_after: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The weights, intercept, decision values and F-score of an SVM for each row of `signs`.

    From `drop_after` SVMs on, give up once they trail `to_beat`, resample for resample, by a standard error.
    The SVMs left unfitted score zero.
    """
    weights, values = np.empty_like(start), np.empty_like(start)
    intercepts, f_scores = np.zeros(len(signs)), np.zeros(len(signs))
    lead = spread = 0.0
    for svm in range(len(signs)):
        for k in range(len(kernel)):
            weights[svm, k] = start[svm, k]
        intercepts[svm] = solve(kernel, signs[svm], weights[svm], values[svm], tolerance)
        f_scores[svm] = f_score(values[svm], signs[svm], n_positives, balance)
        gain = f_scores[svm] - to_beat[svm]
        lead, spread = lead + gain, spread + gain**2
        if svm + 1 >= drop_after and lead <= -np.sqrt(spread):
            break
    return weights, intercepts, values, f_scores
