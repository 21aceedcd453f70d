"""Where phenotypes are compared: a direction among half-whitened components, and a strength. No labels."""

from dataclasses import dataclass

import numpy as np

from kcml_assets.stats.components import principal_axes

MAX_COMPONENTS = 256
# 0 leaves the strongest axis (often viability) in charge of every similarity; 1 lifts noise to its level.
WHITENING = 0.5
# Profiles shorter than this share of the typical length have no direction worth the name.
SHORTEST = 0.05


@dataclass(frozen=True)
class Space:
    centre: np.ndarray
    axes: np.ndarray  # features x components
    typical_strength: float = 0.0
    strength_spread: float = 1.0

    def place(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each profile's direction (length 1, or less near the centre) and standardised log length."""
        components = (profiles - self.centre) @ self.axes
        length = np.sqrt(np.square(components).sum(axis=1) + SHORTEST**2)
        return components / length[:, None], (np.log(length) - self.typical_strength) / self.strength_spread


def fit_space(profiles: np.ndarray) -> Space:
    # Most perturbations do nothing, so the median is "no phenotype"; the mean is pulled towards the hits.
    centre = np.median(profiles, axis=0)
    variances, axes = principal_axes(profiles - centre, MAX_COMPONENTS)
    axes = axes * variances ** (-WHITENING / 2) / np.sqrt((variances ** (1 - WHITENING)).sum())
    _, strength = Space(centre, axes.astype(np.float32)).place(profiles)
    return Space(centre, axes.astype(np.float32), float(strength.mean()), max(float(strength.std()), 0.1))
