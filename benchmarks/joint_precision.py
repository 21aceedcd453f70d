"""Whether `expected_precision` holds on genes that did not fit it, and whether random sets pass the gate."""

import numpy as np
import pandas as pd
from scipy.stats import binom

from benchmarks.harness import write_page
from benchmarks.real import real_problem
from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.classifiers.gate import judge
from kcml_assets.classifiers.joint import fit_joint
from kcml_assets.classifiers.kcml import fit_terms, prepare
from kcml_assets.classifiers.precision import fit_precision
from kcml_assets.stats.ranking import ranking_metrics
from kcml_assets.validation.baselines import random_sets

SCREENS = ("kcml_demo_viability", "periscope_imaging", "perturbseq_k562")
SEED, TOP = 1, 20
BANDS = (0, 0.03, 0.1, 0.3, 0.6, 1)
MODELS = {
    "joint": fit_joint,
    "kcml": lambda problem: fit_terms(prepare(problem), range(len(problem.term_ids))),
}


def predictions(problem: Problem, fits: TermFits) -> pd.DataFrame:
    """The classifiable terms' calls among genes that fitted no precision and shaped no score of their own."""
    scores, frames = fits.scores, []
    curves = fit_precision(fits.sealed_scores, problem.labels[:, problem.sealed])
    for term in np.flatnonzero(judge(problem, fits)["classifiable"]):
        genes = np.flatnonzero(fits.called[term] & ~problem.sealed)
        genes = genes[np.argsort(-scores[term, genes])]
        values = curves.expected_precision(term, scores[term])[:, genes].T
        frame = pd.DataFrame(values, columns=["expected", "low", "high"])
        frames.append(frame.assign(term=term, observed=problem.labels[term, genes]))
    return pd.concat(frames)


def main() -> None:
    calls, random = [], []
    for screen in SCREENS:
        problem = real_problem(screen, seed=SEED).problem
        sets = random_sets(problem)
        for model, fit in MODELS.items():
            calls.append(predictions(problem, fit(problem)).assign(model=model, screen=screen))
            fits = fit(sets)
            verdict = judge(sets, fits)
            random.append(
                {
                    "model": model,
                    "screen": screen,
                    "sealed_auroc": verdict["test_auroc"].mean(),
                    "out_of_fold_auroc": ranking_metrics(fits.scores, sets.labels)["auroc"].mean(),
                    "classifiable": verdict["classifiable"].sum(),
                }
            )
    rows, figures = pd.concat(calls, ignore_index=True), ["observed", "expected", "low", "high"]
    bands = rows.groupby(["model", pd.cut(rows["expected"], BANDS).astype(str).rename("band")])
    lists = rows.groupby(["model", "screen", "term"]).head(TOP).groupby(["model", "screen", "term"])
    top, n = lists[figures].mean(), lists.size()
    hits = (top["observed"] * n).round()
    top["terms_within"] = hits.between(binom.ppf(0.025, n, top["low"]), binom.ppf(0.975, n, top["high"]))
    by_screen = top.groupby(["model", "screen"])
    write_page(
        "joint_precision",
        "Expected precision and random gene sets",
        f"Seed {SEED}, snapshot 2019-01-14. Sealed genes set the gate and the precision, and the calls among all other "
        "genes are graded. `observed` is the share of calls that is annotated.",
        "## All calls, by expected precision",
        bands[figures].mean().assign(calls=bands.size()).reset_index(),
        f"## Each term's best {TOP} calls",
        "Means over classifiable terms. `terms_within` is the share of terms whose count of hits lies within their "
        "interval, once that is widened by the binomial chance of so short a list.",
        by_screen.mean().assign(terms=by_screen.size()).reset_index(),
        "## 100 random sets of 200 genes",
        pd.DataFrame(random),
    )


if __name__ == "__main__":
    main()
