"""One term's classifier, learnt from training genes alone: features, sigma, SVMs and threshold."""

from dataclasses import dataclass

import numpy as np

from kcml_assets.classifiers.kcml.kernel import decide
from kcml_assets.classifiers.kcml.ranking import Ranks
from kcml_assets.classifiers.kcml.resamples import Resamples, draw_resamples
from kcml_assets.classifiers.kcml.selection import Ensemble, search
from kcml_assets.classifiers.kcml.settings import Settings

# Well above the gate's 40%, since recall on the genes that chose the features is optimistic.
AMPLE_RECALL = 0.6


@dataclass(frozen=True)
class MeanSVM:
    """The mean of SVMs that share a kernel, which is itself one weight for each support gene."""

    features: np.ndarray
    sigma: float
    genes: np.ndarray
    support: np.ndarray  # features x support genes
    weights: np.ndarray
    intercept: float

    def score(self, profiles: np.ndarray) -> np.ndarray:
        (values,) = decide(profiles, self.features, self.support, self.sigma, self.weights[None])
        return values + np.float32(self.intercept)


@dataclass(frozen=True)
class TermModel:
    svm: MeanSVM
    # For each selected feature: its KS distance, and the F-score once it was added.
    ks_statistics: np.ndarray
    f_scores: np.ndarray
    # The F-score at the chosen sigma.
    f_score: float
    threshold: float
    # At the threshold, out of resample: the share of members, and of the other genes, that is called.
    recall: float
    fpr: float


def fit_model(
    profiles: np.ndarray,
    ranks: Ranks,
    members: np.ndarray,
    max_fpr: float,
    settings: Settings,
    rng: np.random.Generator,
) -> TermModel:
    resamples = draw_resamples(members, settings, rng)
    found = search(profiles, ranks, members, resamples, settings)
    features, pool, ensemble = found.features, found.pool, found.ensemble
    weights = ensemble.weights.mean(axis=0, dtype=np.float64).astype(np.float32)
    svm = MeanSVM(features, ensemble.sigma, resamples.genes, pool, weights, float(ensemble.intercepts.mean()))
    scores = svm.score(profiles)
    scores[resamples.genes] = out_of_resample(ensemble, resamples, scores[resamples.genes])
    threshold = set_threshold(scores, members, max_fpr, settings.f_balance)
    called = scores > threshold
    recall, fpr = called[members].mean(), called[~members].mean()
    return TermModel(svm, found.ks_statistics, found.f_scores, ensemble.f_score, threshold, recall, fpr)


def baselines(ensemble: Ensemble, resamples: Resamples) -> np.ndarray:
    """Each SVM's mean value over the pool's negatives: a steadier zero than its intercept."""
    return ensemble.values[:, resamples.n_positives :].mean(axis=1)


def out_of_resample(ensemble: Ensemble, resamples: Resamples, scores: np.ndarray) -> np.ndarray:
    """Each pool gene's mean score under the SVMs that left it out, on the scale of the mean SVM."""
    zero = baselines(ensemble, resamples)
    aligned = ensemble.values - zero[:, None] + zero.mean() + ensemble.intercepts.mean()
    held = resamples.signs == 0
    return np.where(held.any(axis=0), (aligned * held).sum(axis=0) / np.maximum(held.sum(axis=0), 1), scores)


def set_threshold(scores: np.ndarray, members: np.ndarray, max_fpr: float, balance: float) -> float:
    """The lowest cut within `max_fpr`, unless a higher one keeps ample recall at a better F-score."""
    positives, negatives = np.sort(scores[members]), np.sort(scores[~members])
    cuts = negatives[len(negatives) - 1 - int(max_fpr * len(negatives)) :]
    recall, fpr = (1 - side.searchsorted(cuts, "right") / len(side) for side in (positives, negatives))
    f_scores = np.where(recall >= AMPLE_RECALL, 2 * recall / (1 + recall + balance * fpr), 0)
    return float(cuts[np.argmax(f_scores)])
