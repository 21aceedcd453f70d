"""UMAP (McInnes, Healy and Melville 2018) in two dimensions, with umap-learn's default parameters.

umap-learn compiles for over half a minute on its first use after an install, far longer than mapping a gene's
cells takes. This is the same algorithm on exact neighbours, started from principal components.
"""

import numba
import numpy as np
from scipy import sparse

from kcml_assets.stats.components import leading_scores
from kcml_assets.stats.neighbours import euclidean_neighbours

NEIGHBOURS = 15  # A point counts as its own first.
NEGATIVE_SAMPLES = 5
# The curve 1 / (1 + a d^2b) that fits min_dist = 0.1 and spread = 1.
A, B = 1.577, 0.895
MOST_DIMENSIONS = 100


def umap(points: np.ndarray, seed: int) -> np.ndarray:
    """Points x 2. The same points and seed give the same map."""
    if len(points) < 3:
        return np.c_[np.arange(len(points)), np.zeros(len(points))]
    scores = leading_scores(points, MOST_DIMENSIONS, seed)
    graph = fuzzy_graph(*euclidean_neighbours(scores, min(NEIGHBOURS, len(points)) - 1))
    epochs = 500 if len(points) <= 10_000 else 200
    layout = np.random.default_rng(seed).normal(0, 1e-4, (len(points), 2))
    start = scores[:, :2] - scores[:, :2].min(axis=0)
    layout[:, : start.shape[1]] += 10 * start / start.max(axis=0).clip(1e-12)
    _descend(
        layout,
        graph.row.astype(np.int64),
        graph.col.astype(np.int64),
        graph.data / graph.data.max(),
        epochs,
        seed,
    )
    return layout


def fuzzy_graph(neighbours: np.ndarray, distances: np.ndarray) -> sparse.coo_array:
    """Edge weights that are 1 for a point's nearest neighbour and sum to log2(k), joined by fuzzy union."""
    n, k = neighbours.shape
    beyond = (distances - distances[:, :1]).astype(np.float64)
    low, high = np.zeros((n, 1)), 100 * beyond[:, -1:] + 1e-12
    for _ in range(40):
        width = (low + high) / 2
        weights = np.exp(-beyond / width)
        too_wide = weights.sum(axis=1, keepdims=True) > np.log2(k + 1)
        low, high = np.where(too_wide, low, width), np.where(too_wide, width, high)
    directed = sparse.csr_array((weights.ravel(), (np.arange(n).repeat(k), neighbours.ravel())), shape=(n, n))
    return (directed + directed.T - directed * directed.T).tocoo()


@numba.njit(nogil=True, cache=True)
def _descend(
    layout: np.ndarray, heads: np.ndarray, tails: np.ndarray, weights: np.ndarray, epochs: int, seed: int
) -> None:
    """Stochastic gradient descent: an edge pulls as often as its weight says, and random points push."""
    state = seed % 2**31
    for epoch in range(epochs):
        rate = 1 - epoch / epochs
        for edge in range(len(heads)):
            if int((epoch + 1) * weights[edge]) == int(epoch * weights[edge]):
                continue
            head, tail = heads[edge], tails[edge]
            x, y = layout[head, 0], layout[head, 1]
            pull_x, pull_y = _step(x - layout[tail, 0], y - layout[tail, 1], False)
            layout[tail, 0] -= rate * pull_x
            layout[tail, 1] -= rate * pull_y
            x, y = x + rate * pull_x, y + rate * pull_y
            # All push from one place, so that the processor can work on them at once.
            moved_x, moved_y = x, y
            for _ in range(NEGATIVE_SAMPLES):
                # A linear congruential generator keeps its state here, where no other thread can move it.
                state = (state * 1103515245 + 12345) & (2**31 - 1)
                other = (state * len(layout)) >> 31
                if other != head:
                    push_x, push_y = _step(x - layout[other, 0], y - layout[other, 1], True)
                    moved_x, moved_y = moved_x + rate * push_x, moved_y + rate * push_y
            layout[head, 0], layout[head, 1] = moved_x, moved_y


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _step(dx: float, dy: float, repel: bool) -> tuple[float, float]:
    """The clipped gradient for two points this far apart."""
    square = dx * dx + dy * dy + 1e-12
    curve = A * float(np.float32(square) ** np.float32(B))
    force = 2 * B / ((1 + curve) * (0.001 + square)) if repel else -2 * B * curve / ((1 + curve) * square)
    return min(max(force * dx, -4.0), 4.0), min(max(force * dy, -4.0), 4.0)
