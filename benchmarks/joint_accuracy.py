"""The joint learner against KCML and every baseline, on sealed genes of seeds that development never used."""

import sys

import numpy as np
import pandas as pd

from benchmarks.harness import write_page
from benchmarks.real import hgnc, real_problem, real_snapshot
from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.fusion import Screen
from kcml_assets.classifiers.joint.terms import sealed_scores
from kcml_assets.classifiers.kcml import terms as kcml
from kcml_assets.compute import Compute
from kcml_assets.validation import baselines
from kcml_assets.validation.comparison import compare, grade

SCREENS = ("aml_crispr", "demeter2_rnai", "periscope_imaging", "kcml_demo_viability")
SEEDS = (1, 2, 3)
NO_PHENOTYPE = ["annotation_count", "chromosome_position", "random_sets_joint"]


def kcml_sealed_scores(problem: Problem) -> np.ndarray:
    rows = range(len(problem.term_ids))
    return np.array(list(Compute().map(kcml.sealed_scores, kcml.prepare(problem), rows, "KCML")))


def joint_sealed_scores(problem: Problem) -> np.ndarray:
    return sealed_scores(problem, [Screen("", np.arange(len(problem.sealed)), problem.profiles)])


def interval(row: pd.Series, name: str, digits: int) -> str:
    return "{0:.{3}f} ({1:.{3}f} to {2:.{3}f})".format(
        row[name], row[f"{name}_low"], row[f"{name}_high"], digits
    )


def readable(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """Rows of `compare`, with each interval beside its estimate."""
    return rows[[*keys, "lift", "rival_lift", "auroc", "rival_auroc"]].assign(
        lift_ratio=rows.apply(interval, axis=1, args=("lift_ratio", 2)),
        auroc_gain=rows.apply(interval, axis=1, args=("auroc_gain", 3)),
    )


def contest(first_seed: int, task: tuple[str, int, Problem, list[str]]) -> pd.DataFrame:
    """`joint` against `kcml`; and, on the first seed, against the baselines too."""
    screen, seed, problem, gene_ids = task
    rivals = {"kcml": (problem, kcml_sealed_scores)}
    if seed == first_seed:
        counts = real_snapshot("2019-01-14")[1]["gene_id"].value_counts().reindex(gene_ids, fill_value=0)
        locations = hgnc().genes.set_index("gene_id")["location"].reindex(gene_ids)
        clusters = baselines.clusterings(problem.profiles, seed)
        rankings = baselines.rankings(clusters, counts.to_numpy(), locations, pd.Series())
        rivals |= {name: (problem, rank) for name, rank in rankings.items()}
        rivals["random_sets_joint"] = (baselines.random_sets(problem), joint_sealed_scores)
    _, joint = grade(problem, joint_sealed_scores(problem))
    return pd.DataFrame(
        {"screen": screen, "seed": seed, "rival": name, **compare(joint, grade(terms, rank(terms))[1])}
        for name, (terms, rank) in rivals.items()
    )


def main() -> None:
    seeds = [int(seed) for seed in sys.argv[1:]] or SEEDS
    tasks = []
    for screen in SCREENS:
        for seed in seeds:
            real = real_problem(screen, seed=seed)
            tasks.append((screen, seed, real.problem, real.gene_ids))
    rows = pd.concat(Compute().map(contest, seeds[0], tasks, "screens and seeds"), ignore_index=True)

    kcml, others = rows[rows["rival"] == "kcml"], rows[rows["rival"] != "kcml"]
    by_seed = np.exp(np.log(kcml["lift_ratio"]).groupby(kcml["seed"]).mean())
    phenotypic = others[~others["rival"].isin(NO_PHENOTYPE)].groupby("screen")
    closest = others.loc[sorted({*phenotypic["rival_lift"].idxmax(), *phenotypic["rival_auroc"].idxmax()})]
    cells = others.assign(
        cell=[f"{row.rival_lift:.2f} / {row.rival_auroc:.3f}" for row in others.itertuples()]
    )
    write_page(
        "joint_accuracy",
        "The joint learner's accuracy",
        "All terms of snapshot 2019-01-14, on sealed genes. Lift is average precision over prevalence; lift and AUROC "
        "are means over terms. Intervals are paired, at 95%. The learner was developed on seed 0. A fresh seed "
        "seals other genes of the same screens, so it is not a test on new screens.",
        "## Against `kcml`",
        f"The lift of `joint` is **{np.exp(np.log(by_seed).mean()):.2f} times** that of `kcml`, as a geometric mean "
        f"over screens and seeds (by seed: {', '.join(f'{ratio:.2f}' for ratio in by_seed)}). The aim is 2.",
        readable(kcml, "screen", "seed"),
        f"## Against the best phenotype baselines, seed {seeds[0]}",
        "For each screen, the baseline with the highest lift and the one with the highest AUROC.",
        readable(closest, "screen", "rival"),
        "## Every baseline: lift / AUROC",
        "`annotation_count` reads the snapshot that it is graded on, the term's own annotation included. "
        "Chance lift is above 1 when a term has few sealed genes.",
        cells.pivot(index="rival", columns="screen", values="cell")
        .loc[others["rival"].unique()]
        .reset_index(),
    )


if __name__ == "__main__":
    main()
