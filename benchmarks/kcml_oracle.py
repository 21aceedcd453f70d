"""KCML as a plain loop over `sklearn.svm.SVC`: the tests' oracle and the speed benchmark's baseline.

It takes the engine's steps without its shortcuts, and shares only its random draws and its constants.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import ks_2samp, percentileofscore
from sklearn.svm import SVC

from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.gate import reachable_fpr
from kcml_assets.classifiers.kcml.crossfit import Half, draw_halves, short_search
from kcml_assets.classifiers.kcml.model import AMPLE_RECALL
from kcml_assets.classifiers.kcml.resamples import Resamples, draw_folds, draw_resamples
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.classifiers.kcml.terms import term_rng


@dataclass(frozen=True)
class PlainFit:
    sealed_scores: np.ndarray
    threshold: float
    train_recall: float
    scores: np.ndarray
    called: np.ndarray


def plain_choice(problem: Problem, row: int, settings: Settings) -> tuple[list[int], float]:
    """A term's features and sigma."""
    profiles, members = problem.profiles[~problem.sealed], problem.labels[row, ~problem.sealed]
    resamples = draw_resamples(members, settings, term_rng(problem.term_ids[row], problem.seed))
    return plain_search(profiles, members, resamples, settings)


def plain_search(
    profiles: np.ndarray, members: np.ndarray, resamples: Resamples, settings: Settings
) -> tuple[list[int], float]:
    pool = profiles[resamples.genes]
    is_member = members[resamples.genes]

    def judge(features: list[int], sigma: float) -> float:
        genes, scores = pool[:, features], []
        for svm, signs in zip(fit_svms(genes, resamples, sigma, settings), resamples.signs, strict=True):
            held = signs == 0
            scores.append(f_score(svm.decision_function(genes[held]), is_member[held], settings.f_balance))
        return float(np.mean(scores))

    # Rounded, so that equal distances keep the features' order.
    distances = ks_2samp(profiles[members], profiles[~members], method="asymp").statistic.round(7)
    kept: list[int] = []
    best, rejected = 0.0, 0
    for feature in np.argsort(-distances, kind="stable").tolist():
        score = judge([*kept, feature], settings.sigma)
        rejected += 1
        if score > best:
            kept, best, rejected = [*kept, feature], score, 0
        if len(kept) == settings.max_features or rejected == settings.patience:
            break
    scores = [best] + [judge(kept, sigma) for sigma in settings.sigmas]
    return kept, (settings.sigma, *settings.sigmas)[np.argmax(scores)]


def plain_fit(problem: Problem, row: int, settings: Settings, features: list[int], sigma: float) -> PlainFit:
    """The sealed scores, the threshold and the refit, given a term's features and sigma."""
    genes, members, training = problem.profiles[:, features], problem.labels[row], ~problem.sealed
    rng = term_rng(problem.term_ids[row], problem.seed)
    resamples = draw_resamples(members[training], settings, rng)
    pool = np.flatnonzero(training)[resamples.genes]
    svms = fit_svms(genes[pool], resamples, sigma, settings)
    values = np.array([svm.decision_function(genes) for svm in svms])
    scores = values.mean(axis=0)
    zero = values[:, pool[resamples.n_positives :]].mean(axis=1, keepdims=True)
    scores[pool] = (values[:, pool] - zero + zero.mean()).mean(axis=0, where=resamples.signs == 0)

    positives, negatives = scores[training & members], scores[training & ~members]
    cuts = np.unique(negatives)
    recalls = (positives > cuts[:, None]).mean(axis=1)
    fprs = 1 - np.sort(negatives).searchsorted(cuts, "right") / len(negatives)
    f_scores = 2 * recalls / (1 + recalls + settings.f_balance * fprs) * (recalls >= AMPLE_RECALL)
    best = np.argmax(np.where(fprs <= reachable_fpr(training.sum(), problem.sealed.sum()), f_scores, -1))

    folds, voters = draw_folds(members, settings, rng)
    votes = np.empty(voters.shape)
    for index, svm in enumerate(fit_svms(genes[folds.genes], folds, sigma, settings)):
        vote, left_out = np.nonzero(voters == index)
        baseline = svm.decision_function(genes[folds.genes[folds.n_positives :]]).mean()
        votes[vote, left_out] = svm.decision_function(genes[left_out]) - baseline
    means = votes.mean(axis=0)
    scale, choosers = means.copy(), np.union1d(pool, np.flatnonzero(members & training))
    for half in draw_halves(members, choosers, settings, rng):
        means[half.genes], votes[:, half.genes] = plain_cross_fit(problem.profiles, half, scale, settings)
    cut = np.quantile(means[~members], 1 - fprs[best], method="higher")
    called = (votes > cut).mean(axis=0) >= settings.consensus
    return PlainFit(scores[problem.sealed], cuts[best], recalls[best], means - cut, called)


def plain_cross_fit(
    profiles: np.ndarray, half: Half, scale: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The scores and votes of genes that chose the features, from a search without them."""
    resamples = half.resamples
    features, sigma = plain_search(profiles, half.members, resamples, short_search(settings))
    genes = profiles[:, features]
    scored = np.r_[half.genes, half.landmarks, resamples.genes[resamples.n_positives :]]
    svms = fit_svms(genes[resamples.genes], resamples, sigma, settings)
    values = np.array([svm.decision_function(genes[scored]) for svm in svms])
    own, landmarks, negatives = np.split(values, np.cumsum([len(half.genes), len(half.landmarks)]), axis=1)
    zero = negatives.mean(axis=1, keepdims=True)
    among = (landmarks - zero).mean(axis=0)

    def matched(found: np.ndarray) -> np.ndarray:
        shares = percentileofscore(among, found, kind="mean") / 100
        return np.quantile(scale[half.landmarks], shares, method="hazen")

    return matched((own - zero).mean(axis=0)), np.array([matched(vote) for vote in own - zero])


def fit_svms(pool: np.ndarray, resamples: Resamples, sigma: float, settings: Settings) -> list[SVC]:
    return [
        SVC(C=1, gamma=1 / sigma**2, tol=settings.tolerance).fit(pool[signs != 0], signs[signs != 0])
        for signs in resamples.signs
    ]


def f_score(values: np.ndarray, members: np.ndarray, balance: float) -> float:
    """The mean F-score over a cut at each member, where a tie with the cut counts half."""
    called = (np.sign(values - values[members, None]) + 1) / 2
    recall, fpr = called[:, members].mean(axis=1), called[:, ~members].mean(axis=1)
    precision = recall / (recall + balance * fpr)
    return float(np.mean(2 * precision * recall / (precision + recall)))
