"""Negative-control spherizing (Caicedo et al. 2022): `U diag(1 / sqrt(S + epsilon)) U'` after centring.

`U` and `S` are the eigenvectors and eigenvalues of the controls' covariance. Directions in which the controls
do not vary have `S = 0` and share one scale, so only the controls' own axes are ever computed or stored.
"""

from dataclasses import dataclass

import numpy as np

from kcml_assets.errors import InputError


@dataclass(frozen=True)
class Spherizer:
    centre: np.ndarray
    # Orthonormal rows, at most one fewer than there were controls, and the controls' variance along each.
    axes: np.ndarray
    variances: np.ndarray
    epsilon: float

    def transform(self, profiles: np.ndarray) -> np.ndarray:
        centred = profiles - self.centre
        elsewhere = self.epsilon**-0.5 if len(self.axes) < len(self.centre) else 0.0
        change = (self.variances + self.epsilon) ** -0.5 - elsewhere
        return centred * elsewhere + (centred @ self.axes.T * change) @ self.axes


def fit_spherizer(controls: np.ndarray, epsilon: float = 0.01) -> Spherizer:
    """Fit on controls x features, without missing values. The cost is cubic in the smaller of the two."""
    n, width = controls.shape
    if n < 2:
        raise InputError(
            f"Spherizing needs at least 2 negative controls, and there are {n}. Name more controls."
        )
    centre = controls.mean(axis=0, dtype=np.float64)
    centred = controls - centre
    if n > width:
        variances, vectors = np.linalg.eigh(centred.T @ centred / (n - 1))
        variances, axes = variances[::-1].clip(0), vectors.T[::-1]
    else:
        _, singular, axes = np.linalg.svd(centred, full_matrices=False)
        variances, axes = singular[:-1] ** 2 / (n - 1), axes[:-1]
    # An axis's sign is arbitrary; fixing it makes the stored axes repeatable.
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])
    return Spherizer(centre, axes * signs[:, None], variances, epsilon)
