"""Principal components, through the Gram matrix of a matrix's shorter side."""

import numpy as np
from scipy.linalg import eigh


def principal_axes(centred: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Mean squares and unit axes (columns x components) of the leading components, largest first.

    Components that are rounding error are left out, so there may be fewer than `most`.
    """
    rows, columns = centred.shape
    gram = centred.T @ centred if columns <= rows else centred @ centred.T
    # Finding some eigenvectors is quicker than finding all only when they are few.
    wanted = (
        {"subset_by_index": (len(gram) - most, len(gram) - 1)} if 10 * most < len(gram) else {"driver": "evd"}
    )
    squares, vectors = eigh(gram.astype(np.float64), check_finite=False, **wanted)
    noise = max(np.finfo(gram.dtype).resolution, 1e-13) * max(squares[-1], 0)
    kept = np.flatnonzero(squares > noise)[::-1][:most]
    axes = vectors[:, kept]
    if columns > rows:
        axes = centred.T @ (axes / np.sqrt(squares[kept])).astype(centred.dtype)
    # An axis's sign is arbitrary; fixing it makes results repeatable.
    return squares[kept] / rows, axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])


def leading_scores(points: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Approximate scores on the leading components, for a matrix whose sides are both long."""
    from sklearn.utils.extmath import randomized_svd

    left, singular, _ = randomized_svd(
        points - points.mean(axis=0), min(most, *points.shape), n_iter=3, random_state=seed
    )
    return left * singular
