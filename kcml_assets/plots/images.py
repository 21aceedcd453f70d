"""Figures of microscope images: found nuclei, and illumination."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from kcml_assets.plots import ORANGE, figure

MOST_PLATES = 6


def field_with_nuclei(images: np.ndarray, stains: Sequence[str], centres: np.ndarray, title: str) -> Figure:
    """Each stain under its name, so that a channel that was named wrongly is seen at once."""
    made, panels = figure(1, len(stains), width=3.4, height=3.7, squeeze=False)
    for axes, stain, image in zip(panels[0], stains, images, strict=True):
        axes.imshow(image, cmap="gray", vmax=np.quantile(image, 0.995))
        axes.plot(*centres.T, "+", color=ORANGE, markersize=4)
        axes.set(title=stain, xticks=[], yticks=[])
    made.suptitle(f"{title}: {len(centres)} cells")
    return made


def illumination_maps(functions: Mapping[str, np.ndarray], stains: Sequence[str]) -> Figure:
    """The plates whose light is least even."""
    plates = sorted(functions, key=lambda plate: -np.ptp(functions[plate]))[:MOST_PLATES]
    made, panels = figure(len(plates), len(stains), width=2.4, height=2, squeeze=False)
    for row, plate in zip(panels, plates, strict=True):
        for axes, stain, function in zip(row, stains, functions[plate], strict=True):
            image = axes.imshow(function, cmap="coolwarm", vmin=0.5, vmax=1.5)
            axes.set(title=stain, xticks=[], yticks=[])
        row[0].set_ylabel(plate[-20:])
    made.colorbar(image, ax=panels, label="Relative light")
    return made
