"""Figures of gene sets in a patient cohort."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kcml_assets.plots import BLUE, GREY, RED, figure

MOST_SETS = 25
MOST_PANELS = 3


def cohort_figures(tables: Mapping[str, pd.DataFrame]) -> dict[str, Figure]:
    """A figure for each analysis that has a result, by the name of its table."""
    tested = {name: rows.dropna(subset="p_value") for name, rows in tables.items() if "p_value" in rows}
    tested = {name: rows.sort_values("p_value", kind="stable") for name, rows in tested.items() if len(rows)}
    drawn = {
        "signature_correlations": correlations,
        "subtype_tests": lambda tests: subtype_components(
            tests, tables["subtype_components"], tables["cohort_patients"]
        ),
        "logrank_tests": lambda tests: kaplan_meier(tests, tables["survival_curves"]),
        "cox_models": hazard_ratios,
        "metagene_tests": naive_against_permuted,
    }
    return {name: drawn[name](rows) for name, rows in tested.items()}


def correlations(tests: pd.DataFrame) -> Figure:
    """The KCML paper's Figure 6D."""
    grid = tests.pivot(index="gene_set", columns="reference", values="rho")
    grid = grid.loc[
        sorted(tests["gene_set"].unique()[:MOST_SETS]), sorted(tests["reference"].unique()[:MOST_SETS])
    ]
    made, axes = figure(width=7, height=2.2 + 0.17 * len(grid))
    image = axes.imshow(grid, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    axes.set_yticks(range(len(grid)), grid.index.str[:50], fontsize=7)
    axes.set_xticks(range(grid.shape[1]), grid.columns.str[:30], fontsize=7, rotation=30, ha="right")
    made.colorbar(image, label="Spearman's rho")
    return made


def subtype_components(tests: pd.DataFrame, components: pd.DataFrame, patients: pd.DataFrame) -> Figure:
    """The KCML paper's Figure 6C, for the sets with the smallest p-values."""
    best = tests.head(MOST_PANELS).to_dict("records")
    made, panels = figure(columns=len(best), width=3.6, squeeze=False)
    for axes, test in zip(panels[0], best, strict=True):
        points = components[components["gene_set"] == test["gene_set"]].merge(
            patients[["patient", "subtype"]]
        )
        for subtype, rows in points.groupby("subtype"):
            axes.scatter(rows["pc1"], rows["pc2"], s=7, label=subtype)
        figures = "silhouette {silhouette:.2f}, random {random_silhouette:.2f}, q = {q_value:.2g}".format(
            **test
        )
        axes.set_title(f"{test['gene_set'][:50]}\n{figures}", fontsize=8)
        axes.set(xticks=[], yticks=[], xlabel="PC 1", ylabel="PC 2")
    panels[0, 0].legend(fontsize=7)
    return made


def kaplan_meier(tests: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    """The KCML paper's Figures 6G to 6I, for the tests with the smallest p-values."""
    best, key = tests.head(MOST_PANELS).to_dict("records"), ["gene_set", "marker", "stratum"]
    made, panels = figure(columns=len(best), width=3.6, squeeze=False, sharey=True)
    for axes, test in zip(panels[0], best, strict=True):
        for state, rows in curves.merge(pd.DataFrame([test])[key]).groupby("state"):
            colour, label = RED if state == "high" else BLUE, f"{state}, n = {test[f'n_{state}']:.0f}"
            axes.step(rows["time"], rows["survival"], where="post", color=colour, label=label)
            axes.fill_between(
                rows["time"],
                rows["ci_low"],
                rows["ci_high"],
                step="post",
                color=colour,
                alpha=0.15,
                linewidth=0,
            )
        axes.set_title(
            f"{test['gene_set'][:50]}\n{test['marker']}, {test['stratum']}, q = {test['q_value']:.2g}",
            fontsize=8,
        )
        axes.set(xlabel="Time", ylim=(0, 1.02))
        axes.legend(fontsize=8, loc="lower left")
    panels[0, 0].set(ylabel="Survival")
    return made


def hazard_ratios(models: pd.DataFrame) -> Figure:
    """The clinical model and the signatures. A metagene's interval ignores its search, so it is not drawn."""
    clinical, signature = (
        models["marker"] == "none",
        (models["marker"] == "signature") & models["q_value"].notna(),
    )
    shown = models[clinical | signature].dropna(subset=["ci_low", "ci_high"]).head(MOST_SETS)[::-1]
    described = shown["gene_set"].str[:45] + ", adjusted for " + shown["adjusted_for"]
    made, axes = figure(width=7.5, height=1.2 + 0.2 * len(shown))
    rows, colours = (
        np.arange(len(shown)),
        np.where(shown["q_value"].fillna(shown["p_value"]) <= 0.05, RED, GREY),
    )
    axes.hlines(rows, np.log2(shown["ci_low"]), np.log2(shown["ci_high"]), colours)
    axes.scatter(np.log2(shown["hazard_ratio"]), rows, c=colours, s=14)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(rows, described.mask(shown["marker"] == "none", shown["variable"]), fontsize=7)
    axes.set(xlabel="log2 hazard ratio, with its 95% interval")
    return made


def naive_against_permuted(tests: pd.DataFrame) -> Figure:
    made, axes = figure()
    strengths = -np.log10(tests[["naive_p", "p_value"]].clip(1e-300))
    axes.scatter(
        strengths["naive_p"], strengths["p_value"], s=14, c=np.where(tests["q_value"] <= 0.05, RED, GREY)
    )
    axes.axhline(-np.log10(0.05), color="black", linewidth=0.8)
    title = f"{(tests['q_value'] <= 0.05).sum()} of {len(tests)} metagenes at 5% FDR"
    axes.set(xlabel="-log10 naive p", ylabel="-log10 permutation p", title=title)
    return made
