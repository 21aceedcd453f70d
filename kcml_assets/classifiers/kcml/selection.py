"""Forward feature selection and the sigma search, both by the F-score on held-out genes."""

from dataclasses import dataclass

import numpy as np

from kcml_assets.classifiers.kcml.resamples import BLOCK, Resamples
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.classifiers.kcml.kernel import (
    add_feature,
    aligned_zeros,
    compiled,
    fill_kernel,
    inlined,
    squared_distances,
)
from kcml_assets.classifiers.kcml.smo import FAR, solve


@dataclass(frozen=True)
class Ensemble:
    """One SVM for each resample."""

    sigma: float
    weights: np.ndarray  # SVMs x pool
    intercepts: np.ndarray
    values: np.ndarray  # SVMs x pool: decision values, less the intercept


@compiled
def f_score(values: np.ndarray, signs: np.ndarray, n_positives: int, balance: float) -> float:
    """The F-score on an SVM's held-out genes, averaged over a cut at each held-out positive.

    Genes that tie with the cut count half. Precision is that of `balance` negatives to a positive.
    """
    # Padded to whole vectors, with a value below every cut.
    positives, negatives = np.full(-(-n_positives // BLOCK) * BLOCK, -FAR), np.empty_like(values)
    n_pos = n_neg = 0
    for k in range(n_positives):
        positives[n_pos] = values[k] if signs[k] == 0 else -FAR
        n_pos += signs[k] == 0
    for k in range(len(values)):
        held = (signs[k] == 0) & (k >= n_positives)
        negatives[k] = values[k] if held else -FAR
        n_neg += held
    positives = positives[: -(-n_pos // BLOCK) * BLOCK]
    total = 0.0
    for cut in positives[:n_pos]:
        recall, fpr = _count_above(positives, cut) / n_pos, _count_above(negatives, cut) / n_neg
        total += 2 * recall / (1 + recall + balance * fpr)
    return total / n_pos


@inlined
def _count_above(values: np.ndarray, cut: np.float32) -> float:
    halves = np.int32(0)
    for k in range(len(values)):
        halves = np.int32(halves + np.int32(values[k] > cut) + np.int32(values[k] >= cut))
    return halves / 2


def select_features(
    profiles: np.ndarray, order: np.ndarray, resamples: Resamples, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Try each feature once, in `order`. Return those that raised the F-score, and the score after each."""
    tried, f_scores = _select(
        np.ascontiguousarray(profiles[resamples.genes].T[order]),
        resamples.signs,
        resamples.n_positives,
        float(settings.sigma),
        float(settings.f_balance),
        settings.tolerance,
        settings.max_features,
        settings.drop_after or settings.resamples,
        settings.patience or len(order),
    )
    return order[tried], f_scores


@compiled
def _select(
    candidates: np.ndarray,
    signs: np.ndarray,
    n_positives: int,
    sigma: float,
    balance: float,
    tolerance: float,
    max_features: int,
    drop_after: int,
    patience: int,
) -> tuple[np.ndarray, np.ndarray]:
    n_svms, n = signs.shape
    distances, kernel, values = aligned_zeros(n, n), aligned_zeros(n, n), aligned_zeros(1, n)[0]
    weights, trial_weights = signs.copy(), signs.copy()
    scores, trial_scores = np.zeros(n_svms), np.zeros(n_svms)
    kept, f_scores = np.empty(max_features, np.int64), np.empty(max_features)
    n_kept = last_kept = 0
    for feature in range(len(candidates)):
        fill_kernel(kernel, distances, candidates[feature], sigma)
        lead = spread = 0.0
        for svm in range(n_svms):
            trial_weights[svm] = weights[svm]
            solve(kernel, signs[svm], trial_weights[svm], values, tolerance)
            trial_scores[svm] = f_score(values, signs[svm], n_positives, balance)
            gain = trial_scores[svm] - scores[svm]
            lead, spread = lead + gain, spread + gain**2
            # Trailing by a standard error, in resamples paired with those of the model so far.
            if svm + 1 >= drop_after and lead <= -np.sqrt(spread):
                break
        if lead > 0:
            add_feature(distances, candidates[feature])
            weights, trial_weights = trial_weights, weights
            scores, trial_scores = trial_scores, scores
            kept[n_kept], f_scores[n_kept] = feature, scores.mean()
            n_kept, last_kept = n_kept + 1, feature
        if n_kept == max_features or feature - last_kept >= patience:
            break
    return kept[:n_kept], f_scores[:n_kept]


def search_sigma(pool: np.ndarray, resamples: Resamples, settings: Settings) -> tuple[Ensemble, float]:
    """The ensemble with the best F-score, and that score. `pool` is features x the pool's genes."""
    ensembles = fit_ensembles(pool, resamples, (settings.sigma, *settings.sigmas), settings.tolerance)
    f_scores = [
        np.mean(
            [
                f_score(values, signs, resamples.n_positives, float(settings.f_balance))
                for values, signs in zip(ensemble.values, resamples.signs, strict=True)
            ]
        )
        for ensemble in ensembles
    ]
    return ensembles[np.argmax(f_scores)], float(max(f_scores))


def fit_ensembles(
    pool: np.ndarray, resamples: Resamples, sigmas: tuple[float, ...], tolerance: float
) -> list[Ensemble]:
    """Fit the resamples' SVMs at each sigma, starting from the weights found at the one before."""
    distances = squared_distances(pool[:-1])
    kernel, weights, ensembles = aligned_zeros(*distances.shape), resamples.signs, []
    for sigma in map(float, sigmas):
        fill_kernel(kernel, distances, pool[-1], sigma)
        weights, values = weights.copy(), aligned_zeros(*weights.shape)
        intercepts = _solve_all(kernel, resamples.signs, weights, values, tolerance)
        ensembles.append(Ensemble(sigma, weights, intercepts, values))
    return ensembles


@compiled
def _solve_all(
    kernel: np.ndarray, signs: np.ndarray, weights: np.ndarray, values: np.ndarray, tolerance: float
) -> np.ndarray:
    return np.array([solve(kernel, signs[s], weights[s], values[s], tolerance) for s in range(len(signs))])
