"""Expected precision: the chance that a gene at a given height in a term's ranking belongs to the term.

A term has a few dozen sealed members, too few for a free curve. So each term gets a posterior over a grid of
falling curves, under a prior on their shapes that is learnt from all terms (empirical Bayes). That shrinks a
lucky term towards its peers, which is also what corrects for reporting only the terms that passed the gate.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from scipy.special import expit, log_expit, ndtri

CONFIDENCE = 0.95

# A gene's height is the share of genes that score above it. Bins are finest at the top.
EDGES = np.r_[0, np.geomspace(2e-4, 0.4, 22), 0.55, 0.7, 0.85, 1]
HEIGHTS = (EDGES[:-1] + EDGES[1:]) / 2

# Log odds = level + slope * normal score + a step up for the genes above a knee.
LEVELS = np.arange(-13, 3, 0.1)
SLOPES = (0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.1, 1.5, 2, 3)
STEPS = (0.7, 1.4, 2.2, 3.2, 4.5, 6.5)
KNEES = (0.0007, 0.002, 0.006, 0.018, 0.05, 0.15)
# The flat prior weighs as much as this many terms, so that a study of one term still has one.
PRIOR_TERMS = 10
DRAWS = 1000


@dataclass(frozen=True)
class PrecisionCurves:
    """Terms x (estimate, low, high) x `HEIGHTS`."""

    curves: np.ndarray

    def expected_precision(self, term: int, scores: np.ndarray) -> np.ndarray:
        """Rows of estimate, low and high, for all screened genes' scores on any scale."""
        height = np.log(heights(scores))
        return np.array([np.interp(height, np.log(HEIGHTS), curve) for curve in self.curves[term]])


def heights(scores: np.ndarray) -> np.ndarray:
    """The share of genes above each one, counting half of those that tie with it."""
    _, place, counts = np.unique(-scores, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[place] / len(scores)


def fit_precision(sealed_scores: np.ndarray, sealed_labels: np.ndarray) -> PrecisionCurves:
    """Both are terms x sealed genes. Pass every trained term, classifiable or not."""
    log_odds = _curves()
    flat = log_odds.reshape(-1, len(HEIGHTS))
    log_chances = np.hstack([log_expit(flat), log_expit(-flat)])
    counts = np.array([_count(*term) for term in zip(sealed_scores, sealed_labels, strict=True)], np.float32)

    def likelihoods(terms: np.ndarray) -> np.ndarray:
        """Terms x shapes x levels, each term's on a scale of its own."""
        logs = terms @ log_chances.T
        logs -= logs.max(axis=1, keepdims=True)
        return np.exp(logs.clip(min=-50)).reshape(len(terms), *log_odds.shape[:2])

    batches = np.array_split(counts, -(-len(counts) // 32))
    prior = _shape_prior(np.vstack([likelihoods(batch).sum(axis=2) for batch in batches]))
    tail = int(DRAWS * (1 - CONFIDENCE) / 2)
    curves = []
    for likelihood in (term for batch in batches for term in likelihoods(batch)):
        posterior = np.cumsum(likelihood * prior[:, None])
        evenly = posterior.searchsorted((np.arange(DRAWS) + 0.5) / DRAWS * posterior[-1])
        draws = np.sort(expit(flat[evenly].T.astype(float)))
        mean = draws.mean(axis=1)
        curves.append([mean, np.minimum(draws[:, tail], mean), np.maximum(draws[:, -1 - tail], mean)])
    return PrecisionCurves(np.array(curves))


@cache
def _curves() -> np.ndarray:
    """Log odds: shapes x levels x heights."""
    steps = [0 * HEIGHTS, *(step / (1 + (HEIGHTS / knee) ** 1.5) for step, knee in product(STEPS, KNEES))]
    shapes = np.array([step - slope * ndtri(HEIGHTS) for slope, step in product(SLOPES, steps)])
    return (shapes[:, None, :] + LEVELS[:, None]).astype(np.float32)


def _count(scores: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Members in each bin of height, and then the other genes."""
    bins = EDGES.searchsorted(heights(scores)) - 1
    return np.bincount(bins + len(HEIGHTS) * ~members, minlength=2 * len(HEIGHTS))


def _shape_prior(likelihoods: np.ndarray) -> np.ndarray:
    """How common each shape is among the terms, by expectation-maximisation."""
    shapes = likelihoods.shape[1]
    prior = np.full(shapes, 1 / shapes)
    for _ in range(50):
        prior = prior * ((1 / (likelihoods @ prior)) @ likelihoods) + PRIOR_TERMS / shapes
        prior /= prior.sum()
    return prior
