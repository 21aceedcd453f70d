"""Figures of terms, gene profiles, classifiers and temporal validation."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREY, figure


def term_sizes(terms: pd.DataFrame) -> Figure:
    made, axes = figure()
    axes.hist(terms["n_genes"], bins=30, histtype="stepfilled")
    axes.set(xlabel="Genes in the term", ylabel="Terms")
    return made


def feature_correlations(profiles: pd.DataFrame, most: int = 100) -> Figure:
    shown = profiles.iloc[:, :: -(-profiles.shape[1] // most)].to_numpy()
    made, axes = figure()
    image = axes.imshow(shown.T @ shown / len(shown), cmap="RdBu_r", vmin=-1, vmax=1)
    axes.set(title=f"{shown.shape[1]} of {profiles.shape[1]} features", xticks=[], yticks=[])
    made.colorbar(image, label="Correlation")
    return made


def sealed_aurocs(classifiers: pd.DataFrame) -> Figure:
    made, axes = figure(width=6)
    bins = np.linspace(0.2, 1, 41)
    for name, colour, terms in [
        ("All", GREY, classifiers),
        ("Classifiable", BLUE, classifiers.query("classifiable")),
    ]:
        mean = f", mean {terms['test_auroc'].mean():.3f}" if len(terms) else ""
        label = f"{name}: {len(terms)} terms{mean}"
        axes.hist(terms["test_auroc"], bins, color=colour, histtype="stepfilled", label=label)
    axes.axvline(0.5, color="black", linewidth=0.8)
    axes.set(xlabel="AUROC on sealed genes", ylabel="Terms")
    axes.legend()
    return made


def heldout_against_temporal(terms: pd.DataFrame, title: str) -> Figure:
    """The KCML paper's Figure 2G."""
    made, axes = figure(width=5, height=4)
    for classifiable, colour, label in [(False, GREY, "Other terms"), (True, BLUE, "Classifiable")]:
        shown = terms[terms["classifiable"] == classifiable]
        axes.scatter(shown["test_auroc"], shown["auroc"], s=10, color=colour, label=label)
    axes.axhline(0.5, color="black", linewidth=0.8)
    axes.set(xlabel="AUROC on sealed genes", ylabel="AUROC on later annotations", title=title)
    axes.legend()
    return made
