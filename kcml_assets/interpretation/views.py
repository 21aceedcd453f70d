"""Views of one term: its genes under the terms that overlap it most, and its sub-phenotypic space."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata, zscore
from threadpoolctl import threadpool_limits

from kcml_assets.validation.calls import Calls

OVERLAPPING_TERMS = 10
BEST_NEW = 50
# Known genes, new predictions and other genes each add at most this many random points to a t-SNE.
POINTS_A_GROUP = 120


def most_overlapping(overlap: np.ndarray, term: int) -> np.ndarray:
    """The term itself, then the ten whose calls overlap its own most."""
    others = np.argsort(-overlap[term], kind="stable")
    others = others[(others != term) & (overlap[term, others] > 0)]
    return np.concatenate([[term], others[:OVERLAPPING_TERMS]])


def multiscale_view(calls: Calls, terms: np.ndarray, overlap: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """The known genes and best new predictions of `terms[0]`, ranked among all genes under each of `terms`.

    `scores` has a row for each of `terms` and a column for every screened gene.
    """
    term = terms[0]
    genes = np.union1d(np.flatnonzero(calls.known[term]), _best_new(calls, term))
    ranks = rankdata(-scores, method="min", axis=1)
    z = np.nan_to_num(zscore(rankdata(scores, axis=1), axis=1))
    under, gene = np.repeat(np.arange(len(terms)), len(genes)), np.tile(genes, len(terms))
    return pd.DataFrame(
        {
            "term_id": calls.term_ids[term],
            "gene": calls.genes[gene],
            "known": calls.known[term, gene],
            "under_term_id": calls.term_ids[terms[under]],
            "jaccard": overlap[term, terms[under]],
            "screen_rank": ranks[under, gene],
            "rank_z": z[under, gene],
            "called": calls.called[terms[under], gene],
        }
    )


def subphenotypic_space(
    shared: tuple[Calls, int], task: tuple[int, np.ndarray]
) -> tuple[np.ndarray, pd.DataFrame]:
    """The weights and the embedding of one term, from the calls and seed, and the term with its own features."""
    (calls, seed), (term, profiles) = shared, task
    weights = logistic_weights(profiles, calls.called[term])
    return weights, subphenotypic_embedding(calls, term, profiles * weights, seed)


def logistic_weights(profiles: np.ndarray, called: np.ndarray) -> np.ndarray:
    """The weights with which a logistic regression on these features imitates the classifier's calls."""
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(class_weight="balanced", max_iter=1000).fit(profiles, called).coef_[0]


def subphenotypic_embedding(calls: Calls, term: int, weighted: np.ndarray, seed: int) -> pd.DataFrame:
    """t-SNE of the term's genes, and of random others for contrast. `weighted` is features times their weights."""
    from sklearn.manifold import TSNE

    random = np.random.default_rng(seed)
    groups = calls.known[term], calls.new[term], ~calls.known[term] & ~calls.called[term]
    sampled = [random.permutation(np.flatnonzero(group))[:POINTS_A_GROUP] for group in groups]
    genes = np.unique(np.concatenate([*sampled, _best_new(calls, term)]))
    # A second axis lets a one-feature classifier through; a little noise parts the genes that tie.
    points = np.pad(weighted[genes], ((0, 0), (0, 1)))
    points = points + random.normal(scale=1e-3 * points.std() or 1, size=points.shape)
    perplexity = min(30, (len(genes) - 1) / 3)
    # OpenMP's limit is each thread's own, so the pool's does not reach here.
    with threadpool_limits(1, "openmp"):
        x, y = TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(points).T
    flags = {"known": calls.known[term, genes], "called": calls.called[term, genes]}
    return pd.DataFrame(
        {"term_id": calls.term_ids[term], "gene": calls.genes[genes], **flags, "x": x, "y": y}
    )


def _best_new(calls: Calls, term: int) -> np.ndarray:
    ranked = calls.ranked(term)
    return ranked[~calls.known[term, ranked]][:BEST_NEW]
