"""Negative-control spherizing (Caicedo et al. 2022): `U diag(1 / sqrt(S + epsilon)) U'` after centring.

`U` and `S` are the eigenvectors and eigenvalues of the controls' covariance. Directions in which the controls
do not vary have `S = 0` and share one scale, so only the controls' own axes are ever computed or stored.
"""

from dataclasses import dataclass

import numpy as np

from kcml_assets.errors import InputError
from kcml_assets.stats.components import principal_axes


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
    n = len(controls)
    if n < 2:
        raise InputError(
            f"Spherizing needs at least 2 negative controls, and there are {n}. Name more controls."
        )
    centre = controls.mean(axis=0, dtype=np.float64)
    squares, axes = principal_axes(controls - centre, n - 1)
    return Spherizer(centre, axes.T, squares * n / (n - 1), epsilon)
