"""Nearest neighbours by matrix products, a block of rows at a time."""

from collections.abc import Iterator

import numba
import numpy as np

ROWS_AT_ONCE = 1024
# The most reference points that `searches` compares a query with: more than any one genome has genes.
CANDIDATES = 24_000
CELL = 512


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


def searches(queries: np.ndarray, reference: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Groups of queries, each with the reference rows to search: all, or else those in the nearest cells.

    That keeps a search linear in the points, and exact up to `CANDIDATES` of them.
    """
    if len(reference) <= CANDIDATES:
        yield np.arange(len(queries)), np.arange(len(reference))
        return
    from sklearn.metrics import euclidean_distances, pairwise_distances_argmin

    centres = reference[::CELL]
    query_cells, cells = (pairwise_distances_argmin(points, centres) for points in (queries, reference))
    between = euclidean_distances(centres)
    for cell in np.unique(query_cells):
        closest = np.argpartition(between[cell, cells], CANDIDATES)[:CANDIDATES]
        yield np.flatnonzero(query_cells == cell), np.sort(closest)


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
