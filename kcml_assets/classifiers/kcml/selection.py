"""Forward feature selection and the sigma search, both by the F-score on held-out genes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kcml_assets.classifiers.kcml.kernel import add_feature, aligned_zeros, fill_kernel, squared_distances
from kcml_assets.classifiers.kcml.ranking import Ranks, ks_statistics
from kcml_assets.classifiers.kcml.resamples import Resamples
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.classifiers.kcml.smo import fit_svms


@dataclass(frozen=True)
class Ensemble:
    """One SVM for each resample."""

    sigma: float
    f_score: float
    weights: np.ndarray  # SVMs x pool
    intercepts: np.ndarray
    values: np.ndarray  # SVMs x pool: decision values, less the intercept
    f_scores: np.ndarray


@dataclass(frozen=True)
class Search:
    """The features and sigma that a pool of genes chose."""

    features: np.ndarray
    # For each feature: its KS distance, and the F-score once it was added.
    ks_statistics: np.ndarray
    f_scores: np.ndarray
    pool: np.ndarray  # features x the pool's genes
    ensemble: Ensemble


def search(
    profiles: np.ndarray, ranks: Ranks, members: np.ndarray, resamples: Resamples, settings: Settings
) -> Search:
    distances = ks_statistics(ranks, members)
    # Constant features are not tried, unless there is no other.
    order = np.argsort(-distances, kind="stable")[: max(np.count_nonzero(distances), 1)]
    features, f_scores = select_features(profiles, order, resamples, settings)
    pool = pool_profiles(profiles, resamples, features)
    return Search(features, distances[features], f_scores, pool, search_sigma(pool, resamples, settings))


def pool_profiles(profiles: np.ndarray, resamples: Resamples, features: np.ndarray) -> np.ndarray:
    """Features x the pool's genes."""
    return np.ascontiguousarray(profiles[np.ix_(resamples.genes, features)].T)


def select_features(
    profiles: np.ndarray, order: np.ndarray, resamples: Resamples, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Try each feature once, in `order`. Return those that raised the F-score, and the score after each."""
    n, sigma = len(resamples.genes), float(settings.sigma)
    distances, kernel = aligned_zeros(n, n), aligned_zeros(n, n)
    best, kept, f_scores, rejected = None, [], [], 0
    for feature in order:
        values = profiles[resamples.genes, feature]
        fill_kernel(kernel, distances, values, sigma)
        trial = _fit(kernel, sigma, resamples, settings, best, settings.drop_after)
        if best is None or trial.f_score > best.f_score:
            add_feature(distances, values)
            best, rejected = trial, 0
            kept.append(feature)
            f_scores.append(trial.f_score)
        else:
            rejected += 1
        if len(kept) == settings.max_features or rejected == settings.patience:
            break
    return np.array(kept), np.array(f_scores)


def search_sigma(pool: np.ndarray, resamples: Resamples, settings: Settings) -> Ensemble:
    """The ensemble at the sigma with the best F-score. `pool` is features x the pool's genes."""
    ensembles = fit_ensembles(pool, resamples, (settings.sigma, *settings.sigmas), settings)
    return max(ensembles, key=lambda ensemble: ensemble.f_score)


def fit_ensembles(
    pool: np.ndarray, resamples: Resamples, sigmas: Sequence[float], settings: Settings
) -> Iterator[Ensemble]:
    """Fit the resamples' SVMs at each sigma."""
    distances, ensemble = squared_distances(pool[:-1]), None
    kernel = aligned_zeros(*distances.shape)
    for sigma in map(float, sigmas):
        fill_kernel(kernel, distances, pool[-1], sigma)
        ensemble = _fit(kernel, sigma, resamples, settings, ensemble)
        yield ensemble


def _fit(
    kernel: np.ndarray,
    sigma: float,
    resamples: Resamples,
    settings: Settings,
    previous: Ensemble | None,
    drop_after: int | None = None,
) -> Ensemble:
    """Start from the previous weights, or else from every gene at its bound, where most of them end."""
    signs = resamples.signs
    weights, intercepts, values, f_scores = fit_svms(
        kernel,
        signs,
        resamples.n_positives,
        previous.weights if previous else signs,
        settings.tolerance,
        float(settings.f_balance),
        previous.f_scores if previous else np.zeros(len(signs)),
        drop_after or len(signs),
    )
    return Ensemble(sigma, f_scores.sum() / len(signs), weights, intercepts, values, f_scores)
