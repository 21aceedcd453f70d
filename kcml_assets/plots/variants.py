"""Figures of variant calls and their evidence."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREEN, GREY, RED, figure
from kcml_assets.stats.fdr import FDR
from kcml_assets.vip.calls import CALLS
from kcml_assets.vip.similarity import BLOCKS, Pair

COLOURS = dict(zip(CALLS, (RED, BLUE, GREEN, "black", GREY), strict=True))
GENES_SHOWN = 7


def sparklers(calls: pd.DataFrame) -> Figure:
    """All variants, then the genes with the most."""
    calls = calls.fillna({"sparkler_x": 0, "sparkler_y": 0})
    genes = calls.groupby("gene").size().nlargest(GENES_SHOWN).index
    panels = [("All variants", calls), *((gene, calls[calls["gene"] == gene]) for gene in genes)]
    columns = min(len(panels), 4)
    made, axes = figure(
        -(-len(panels) // columns), columns, 2.8, 2.6, sharex=True, sharey=True, squeeze=False
    )
    for plot, (title, variants) in zip(axes.flat, panels, strict=False):
        for call, group in variants.groupby("call"):
            x, y = group["sparkler_x"].to_numpy(), group["sparkler_y"].to_numpy()
            # One line, out to each variant and back, draws faster than a line each.
            plot.plot(
                np.c_[0 * x, x].ravel(), np.c_[0 * y, y].ravel(), color=COLOURS[call], lw=0.4, alpha=0.3
            )
            plot.plot(x, y, "o", color=COLOURS[call], markersize=3, label=f"{call} ({len(group)})")
        plot.axvline(-np.log10(FDR), color=GREY, linestyle=":")
        plot.set_title(title)
    for unused in axes.flat[len(panels) :]:
        unused.remove()
    made.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(CALLS))
    made.supxlabel("Impact, -log10 q")
    made.supylabel("Weaker or stronger, -log10 p")
    return made


def similarity_blocks(pairs: list[Pair], calls: pd.DataFrame) -> Figure:
    """The three blocks of one variant of each call: the one with the largest effect, or for NT the smallest."""
    size = calls["effect_size"].fillna(0) * np.where(calls["call"] == "NT", -1, 1)
    examples = calls.loc[size.groupby(calls["call"]).idxmax()]
    by_name = {pair.variant: pair for pair in pairs}
    made, axes = figure(len(examples), 3, 2.2, 1.9, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for row, example in zip(axes, examples.itertuples(), strict=True):
        for plot, name, block in zip(row, BLOCKS, by_name[example.variant].blocks(), strict=True):
            image = plot.imshow(block, cmap="RdBu_r", vmin=-1, vmax=1)
            plot.set_xlabel(name)
        row[1].set_title(f"{example.variant}: {example.call}", fontsize=10)
    made.colorbar(image, ax=axes, label="Similarity", shrink=0.6)
    return made
