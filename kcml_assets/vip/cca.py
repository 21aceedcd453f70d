"""Canonical correlation between two assays' profiles of the same alleles, regularised and scored on held-out ones.

With more features than alleles, plain CCA correlates any two tables perfectly. Here each assay is cut to its
leading principal components and shrunk, and every reported number comes from alleles that the fit never saw.
"""

import numpy as np
import pandas as pd

from kcml_assets.stats.components import leading_scores

FEWEST_ALLELES = 15
COMPONENTS = 2
FOLDS = 5
MOST_AXES = 30
PERMUTATIONS = 999
GENES_OF_A_SIZE = 4


def held_out_cca(
    first: np.ndarray, second: np.ndarray, genes: np.ndarray, seed: int
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Each component's correlations and p-value, and both assays' held-out scores, alleles x components.

    A gene's alleles are near copies of each other, so genes are held out whole where there are enough of them.
    The p-value refits everything with the second assay's profiles dealt to other alleles.
    """
    random = np.random.default_rng(seed)
    gene = np.unique(genes, return_inverse=True)[1]
    by_gene = gene.max() + 1 >= 2 * FOLDS and np.bincount(gene).max() <= len(gene) / 2
    unit = gene if by_gene else np.arange(len(gene))
    fold = random.permutation(unit.max() + 1)[unit] % FOLDS
    # Principal components use no pairing of the assays, so they cannot leak it.
    x, y = (_shrunk_components(profiles, seed) for profiles in (first, second))
    x_scores, y_scores, fitted = _cross_validate(x, y, fold)
    observed = _correlations(x_scores, y_scores)
    as_large = np.ones(len(observed))
    for _ in range(PERMUTATIONS):
        as_large += _correlations(*_cross_validate(x, y[_deal(unit, random)], fold)[:2]) >= observed
    components = pd.DataFrame(
        {
            "component": np.arange(len(observed)) + 1,
            "n_alleles": len(unit),
            "held_out_correlation": observed,
            "fitted_correlation": fitted,
            "p_value": as_large / (PERMUTATIONS + 1),
        }
    )
    return components, x_scores, y_scores


def _deal(unit: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each allele, one of another gene of about its gene's size.

    The null must keep what both assays have by design: alleles that come in large and small families.
    """
    sizes = np.bincount(unit)
    by_size = np.lexsort((random.random(len(sizes)), -sizes))
    partner = np.empty_like(by_size)
    for alike in np.array_split(by_size, len(sizes) // GENES_OF_A_SIZE):
        partner[alike] = random.permutation(alike)
    order, starts = np.argsort(unit, kind="stable"), np.cumsum(sizes) - sizes
    place = np.argsort(order) - starts[unit]
    return order[starts[partner[unit]] + place % sizes[partner[unit]]]


def _shrunk_components(profiles: np.ndarray, seed: int) -> np.ndarray:
    """Whitened with a ridge of their mean variance, so that CCA is the SVD of their cross-product."""
    scores = leading_scores(profiles, min(MOST_AXES, len(profiles) // 3), seed).astype(np.float64)
    variances = scores.var(axis=0)
    return scores / np.sqrt(variances + variances.mean() + 1e-30)


def _cross_validate(
    x: np.ndarray, y: np.ndarray, fold: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Held-out scores of both assays, and the correlations of a fit to all alleles."""
    all_x, all_y = _weights(x, y)
    x_scores, y_scores = np.empty((2, len(x), all_x.shape[1]))
    for number in np.unique(fold):
        test = fold == number
        x_weights, y_weights = _weights(x[~test], y[~test])
        # A component's sign is arbitrary, and one sign for both assays leaves their product as it is.
        signs = np.where((x_weights * all_x).sum(axis=0) < 0, -1, 1)
        x_scores[test], y_scores[test] = x[test] @ x_weights * signs, y[test] @ y_weights * signs
    return x_scores, y_scores, _correlations(x @ all_x, y @ all_y)


def _weights(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    left, _, right = np.linalg.svd((x - x.mean(axis=0)).T @ y, full_matrices=False)
    return left[:, :COMPONENTS], right[:COMPONENTS].T


def _correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    return (x * y).sum(axis=0) / np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0) + 1e-300)
