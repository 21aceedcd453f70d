"""Exact nearest neighbours by matrix products, a block of rows at a time, and principal components."""

import numba
import numpy as np

ROWS_AT_ONCE = 1024


class Nearest:
    """Each row's `k` closest candidates so far, closest first. An unfilled place has the index -1."""

    def __init__(self, rows: int, k: int) -> None:
        self.closeness = np.full((rows, k), -np.inf, np.float32)
        self.index = np.full((rows, k), -1)

    def offer(
        self, closeness: np.ndarray, rows: np.ndarray, candidates: np.ndarray, groups: np.ndarray
    ) -> None:
        """Consider `rows` x `candidates`. Points with the same code in `groups` are never neighbours."""
        _insert(self.closeness, self.index, np.ascontiguousarray(closeness), rows, candidates, groups)


def euclidean_neighbours(points: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `k` nearest others, and the distances to them."""
    points = (points - points.mean(axis=0)).astype(np.float32)
    nearest, every = Nearest(len(points), k), np.arange(len(points))
    squares = np.einsum("ij,ij->i", points, points)
    for start in range(0, len(points), ROWS_AT_ONCE):
        rows = every[start : start + ROWS_AT_ONCE]
        nearest.offer(2 * points[rows] @ points.T - squares, rows, every, every)
    return nearest.index, np.sqrt((squares[:, None] - nearest.closeness).clip(0))


def principal_axes(points: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Scores on the leading principal components."""
    from sklearn.utils.extmath import randomized_svd

    left, singular, _ = randomized_svd(
        points - points.mean(axis=0), min(most, *points.shape), n_iter=3, random_state=seed
    )
    return left * singular


@numba.njit(nogil=True, cache=True)
def _insert(
    best: np.ndarray,
    index: np.ndarray,
    closeness: np.ndarray,
    rows: np.ndarray,
    candidates: np.ndarray,
    groups: np.ndarray,
) -> None:
    last = best.shape[1] - 1
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(candidates)):
            value = closeness[i, j]
            if value > best[row, last] and groups[row] != groups[candidates[j]]:
                place = last
                while place > 0 and value > best[row, place - 1]:
                    best[row, place], index[row, place] = best[row, place - 1], index[row, place - 1]
                    place -= 1
                best[row, place], index[row, place] = value, candidates[j]
