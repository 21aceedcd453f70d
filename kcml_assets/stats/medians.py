"""Medians of a few values at a time."""

import numpy as np


def row_medians(rows: np.ndarray) -> np.ndarray:
    """Along the last axis. On a few replicates, sorting is several times as fast as `np.median`."""
    ordered, n = np.sort(rows), rows.shape[-1]
    return (ordered[..., (n - 1) // 2] + ordered[..., n // 2]) / 2
