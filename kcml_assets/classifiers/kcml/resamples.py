"""Every random draw: which genes each of a term's SVMs trains on, and which it leaves out."""

from dataclasses import dataclass

import numpy as np

from kcml_assets.classifiers.kcml.settings import Settings

# A kernel is quadratic in the pool, so a huge gene set is represented by a sample.
MAX_POSITIVES = 1000
MIN_NEGATIVES = 256
# Pools are topped up with negatives to a multiple of this, which fills the CPU's vector loops.
BLOCK = 64


@dataclass(frozen=True)
class Resamples:
    """Balanced training sets from one pool of genes, so that one kernel matrix serves them all."""

    genes: np.ndarray  # the pool: positives first
    n_positives: int
    signs: np.ndarray  # SVMs x pool, float32: 1 or -1 for a gene that trains the SVM, else 0


def draw_resamples(
    members: np.ndarray, settings: Settings, rng: np.random.Generator, others: np.ndarray | None = None
) -> Resamples:
    """Resamples that each hold out some positives and some negatives. `others` narrows the negatives."""
    genes, n_positives = _draw_pool(members, ~members if others is None else others, settings.pool_ratio, rng)
    sizes = n_positives, len(genes) - n_positives
    size = min(int(np.clip(round(n * (1 - settings.held_out)), 1, n - 1)) for n in sizes)
    sides = [_deal(n, size, settings.resamples, rng) for n in sizes]
    return Resamples(genes, n_positives, np.hstack([sides[0], -sides[1]]).astype(np.float32))


def draw_folds(
    members: np.ndarray, settings: Settings, rng: np.random.Generator
) -> tuple[Resamples, np.ndarray]:
    """Repeated stratified k-fold, and for each gene the SVMs that leave it out (votes x genes)."""
    genes, n_positives = _draw_pool(members, ~members, settings.pool_ratio, rng)
    k, votes = settings.folds, settings.votes
    # No SVM trains on a gene outside the pool. Those share one fold, so equal profiles get equal scores.
    folds = np.zeros((votes, len(members)), np.int64)
    sides = []
    for side in np.split(genes, [n_positives]):
        folds[:, side] = rng.permuted(np.tile(np.arange(len(side)) % k, (votes, 1)), axis=1)
        sides.append((folds[:, None, side] != np.arange(k)[:, None]).reshape(votes * k, len(side)))
    size = np.minimum(*(side.sum(axis=1, keepdims=True) for side in sides))
    positives, negatives = (_sample(side, size, rng) for side in sides)
    signs = np.hstack([positives, -negatives]).astype(np.float32)
    return Resamples(genes, n_positives, signs), folds + k * np.arange(votes)[:, None]


def _draw_pool(
    members: np.ndarray, others: np.ndarray, ratio: float, rng: np.random.Generator
) -> tuple[np.ndarray, int]:
    positives, others = rng.permutation(np.flatnonzero(members))[:MAX_POSITIVES], np.flatnonzero(others)
    wanted = max(round(ratio * len(positives)), MIN_NEGATIVES)
    wanted += -(len(positives) + wanted) % BLOCK
    return np.r_[positives, rng.choice(others, min(wanted, len(others)), replace=False)], len(positives)


def _deal(n: int, size: int, hands: int, rng: np.random.Generator) -> np.ndarray:
    """Choose `size` of `n` genes for each hand, the least used first, so that all are held out as often."""
    chosen, used = np.zeros((hands, n), np.int8), rng.random((hands, n))
    count = np.zeros(n)
    for hand in range(hands):
        chosen[hand, np.argsort(count + used[hand])[:size]] = 1
        count += chosen[hand]
    return chosen


def _sample(allowed: np.ndarray, size: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In each row, choose `size` of the allowed genes."""
    lots = rng.random(allowed.shape) + ~allowed
    return (lots <= np.take_along_axis(np.sort(lots), size - 1, axis=1)).astype(np.int8)
