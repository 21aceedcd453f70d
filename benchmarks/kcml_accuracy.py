"""KCML on sealed genes: against the published selection rule, without shortcuts, on random sets, across seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.harness import write_page
from benchmarks.kcml_speed import DEFAULTS, NO_SHORTCUTS, SCREENS, fit_all, some_terms
from benchmarks.real import real_problem
from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.classifiers.gate import judge
from kcml_assets.classifiers.kcml import Prepared, prepare
from kcml_assets.classifiers.kcml.model import MeanSVM
from kcml_assets.classifiers.kcml.ranking import ks_statistics
from kcml_assets.classifiers.kcml.resamples import Resamples
from kcml_assets.classifiers.kcml.selection import fit_ensembles
from kcml_assets.classifiers.kcml.terms import term_rng
from kcml_assets.compute import Compute
from kcml_assets.stats.ranking import ranking_metrics

# Mitochondrial translation is merged into mitochondrial gene expression.
LANDMARKS = "mitochondrial gene expression|ribosome|ribosomal subunit"


def published_rule(prepared: Prepared, row: int) -> np.ndarray:
    """Sealed scores from the published selection, whose 70/30 split is made inside the training genes."""
    problem, profiles = prepared.problem, prepared.training_profiles
    members, rng = problem.labels[row, ~problem.sealed], term_rng(problem.term_ids[row], problem.seed)
    sides = (rng.permutation(np.flatnonzero(side))[:5000] for side in (members, ~members))
    (positives, test_positives), (negatives, test_negatives) = (
        np.split(s, [round(0.7 * len(s))]) for s in sides
    )
    test = profiles[np.r_[test_positives, test_negatives]]
    signs = np.repeat(np.array([[1, -1]], np.float32), len(positives), axis=1)

    def one_svm(features: np.ndarray) -> tuple[float, MeanSVM]:
        genes = np.r_[positives, rng.choice(negatives, len(positives), replace=False)]
        pool = np.ascontiguousarray(profiles[np.ix_(genes, features)].T)
        (fit,) = fit_ensembles(pool, Resamples(genes, len(positives), signs), [10], DEFAULTS)
        svm = MeanSVM(features, fit.sigma, genes, pool, fit.weights[0], fit.intercepts[0])
        called = svm.score(test) > 0
        return 2 * called[: len(test_positives)].sum() / (called.sum() + len(test_positives)), svm

    best_f, kept = -1.0, np.array([], int)
    for feature in np.argsort(-ks_statistics(prepared.training_ranks, members), kind="stable"):
        f_score, svm = max((one_svm(np.r_[kept, feature]) for _ in range(30)), key=lambda fit: fit[0])
        if f_score > best_f and len(kept) < 100:
            best_f, best, kept = f_score, svm, svm.features
    return best.score(problem.profiles[problem.sealed])


def paired(screen: str, problem: Problem, rival: str, rival_scores: np.ndarray) -> dict[str, object]:
    ours = judge(problem, fit_all(problem)).test_auroc
    theirs = ranking_metrics(rival_scores, problem.labels[:, problem.sealed]).auroc
    row = {"screen": screen, "terms": len(ours), "default": ours.mean(), rival: theirs.mean()}
    return row | {"difference": (ours - theirs).mean(), "its standard error": (ours - theirs).sem()}


def against_published(screen: str, n_terms: int) -> dict[str, object]:
    problem = some_terms(real_problem(screen).problem, n_terms)
    scores = Compute().map(published_rule, prepare(problem), range(len(problem.term_ids)), "published rule")
    return paired(screen, problem, "published rule", np.array(list(scores)))


def against_no_shortcuts(screen: str) -> dict[str, object]:
    problem = real_problem(screen).problem
    problem = some_terms(problem, 200 if problem.profiles.shape[1] < 1000 else 50)
    return paired(screen, problem, "no shortcuts", fit_all(problem, NO_SHORTCUTS).sealed_scores)


def summary(name: str, verdict: pd.DataFrame) -> dict[str, object]:
    return {
        "terms of": name,
        "terms": len(verdict),
        "mean AUROC": verdict.test_auroc.mean(),
        "above 0.7": (verdict.test_auroc > 0.7).sum(),
        "classifiable": verdict.classifiable.sum(),
        "their mean AUROC": verdict.test_auroc[verdict.classifiable].mean(),
        "FPR of 20% or more": (verdict.test_fpr >= 0.2).sum(),
    }


def random_sets(problem: Problem) -> Problem:
    """200 sets with the sizes of real terms."""
    rng = np.random.default_rng(0)
    labels = rng.permuted(rng.choice(problem.labels, 200), axis=1)
    return replace(problem, labels=labels, term_ids=[f"random {row:03}" for row in range(200)])


def predictions(fits: TermFits, verdict: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(fits.called, index=fits.term_ids)[verdict.classifiable.to_numpy()]


def survival(screen: str, first: pd.DataFrame, second: pd.DataFrame) -> dict[str, object]:
    both = first.index.intersection(second.index)
    kept = (first.loc[both].to_numpy() & second.loc[both].to_numpy()).sum()
    return {
        "screen": screen,
        "classifiable with seed 0": len(first),
        "with seed 1": len(second),
        "with both": len(both),
        "% that survive, in those terms": 100 * kept / first.loc[both].to_numpy().sum(),
        "% of all predictions": 100 * kept / first.to_numpy().sum(),
    }


def main() -> None:
    summaries, survivals = [], []
    for screen in ("aml_crispr", "kcml_demo_viability", "periscope_imaging", "perturbseq_k562"):
        calls = []
        for seed in (0, 1):
            real = real_problem(screen, seed=seed)
            fits = fit_all(real.problem)
            verdict = judge(real.problem, fits).assign(term_name=real.term_names)
            summaries.append(summary(f"{screen}, seed {seed}", verdict))
            calls.append(predictions(fits, verdict))
            if (screen, seed) == ("aml_crispr", 0):
                landmarks = verdict[verdict.term_name.str.contains(LANDMARKS)]
        survivals.append(survival(screen, *calls))
    nulls = []
    for screen in SCREENS:
        null = random_sets(real_problem(screen).problem)
        fits = fit_all(null)
        refit = {"mean AUROC of the refit's scores": ranking_metrics(fits.scores, null.labels).auroc.mean()}
        nulls.append(summary(f"random, {screen}", judge(null, fits)) | refit)
    samples = {"aml_crispr": 2000, "kcml_demo_viability": 100, "demeter2_rnai": 60, "periscope_imaging": 100}
    write_page(
        "kcml_accuracy",
        "KCML: accuracy",
        "Every AUROC is on sealed genes, for GO terms of 2019-01-14. Samples of terms are evenly spaced.",
        pd.DataFrame(summaries),
        "## Mitochondrial translation and ribosome terms on aml_crispr",
        landmarks[["term_name", "test_auroc", "train_recall", "test_recall", "test_fpr", "classifiable"]],
        "## Against the published selection rule",
        "Mean AUROC. The published rule keeps the best of 30 SVMs at sigma 10 by its F-score on a 30% split, "
        "made here inside the training genes. It is too slow for the two wide screens.",
        pd.DataFrame([against_published(screen, n_terms) for screen, n_terms in samples.items()]),
        "## Against the engine without shortcuts",
        pd.DataFrame([against_no_shortcuts(screen) for screen in SCREENS]),
        "## Random gene sets",
        "Each has the size of a real term. The last column is on all genes, as `gene_scores` holds them.",
        pd.DataFrame(nulls).drop(columns="their mean AUROC"),
        "## A change of seed",
        "The seed changes the sealed genes and every draw. A prediction survives if seed 1 makes it too. "
        "The paper reports 81%.",
        pd.DataFrame(survivals),
    )


if __name__ == "__main__":
    main()
