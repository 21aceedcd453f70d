"""Figures of allele maps, single cells, and two assays side by side."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from kcml_assets.plots import BLUE, GREEN, GREY, ORANGE, PALETTE, count_grid, figure
from kcml_assets.vip.calls import CALLS
from kcml_assets.vip.pairing import CONTROLS

MOST_LABELS = 50
PANELS = 3
NO_TICKS: dict[str, list[float]] = {"xticks": [], "yticks": []}
CIRCLES = {"reference": ((-0.5, 0.3), GREEN), "variant": ((0.5, 0.3), ORANGE), "control": ((0, -0.55), BLUE)}


def correlation_matrix(correlations: pd.DataFrame) -> Figure:
    names = correlations["allele"].unique()
    made, plot = figure(width=7.5, height=6.5, subplot_kw=NO_TICKS)
    image = plot.imshow(correlations["r"].to_numpy().reshape(len(names), -1), cmap="RdBu_r", vmin=-1, vmax=1)
    if len(names) <= MOST_LABELS:
        plot.set_yticks(range(len(names)), names, fontsize=7)
    plot.set_title(f"{len(names)} alleles, clustered")
    made.colorbar(image, label="Similarity", shrink=0.6)
    return made


def allele_umap(alleles: pd.DataFrame) -> Figure:
    made, plot = figure(width=6, height=4.5, subplot_kw=NO_TICKS)
    _scatter(plot, alleles, "gene", size=5)
    plot.set_title("UMAP of alleles")
    return made


def cell_umaps(cells: pd.DataFrame) -> Figure:
    """The genes with the most alleles."""
    genes = cells.groupby("gene")["allele"].nunique().nlargest(PANELS).index
    made, axes = figure(1, len(genes), 5, 3.5, squeeze=False, subplot_kw=NO_TICKS)
    for plot, gene in zip(axes.flat, genes, strict=True):
        _scatter(plot, cells[cells["gene"] == gene], "allele", size=2)
        plot.set_title(gene)
    return made


def cell_venns(classes: pd.DataFrame) -> Figure:
    """The variants with the largest share of cells that are like the variant alone. Areas are not to scale."""
    counts = classes.pivot(index="variant", columns="cell_class", values="n_cells")
    shown = (counts["variant"] / counts.sum(axis=1)).nlargest(PANELS).index
    made, axes = figure(1, len(shown), 3.2, 3.3, squeeze=False)
    for plot, variant in zip(axes.flat, shown, strict=True):
        for name, (centre, colour) in CIRCLES.items():
            plot.add_patch(Circle(centre, 0.9, color=colour, alpha=0.3))
            plot.text(1.8 * centre[0], 1.28 if centre[1] > 0 else -1.65, name, color=colour, ha="center")
        for name, n in counts.loc[variant].items():
            centres = np.array([CIRCLES[part][0] for part in name.split("+")])
            plot.text(*centres.mean(axis=0) * 1.75, f"{n:,}", ha="center", va="center")
        plot.set(xlim=(-1.5, 1.5), ylim=(-1.7, 1.5), aspect="equal", title=variant)
        plot.set_axis_off()
    return made


def two_assays(both: pd.DataFrame, scores: pd.DataFrame | None, name: str, other: str) -> Figure:
    """Calls against calls, strengths against strengths, and the first canonical component where there is one."""
    made, axes = figure(1, 2 if scores is None else 3, 3.6, 3.4, subplot_kw={"xlabel": name, "ylabel": other})
    table = pd.crosstab(both["other_call"], both["call"]).reindex(index=CALLS, columns=CALLS, fill_value=0)
    count_grid(axes[0], table)
    axes[0].set_title("Calls")
    axes[1].plot(both["variant_strength"], both["other_variant_strength"], ".")
    axes[1].set_title("Signal strength")
    if scores is not None:
        first = scores[scores["component"] == 1]
        axes[2].plot(first["score"], first["other_score"], ".")
        axes[2].set_title("First CCA component, held out")
    return made


def _scatter(plot: Axes, points: pd.DataFrame, by: str, size: float) -> None:
    """The largest groups in colour, over the rest in grey."""
    largest = points[points[by] != CONTROLS].groupby(by).size().nlargest(len(PALETTE) - 1).index
    rest = points[~points[by].isin(largest)]
    groups = [("controls and others", rest, GREY)] * bool(len(rest))
    groups += [
        (name, points[points[by] == name], colour) for name, colour in zip(largest, PALETTE, strict=False)
    ]
    dots = [
        plot.plot(g["umap_x"], g["umap_y"], ".", color=colour, markersize=size * 1.5)[0]
        for _, g, colour in groups
    ]
    plot.legend(
        dots,
        [name for name, *_ in groups],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize=8,
        markerscale=2,
    )
