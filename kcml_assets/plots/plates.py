"""Figures of plates: heat maps, replicates, and dependence on cell number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREY, figure

MOST_PLATES = 48


def plate_heat_maps(
    wells: pd.DataFrame, column: str, label: str, order: Sequence[str] | None = None
) -> Figure:
    """A map for each of the first plates in `order`, on one colour scale. Rings mark negative controls."""
    by_plate = dict(iter(wells.groupby("plate")))
    plates = sorted(
        [plate for plate in (by_plate if order is None else order) if plate in by_plate][:MOST_PLATES]
    )
    across = min(len(plates), 4 if len(plates) <= 16 else 6)
    down = -(-len(plates) // across)
    shape = (int(wells["plate_row"].max()), int(wells["plate_column"].max()))
    # One image with the plates side by side: an axes for each would take seconds to lay out.
    gap = max(2, shape[0] // 5)
    canvas = np.full((down * (shape[0] + gap), across * (shape[1] + 1)), np.nan)
    made, axes = figure(
        width=max(5, 2.3 * across + 1), height=max(3, 2.3 * across * len(canvas) / canvas.shape[1])
    )
    for number, plate in enumerate(plates):
        rows = by_plate[plate]
        top, left = number // across * (shape[0] + gap) + gap, number % across * (shape[1] + 1)
        y, x = top + rows["plate_row"].to_numpy(int) - 1, left + rows["plate_column"].to_numpy(int) - 1
        canvas[y, x] = rows[column]
        negative = (rows["role"] == "negative").to_numpy()
        axes.plot(
            x[negative], y[negative], "o", color="black", fillstyle="none", markersize=3, markeredgewidth=0.5
        )
        axes.text(left - 0.5, top - 0.8, plate[-28:], fontsize=8)
    low, high = np.quantile(wells[column], [0.01, 0.99])
    signed = low < 0
    limits = {"vmin": min(low, -high), "vmax": max(-low, high)} if signed else {"vmin": low, "vmax": high}
    image = axes.imshow(canvas, cmap="coolwarm" if signed else "viridis", interpolation="nearest", **limits)
    axes.set_axis_off()
    if len(plates) < len(by_plate):
        axes.set_title(f"{len(plates)} of {len(by_plate)} plates")
    made.colorbar(image, label=label, shrink=0.7)
    return made


def replicate_similarities(measured: pd.DataFrame, null: pd.DataFrame | None, what: str) -> Figure:
    """Genes' or alleles' wells, beside random groups of their usual size where there are any."""
    made, axes = figure(width=6)
    style = {"bins": np.linspace(-1, 1, 61), "density": True, "histtype": "stepfilled", "alpha": 0.7}
    if null is not None and len(null):
        sizes = measured["n_replicates"].clip(upper=null["n_replicates"].max())
        size = sizes[measured["replicates"].notna()].mode()[0]
        random = null["replicate_similarity"][null["n_replicates"] == size]
        axes.hist(random, color=GREY, label=f"Random groups of {size}", **style)
        axes.axvline(random.quantile(0.95), color="black", linewidth=0.8)
    if len(similarities := measured["replicate_similarity"].dropna()):
        axes.hist(similarities, color=BLUE, label="Replicates", **style)
        axes.legend()
    judged = measured["replicates"].dropna()
    title = f"{judged.sum():,} of {len(judged):,} {what} replicate"
    axes.set(xlabel="Median similarity", ylabel="Density", title=title)
    return made


def cell_number_correlations(correlations: pd.DataFrame) -> Figure:
    made, axes = figure(width=6)
    style = {"bins": np.linspace(-1, 1, 52), "histtype": "stepfilled", "alpha": 0.7}
    axes.hist(correlations["uncorrected"], color=GREY, label="Before correction", **style)
    axes.hist(correlations["corrected"], color=BLUE, label="After", **style)
    axes.set(xlabel="Spearman correlation with cell number", ylabel="Features")
    axes.legend()
    return made
