"""The refit on all genes: out-of-fold scores and the consensus vote."""

import numpy as np

from kcml_assets.classifiers.kcml.model import TermModel, baselines
from kcml_assets.classifiers.kcml.resamples import draw_folds
from kcml_assets.classifiers.kcml.selection import fit_ensembles
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.classifiers.kcml.svm import decide


def refit(
    profiles: np.ndarray, members: np.ndarray, model: TermModel, settings: Settings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's score and call, from SVMs that left it out. A score of zero is the voting cut."""
    genes, sigma = profiles.take(model.svm.features, axis=1), model.svm.sigma
    resamples, voters = draw_folds(members, settings, rng)
    pool = np.ascontiguousarray(genes[resamples.genes].T)
    (ensemble,) = fit_ensembles(pool, resamples, (sigma,), settings.tolerance)
    values = decide(genes, pool, sigma, ensemble.weights, voters) - baselines(ensemble, resamples)[voters]
    scores = values.mean(axis=1)
    # The tested model's operating point, so that its sealed precision speaks for these calls.
    cut = np.quantile(scores[~members], 1 - model.fpr, method="higher")
    return scores - cut, (values > cut).mean(axis=1) >= settings.consensus
