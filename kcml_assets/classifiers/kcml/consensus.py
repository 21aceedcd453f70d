"""The refit on all genes: out-of-fold scores and the consensus vote."""

import numpy as np

from kcml_assets.classifiers.kcml.crossfit import cross_fit, draw_halves
from kcml_assets.classifiers.kcml.kernel import decide
from kcml_assets.classifiers.kcml.model import TermModel, baselines
from kcml_assets.classifiers.kcml.ranking import Ranks
from kcml_assets.classifiers.kcml.resamples import draw_folds
from kcml_assets.classifiers.kcml.selection import fit_ensembles, pool_profiles
from kcml_assets.classifiers.kcml.settings import Settings


def refit(
    profiles: np.ndarray,
    ranks: Ranks,
    members: np.ndarray,
    model: TermModel,
    choosers: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's score and call, from SVMs that left it out. A score of zero is the voting cut.

    `choosers` are the genes whose labels chose the model's features, and so cannot be scored on them.
    """
    features, sigma = model.svm.features, model.svm.sigma
    resamples, voters = draw_folds(members, settings, rng)
    pool = pool_profiles(profiles, resamples, features)
    (ensemble,) = fit_ensembles(pool, resamples, (sigma,), settings)
    # Genes outside the pool are in each repeat's first fold. The solver has already scored the others.
    values = decide(profiles, features, pool, sigma, ensemble.weights[:: settings.folds].copy())
    values[:, resamples.genes] = np.take_along_axis(ensemble.values, voters[:, resamples.genes], axis=0)
    values -= baselines(ensemble, resamples)[voters]
    scale = values.mean(axis=0)
    scores = scale.copy()
    for half in draw_halves(members, choosers, settings, rng):
        scores[half.genes], values[:, half.genes] = cross_fit(profiles, ranks, half, scale, settings)
    # The tested model's operating point, so that its sealed precision speaks for these calls.
    cut = np.quantile(scores[~members], 1 - model.fpr, method="higher")
    return scores - cut, (values > cut).mean(axis=0) >= settings.consensus
