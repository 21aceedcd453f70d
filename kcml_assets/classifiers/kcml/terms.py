"""KCML on a screen's terms: what is prepared once, the fit of a batch, and the fitted models as rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.classifiers.gate import reachable_fpr
from kcml_assets.classifiers.kcml.consensus import refit
from kcml_assets.classifiers.kcml.model import TermModel, fit_model
from kcml_assets.classifiers.kcml.ranking import Ranks, ks_p_values, rank_genes
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.classifiers.sealed import stable_hash

DEFAULTS = Settings()


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    settings: Settings
    sealed_profiles: np.ndarray
    training_profiles: np.ndarray
    training_ranks: Ranks
    ranks: Ranks


def prepare(problem: Problem, settings: Settings = DEFAULTS) -> Prepared:
    """Do the work that all of a screen's terms share."""
    sealed, training = problem.profiles[problem.sealed], problem.profiles[~problem.sealed]
    return Prepared(problem, settings, sealed, training, rank_genes(training), rank_genes(problem.profiles))


def term_rng(term_id: str, seed: int) -> np.random.Generator:
    """A term's own random numbers, whatever batch or thread it is fitted in."""
    return np.random.default_rng(stable_hash(term_id, seed))


def fit_terms(prepared: Prepared, rows: Sequence[int]) -> TermFits:
    """Fit the terms at these rows of the problem, none of which `gate.skip_reasons` rules out."""
    problem, settings = prepared.problem, prepared.settings
    training, sealed = np.flatnonzero(~problem.sealed), np.flatnonzero(problem.sealed)
    fits = TermFits(
        term_ids=[problem.term_ids[row] for row in rows],
        sealed_scores=np.empty((len(rows), len(sealed)), np.float32),
        thresholds=np.empty(len(rows)),
        train_recall=np.empty(len(rows)),
        scores=np.empty((len(rows), len(problem.sealed)), np.float32),
        called=np.empty((len(rows), len(problem.sealed)), bool),
    )
    details = []
    for at, (row, term_id) in enumerate(zip(rows, fits.term_ids, strict=True)):
        members, (model, rng) = problem.labels[row], _learn(prepared, row)
        fits.sealed_scores[at] = model.svm.score(prepared.sealed_profiles)
        fits.thresholds[at], fits.train_recall[at] = model.threshold, model.recall
        choosers = training[np.union1d(model.svm.genes, np.flatnonzero(members[training]))]
        fits.scores[at], fits.called[at] = refit(
            problem.profiles, prepared.ranks, members, model, choosers, settings, rng
        )
        details.append(_as_rows(term_id, model, members[training], training))
    for name in details[0] if details else ():
        columns = {c: np.concatenate([term[name][c] for term in details]) for c in details[0][name]}
        fits.details[name] = pd.DataFrame(columns)
    return fits


def sealed_scores(prepared: Prepared, row: int) -> np.ndarray:
    """One term's `sealed_scores` of `fit_terms`, without the cost of the refit."""
    return _learn(prepared, row)[0].svm.score(prepared.sealed_profiles)


def _learn(prepared: Prepared, row: int) -> tuple[TermModel, np.random.Generator]:
    """The term's model of the training genes, and its random numbers from there on."""
    problem, profiles = prepared.problem, prepared.training_profiles
    members, rng = problem.labels[row, ~problem.sealed], term_rng(problem.term_ids[row], problem.seed)
    max_fpr = reachable_fpr(len(profiles), len(prepared.sealed_profiles))
    return fit_model(profiles, prepared.training_ranks, members, max_fpr, prepared.settings, rng), rng


def _as_rows(term_id: str, model: TermModel, members: np.ndarray, training: np.ndarray) -> dict[str, dict]:
    svm = model.svm
    used = np.flatnonzero(svm.weights)
    used = used[np.argsort(svm.genes[used])]
    return {
        "features": {
            "term_id": [term_id] * len(svm.features),
            "position": np.arange(1, len(svm.features) + 1),
            "feature": svm.features,
            "ks_statistic": model.ks_statistics,
            "ks_p": ks_p_values(model.ks_statistics, members),
            "f_score": model.f_scores,
        },
        "svms": {
            "term_id": [term_id],
            "sigma": [svm.sigma],
            "intercept": [svm.intercept],
            "threshold": [model.threshold],
            "f_score": [model.f_score],
            "train_fpr": [model.fpr],
            "n_features": [len(svm.features)],
            "n_support": [len(used)],
        },
        "support": {
            "term_id": [term_id] * len(used),
            "gene": training[svm.genes[used]],
            "weight": svm.weights[used],
        },
    }
