"""Figures that compare models with baselines, and screens within a fusion."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREY, figure


def paired_intervals(comparison: pd.DataFrame) -> Figure:
    """A forest plot of `model_comparison`."""
    rivals = pd.Index(comparison.sort_values("rival_lift", kind="stable")["rival"].unique())
    made, (left, right) = figure(1, 2, height=1.2 + 0.25 * len(rivals), sharey=True)
    for shift, (model, rows) in enumerate(comparison.groupby("model")):
        y = rivals.get_indexer(rows["rival"]) + 0.15 - 0.3 * shift
        for axes, name in ((left, "auroc_gain"), (right, "lift_ratio")):
            margins = [rows[name] - rows[f"{name}_low"], rows[f"{name}_high"] - rows[name]]
            axes.errorbar(rows[name], y, xerr=margins, fmt="o", markersize=3, label=model)
    left.axvline(0, color=GREY, linewidth=1)
    right.axvline(1, color=GREY, linewidth=1)
    left.set_yticks(range(len(rivals)), rivals)
    left.set_xlabel("Mean AUROC, less the rival's")
    right.set_xlabel("Mean lift, over the rival's")
    made.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return made


def auroc_by_baseline(baselines: pd.DataFrame) -> Figure:
    """The spread over terms, as in the KCML paper's Figure 2C-D."""
    groups = {name: rows["test_auroc"] for name, rows in baselines.groupby("baseline", sort=False)}
    made, axes = figure(width=6, height=1 + 0.25 * len(groups))
    axes.boxplot(list(groups.values()), orientation="horizontal", showfliers=False, tick_labels=list(groups))
    axes.axvline(0.5, color=GREY, linewidth=1)
    axes.set_xlabel("AUROC on sealed genes")
    return made


def signal_by_screen(signal: pd.DataFrame) -> Figure:
    carried = signal[signal["carries_signal"]]
    sources = np.unique(signal["source"])
    alone = carried[~carried["term_id"].duplicated(keep=False)]
    made, axes = figure(width=6, height=1.5 + 0.3 * len(sources))
    for rows, colour, label in ((carried, GREY, "with other screens"), (alone, BLUE, "alone")):
        axes.barh(
            sources, rows["source"].value_counts().reindex(sources, fill_value=0), color=colour, label=label
        )
    axes.set_xlabel("Terms whose signal the screen carries")
    made.legend(loc="outside upper center", ncols=2)
    return made
