"""The SVM solver: sequential minimal optimisation, compiled and warm-started."""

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
    return (top - depth) / 2
