"""KCML's engine against a plain SVC loop, the gain from its shortcuts, and its time on whole screens."""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import timed, write_page
from benchmarks.kcml_oracle import plain_choice, plain_fit
from benchmarks.real import real_problem
from kcml_assets.classifiers.batches import fit_in_batches
from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.classifiers.kcml import Settings, fit_terms, prepare
from kcml_assets.compute import Compute

SCREENS = [
    "aml_crispr",
    "kcml_demo_viability",
    "demeter2_rnai",
    "periscope_imaging",
    "depmap_crispr_3level",
    "perturbseq_k562",
]
DEFAULTS = Settings()
NO_SHORTCUTS = Settings(drop_after=None, patience=None)


def some_terms(problem: Problem, count: int) -> Problem:
    """At most `count` terms, evenly spaced in the order of their ids."""
    rows = np.unique(((np.arange(count) + 0.5) * len(problem.term_ids) / count).astype(int))
    return replace(problem, labels=problem.labels[rows], term_ids=[problem.term_ids[row] for row in rows])


def fit_all(problem: Problem, settings: Settings = DEFAULTS) -> TermFits:
    with TemporaryDirectory() as scratch:
        return fit_in_batches(prepare(problem, settings), Compute(), Path(scratch), "KCML")


def cpu_a_term(problem: Problem, settings: Settings) -> tuple[float, TermFits]:
    prepared, rows = prepare(problem, settings), range(len(problem.term_ids))
    seconds, fits = timed(lambda: fit_terms(prepared, rows), time.process_time)
    return seconds / len(rows), fits


def against_plain(screen: str, n_features: int, n_terms: int) -> dict[str, object]:
    problem = some_terms(real_problem(screen).problem, n_terms)
    problem = replace(problem, profiles=problem.profiles[:, :n_features].copy())
    engine, fits = cpu_a_term(problem, NO_SHORTCUTS)
    features = fits.details["features"].groupby("term_id").feature.agg(list)
    ours = list(zip(features[problem.term_ids], fits.details["svms"].sigma, strict=True))
    rows = range(n_terms)
    choosing, choices = timed(
        lambda: [plain_choice(problem, r, NO_SHORTCUTS) for r in rows], time.process_time
    )
    fitting, plain = timed(
        lambda: [plain_fit(problem, r, NO_SHORTCUTS, *ours[r]) for r in rows], time.process_time
    )
    return {
        "screen": screen,
        "features": n_features,
        "terms": n_terms,
        "plain, s a term": (choosing + fitting) / n_terms,
        "engine, s a term": engine,
        "ratio": (choosing + fitting) / n_terms / engine,
        "terms with the same features and sigma": sum(a == b for a, b in zip(choices, ours, strict=True)),
        "largest gap in a sealed score": np.abs([p.sealed_scores for p in plain] - fits.sealed_scores).max(),
    }


def shortcut_gain(screen: str) -> dict[str, object]:
    problem = some_terms(real_problem(screen).problem, 12)
    without, default = (cpu_a_term(problem, settings)[0] for settings in (NO_SHORTCUTS, DEFAULTS))
    return {
        "screen": screen,
        "without, s a term": without,
        "default, s a term": default,
        "gain": without / default,
    }


def simulated(genes: int, features: int, n_terms: int = 16) -> dict[str, object]:
    """Features that mix 40 hidden factors with noise; each term favours genes high in one factor."""
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((genes, 40), np.float32)
    profiles = factors @ rng.standard_normal((40, features), np.float32) / np.float32(np.sqrt(80))
    profiles += rng.standard_normal(profiles.shape, np.float32) / np.float32(np.sqrt(2))
    leaning = factors.T[:n_terms] + 2 * rng.standard_normal((n_terms, genes))
    labels = (-leaning).argsort().argsort() < np.geomspace(100, 500, n_terms)[:, None]
    problem = Problem(profiles, labels, rng.random(genes) < 0.3, [f"T{t:02}" for t in range(n_terms)], 0)
    seconds = cpu_a_term(problem, DEFAULTS)[0]
    return {
        "screen": "simulated",
        "genes": genes,
        "features": features,
        "s a term": seconds,
        "CPU min, 1,019 terms": seconds * 1019 / 60,
    }


def main() -> None:
    with threadpool_limits(1):
        cpu_a_term(some_terms(real_problem(SCREENS[0]).problem, 1), DEFAULTS)  # Compiles, off the clock.
        ratios = [against_plain("kcml_demo_viability", 80, 6), against_plain("depmap_crispr_3level", 150, 2)]
        gains = [shortcut_gain(screen) for screen in SCREENS]
        sizes = [simulated(1_800, 1_719), simulated(18_000, 172), simulated(18_000, 1_719)]
    write_page(
        "kcml_speed",
        "KCML: speed",
        "## Against a plain SVC loop",
        "Both sides take the same steps on the same resamples, with no shortcuts: KS ranking, forward "
        "selection, sigma search, sealed scores, threshold, refit and cross-fitting. "
        "The loop is `benchmarks/kcml_oracle.py`. "
        "The clock is CPU time on one thread, without compilation and the engine's one sort a screen. "
        "Terms are evenly spaced among the GO terms of 2019-01-14; the wide screen is cut to its first features. "
        "The gap is between models with the engine's features and sigma; both solvers stop at 0.001, "
        "so a near tie in F-score can send the two selections different ways. That is common on a binned screen, "
        "where an SVM can be flat and rank genes by rounding error.",
        pd.DataFrame(ratios),
        "## Gain from the shortcuts",
        "On top of that ratio: 12 terms a screen, all features, CPU time on one thread. "
        "[The accuracy page](kcml_accuracy.md) shows what they cost.",
        pd.DataFrame(gains),
        "## The paper's size, and a tenth of it",
        "Simulated screens, 16 terms of 100 to 500 genes, CPU time on one thread. The last column is extrapolated.",
        pd.DataFrame(sizes),
    )


if __name__ == "__main__":
    main()
