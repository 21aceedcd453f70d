"""The refit on all genes: out-of-fold scores and the consensus vote."""

import numpy as np

from kcml_assets.classifiers.kcml.kernel import decide
from kcml_assets.classifiers.kcml.model import TermModel, baselines
from kcml_assets.classifiers.kcml.resamples import draw_folds
from kcml_assets.classifiers.kcml.selection import fit_ensembles
from kcml_assets.classifiers.kcml.settings import Settings


def refit(
    profiles: np.ndarray, members: np.ndarray, model: TermModel, settings: Settings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's score and call, from SVMs that left it out. A score of zero is the voting cut."""
    features, sigma = model.svm.features, model.svm.sigma
    resamples, voters = draw_folds(members, settings, rng)
    pool = np.ascontiguousarray(profiles[np.ix_(resamples.genes, features)].T)
    (ensemble,) = fit_ensembles(pool, resamples, (sigma,), settings)
    # Genes outside the pool are in each repeat's first fold. The solver has already scored the others.
    values = decide(profiles, features, pool, sigma, ensemble.weights[:: settings.folds].copy())
    values[:, resamples.genes] = np.take_along_axis(ensemble.values, voters[:, resamples.genes], axis=0)
    values -= baselines(ensemble, resamples)[voters]
    scores = values.mean(axis=0)
    # The tested model's operating point, so that its sealed precision speaks for these calls.
    cut = np.quantile(scores[~members], 1 - model.fpr, method="higher")
    return scores - cut, (values > cut).mean(axis=0) >= settings.consensus
