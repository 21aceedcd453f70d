"""Votes for the genes whose labels chose a term's features, from short searches that never saw those labels.

Features are picked because they set the pool's members apart, so on those features the members would score high
even if the term were random.
"""

from dataclasses import dataclass, replace

import numpy as np

from kcml_assets.classifiers.kcml.kernel import decide
from kcml_assets.classifiers.kcml.model import baselines
from kcml_assets.classifiers.kcml.ranking import Ranks
from kcml_assets.classifiers.kcml.resamples import Resamples, draw_resamples
from kcml_assets.classifiers.kcml.selection import search
from kcml_assets.classifiers.kcml.settings import Settings

# On the real screens, a longer search ranks these genes little or no better.
PATIENCE = 10
LANDMARKS = 4096


@dataclass(frozen=True)
class Half:
    """Half of the choosers, and the draws of the search that leaves them out."""

    genes: np.ndarray
    members: np.ndarray  # the term's other members, bool
    resamples: Resamples
    # Random genes that both this search and the refit score, which ties one's scale to the other's.
    landmarks: np.ndarray


def short_search(settings: Settings) -> Settings:
    return replace(settings, resamples=max(settings.votes, 2), patience=PATIENCE)


def draw_halves(
    members: np.ndarray, choosers: np.ndarray, settings: Settings, rng: np.random.Generator
) -> list[Half]:
    shuffled = rng.permutation(choosers)
    shuffled = shuffled[np.argsort(members[shuffled], kind="stable")]
    landmarks = rng.choice(len(members), min(LANDMARKS, len(members)), replace=False)
    halves = []
    for genes in (shuffled[::2], shuffled[1::2]):
        seen = np.ones_like(members)
        seen[genes] = False
        resamples = draw_resamples(members & seen, short_search(settings), rng, ~members & seen)
        halves.append(Half(genes, members & seen, resamples, landmarks))
    return halves


def cross_fit(
    profiles: np.ndarray, ranks: Ranks, half: Half, scores: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The half's scores and its votes (votes x genes), on the scale of the refit's `scores`."""
    found = search(profiles, ranks, half.members, half.resamples, short_search(settings))
    ensemble = found.ensemble
    zeros, every = baselines(ensemble, half.resamples), np.arange(len(found.features))

    def values(genes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return decide(profiles[np.ix_(genes, found.features)], every, found.pool, ensemble.sigma, weights)

    (means,) = values(np.r_[half.genes, half.landmarks], ensemble.weights.mean(axis=0, keepdims=True))
    own, landmarks = np.split(means, [len(half.genes)])
    votes = values(half.genes, ensemble.weights) - (zeros - zeros.mean())[:, None]
    matched = same_quantiles(np.vstack([own, votes[: settings.votes]]), landmarks, scores[half.landmarks])
    return matched[0], matched[1:]


def same_quantiles(values: np.ndarray, among: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """What lies as high in `scale` as each value does in `among`, which is as long. Ties count half."""
    among = np.sort(among)
    places = (among.searchsorted(values, "left") + among.searchsorted(values, "right") - 1) / 2
    return np.interp(places, np.arange(len(scale)), np.sort(scale))
