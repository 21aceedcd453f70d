"""Figures for the Dagster UI, a module an area. Frames in, a matplotlib figure out."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442", "#999999")
BLUE, ORANGE, GREEN, RED, *_, GREY = PALETTE

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # A dollar sign in a user's name is a dollar sign.
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.use_mathtext": False,
        "legend.frameon": False,
    }
)


def figure(
    rows: int = 1, columns: int = 1, width: float = 4.5, height: float = 3.2, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, with `width` and `height` inches for each panel. Needs no display."""
    made = Figure(figsize=(width * columns, height * rows), layout="constrained")
    return made, made.subplots(rows, columns, **options)


def count_grid(axes: Axes, counts: pd.DataFrame) -> None:
    """A table of counts, shaded no darker than its figures can be read on."""
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.max(axis=None))
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        axes.text(column, row, str(count), ha="center", va="center")
    axes.set_xticks(range(counts.shape[1]), counts.columns, rotation=30, ha="right")
    axes.set_yticks(range(len(counts)), counts.index)
