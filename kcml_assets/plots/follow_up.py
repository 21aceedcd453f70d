"""Figures of siRNA seeds, and of predictions against networks and pathways."""

from textwrap import shorten

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREY, figure


def seed_sizes(seeds: pd.DataFrame) -> Figure:
    made, axes = figure()
    for strand, rows in seeds.groupby("read_as"):
        axes.hist(rows["seed"].value_counts(), bins=30, histtype="step", label=f"Read as {strand}")
    axes.set(xlabel="Genes that share a seed", ylabel="Seeds")
    axes.legend()
    return made


def off_target_counts(off_target: np.ndarray, called: np.ndarray) -> Figure:
    """The KCML paper's Figure EV5E."""
    made, axes = figure()
    axes.hist(off_target.sum(axis=1), bins=20, histtype="stepfilled")
    title = f"{off_target.sum():,} of {called.sum():,} calls are off target"
    axes.set(xlabel="Off-target calls of a term", ylabel="Terms", title=title)
    return made


def degrees(edges: pd.DataFrame) -> Figure:
    counts = pd.concat([edges["gene_a"], edges["gene_b"]]).value_counts()
    made, axes = figure()
    axes.hist(np.log10(counts), bins=30, histtype="stepfilled")
    axes.set(xlabel="Partners, log10", ylabel="Genes", title=f"{len(edges):,} interactions")
    return made


def neighbour_counts(enrichment: pd.DataFrame) -> Figure:
    made, panels = figure(columns=enrichment["network"].nunique(), squeeze=False)
    for axes, (network, terms) in zip(panels[0], enrichment.groupby("network"), strict=True):
        enriched = terms["q_value"] <= 0.05
        axes.scatter(terms["n_expected"], terms["n_neighbours"], s=10, c=np.where(enriched, BLUE, GREY))
        axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
        title = f"{network}: {enriched.sum()} of {len(terms)} terms at 5% FDR"
        axes.set(xlabel="Expected from the genes' degrees", ylabel="Neighbours predicted", title=title)
    return made


def precision_with_neighbours(rates: pd.DataFrame) -> Figure:
    """The KCML paper's Figure EV1H, as means over the terms."""
    made, panels = figure(columns=rates["network"].nunique(), squeeze=False)
    for axes, (network, rows) in zip(panels[0], rates.groupby("network"), strict=True):
        # A term with a short list stays at its last point, so that every mean is over the same terms.
        curves = rows.assign(n_top=rows["n_top"].mask(rows["all_calls"], np.inf)).drop(
            columns=["network", "all_calls"]
        )
        grid = curves.set_index(["n_top", "term_id"]).unstack().bfill()
        for prefix, label in (("", "Known genes"), ("neighbour_", "With their neighbours")):
            axes.plot(
                grid[f"{prefix}recall"].mean(axis=1),
                grid[f"{prefix}precision"].mean(axis=1),
                "o-",
                label=label,
            )
        axes.axhline(
            grid["chance_precision"].mean(axis=None),
            color=GREY,
            linestyle=":",
            label="Chance, with neighbours",
        )
        axes.set(xlabel="Recall", ylabel="Precision", title=network, ylim=(0, 1))
        axes.legend()
    return made


def best_pathways(enrichment: pd.DataFrame, names: pd.Series, most: int = 15) -> Figure:
    """The strongest pathways, each with the term that finds it best."""
    best = enrichment.sort_values("p_value", kind="stable").drop_duplicates("pathway").head(most)[::-1]
    labels = [
        f"{shorten(pathway, 48)}\n({shorten(names[term], 48)})"
        for term, pathway in zip(best["term_id"], best["pathway"], strict=True)
    ]
    made, axes = figure(width=7, height=1.2 + 0.33 * len(best))
    axes.barh(range(len(best)), -np.log10(best["q_value"].clip(1e-300)))
    axes.set_yticks(range(len(best)), labels, fontsize=7)
    axes.set(xlabel="-log10 q")
    return made
