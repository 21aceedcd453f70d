"""Figures of what the classifiers saw, and of how their terms relate."""

from textwrap import shorten

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREY, ORANGE, RED, count_grid, figure

MOST_LABELS = 24
MOST_PANELS = 3


def most_used_features(seen: pd.DataFrame) -> Figure:
    counts = pd.crosstab(seen["feature"], seen["direction"]).reindex(
        columns=["higher", "lower"], fill_value=0
    )
    made, axes = figure(width=6, height=4)
    _two_sided_bars(axes, counts["higher"], counts["lower"], "Terms that use it")
    return made


def counts_by_kind(counts: pd.DataFrame) -> Figure:
    """The KCML paper's Figure 4B, summed over the terms."""
    made, panels = figure(columns=2)
    for axes, kind in zip(panels, ("category", "statistic"), strict=True):
        sums = counts[counts["counted_by"] == kind].groupby("class")[["n_higher", "n_lower"]].sum()
        _two_sided_bars(axes, sums["n_higher"], sums["n_lower"], f"Features used, by {kind}")
    return made


def _two_sided_bars(axes: Axes, higher: pd.Series, lower: pd.Series, label: str) -> None:
    names = (higher + lower).nlargest(15).index[::-1]
    axes.barh(range(len(names)), higher[names], color=BLUE, label="Higher in the calls")
    axes.barh(range(len(names)), lower[names], left=higher[names], color=RED, label="Lower")
    axes.set_yticks(range(len(names)), [name[-40:] for name in names], fontsize=7)
    axes.set(xlabel=label)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8)


def clustered_phenotypes(effects: pd.DataFrame, clusters: pd.DataFrame, most: int = 200) -> Figure:
    """The KCML paper's Figure 4A, for the features that change most."""
    strongest = effects.abs().mean().nlargest(most).index
    shown = effects.loc[clusters["term_id"], effects.columns.isin(strongest)]
    limit = np.abs(shown.to_numpy()).max() or 1
    made, axes = figure(width=7, height=4.5)
    image = axes.imshow(shown, cmap="RdBu", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest")
    named = _to_label(clusters)
    axes.set_yticks(named["position"] - 1, [shorten(name, 40) for name in named["term_name"]], fontsize=7)
    axes.hlines(
        clusters.drop_duplicates("cluster")["position"][1:] - 1.5,
        -0.5,
        shown.shape[1] - 0.5,
        "black",
        linewidth=0.6,
    )
    axes.set(xticks=[], xlabel=f"{shown.shape[1]} of {effects.shape[1]} features")
    made.colorbar(image, label="Calls less other genes, SD")
    return made


def network_of_terms(nodes: pd.DataFrame, links: pd.DataFrame) -> Figure:
    """Terms on a circle in the dendrogram's order, coloured by cluster. Cytoscape does the rest."""
    angle = 2 * np.pi * np.arange(len(nodes)) / len(nodes)
    place = pd.DataFrame({"x": np.cos(angle), "y": np.sin(angle)}, nodes["term_id"])
    made, axes = figure(width=8, height=5)
    segments = np.stack([place.loc[links["source"]], place.loc[links["target"]]], axis=1)
    faint = float(np.clip(100 / max(len(links), 1), 0.05, 1))
    axes.add_collection(
        LineCollection(
            list(segments), colors=GREY, alpha=faint, linewidths=np.where(links["strong"], 1.2, 0.4)
        )
    )
    axes.scatter(place["x"], place["y"], c=nodes["cluster"] - 1, cmap="tab10", vmin=0, vmax=9, s=25, zorder=2)
    named = _to_label(nodes)
    for name, (x, y) in zip(named["name"], place.loc[named["term_id"]].to_numpy(), strict=True):
        axes.text(
            1.06 * x, 1.06 * y, shorten(name, 36), fontsize=7, ha="left" if x >= 0 else "right", va="center"
        )
    axes.set(xlim=(-2, 2), ylim=(-1.2, 1.2), title=f"{len(nodes)} terms, {len(links)} links")
    axes.set_axis_off()
    return made


def _to_label(terms: pd.DataFrame) -> pd.DataFrame:
    """As many of the ordered terms as there is room to name."""
    return terms.iloc[:: -(-len(terms) // MOST_LABELS)]


def multiscale(views: pd.DataFrame, names: pd.Series) -> Figure:
    """The KCML paper's Figure 5A: known genes, in the order of their own term's rank."""
    terms = views["term_id"].unique()[:MOST_PANELS]
    made, panels = figure(rows=len(terms), width=8, height=2.3, squeeze=False)
    for axes, term in zip(panels[:, 0], terms, strict=True):
        rows = views[(views["term_id"] == term) & views["known"]]
        grid = rows.pivot(index="under_term_id", columns="gene", values="rank_z").loc[
            rows["under_term_id"].unique()
        ]
        grid = grid.sort_values(term, axis=1, ascending=False)
        image = axes.imshow(grid, cmap="RdBu_r", vmin=-1.8, vmax=1.8, aspect="auto", interpolation="nearest")
        axes.set_yticks(range(len(grid)), [shorten(name, 45) for name in names[grid.index]], fontsize=7)
        axes.set(xticks=[], xlabel=f"Known genes of {shorten(names[term], 50)}")
    made.colorbar(image, ax=panels, label="Rank, z-scored")
    return made


def embeddings(points: pd.DataFrame, names: pd.Series) -> Figure:
    """The KCML paper's Figure EV5B."""
    terms = points["term_id"].unique()[:MOST_PANELS]
    made, panels = figure(columns=len(terms), width=3.6, squeeze=False)
    for axes, term in zip(panels[0], terms, strict=True):
        rows = points[points["term_id"] == term]
        known, new = rows["known"], rows["called"] & ~rows["known"]
        for label, colour, shown in (
            ("Other", GREY, ~known & ~new),
            ("Predicted", ORANGE, new),
            ("Known", BLUE, known),
        ):
            axes.scatter(rows["x"][shown], rows["y"][shown], s=7, color=colour, label=label)
        axes.set(xticks=[], yticks=[])
        axes.set_title(shorten(names[term], 45), fontsize=9)
    panels[0, 0].legend(fontsize=8)
    return made


def terms_in_common(coverage: pd.DataFrame) -> Figure:
    """The KCML paper's Figure 3A. The diagonal counts each screen's own classifiable terms."""
    made, panels = figure(columns=coverage["model"].nunique(), height=3.8, squeeze=False)
    for axes, (model, rows) in zip(panels[0], coverage.groupby("model"), strict=True):
        member = pd.crosstab(rows["screen"], rows["term_id"])
        count_grid(axes, member @ member.T)
        axes.set_title(f"{model}: terms that both classify", fontsize=10)
    return made
