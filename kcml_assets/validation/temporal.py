"""Temporal validation: do earlier scores and predictions anticipate later annotations? (KCML, Figure 2E-G)"""

from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

STRATA = 10
PERMUTATIONS = 999


@dataclass(frozen=True)
class Hindsight:
    """Scores and predictions beside what happened since. All but the last are terms x genes."""

    scores: np.ndarray
    predicted: np.ndarray
    candidate: np.ndarray  # not annotated at training
    new: np.ndarray  # a candidate that has been annotated since
    annotation_counts: np.ndarray  # each gene's, at training


def count_strata(annotation_counts: np.ndarray) -> np.ndarray:
    """Each gene's decile of annotation count, numbered from 0. Equal counts share one."""
    edges = np.quantile(annotation_counts, np.arange(1, STRATA) / STRATA)
    return np.unique(np.searchsorted(edges, annotation_counts), return_inverse=True)[1]


def by_term(seen: Hindsight) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each term, and a row for each stratum of annotation count."""
    strata = count_strata(seen.annotation_counts)
    counts = np.broadcast_to(seen.annotation_counts.astype(np.float32), seen.scores.shape)
    auroc, ap, wins, pairs = _rank_new_genes(seen.scores, seen.candidate, seen.new, strata)
    count_auroc, _, count_wins, _ = _rank_new_genes(counts, seen.candidate, seen.new, strata)
    predicted = seen.predicted & seen.candidate
    sizes = {
        "n_candidates": seen.candidate,
        "n_new": seen.new,
        "n_predicted": predicted,
        "n_recovered": predicted & seen.new,
    }
    terms = pd.DataFrame({name: np.count_nonzero(mask, axis=1) for name, mask in sizes.items()}).assign(
        auroc=auroc,
        ap=ap,
        stratified_auroc=pd.Series(wins.sum(axis=1)) / pairs.sum(axis=1),
        annotation_count_auroc=count_auroc,
        p_value=1.0,
        q_value=1.0,
    )
    tested = terms.query("n_predicted > 0 and n_new > 0")
    if len(tested):
        p = hypergeom.sf(tested.n_recovered - 1, tested.n_candidates, tested.n_new, tested.n_predicted).clip(
            0, 1
        )
        terms.loc[tested.index, ["p_value", "q_value"]] = np.column_stack([p, false_discovery_control(p)])

    genes = pd.DataFrame({"count": seen.annotation_counts, "new": seen.new.sum(axis=0)}).groupby(strata)
    by_stratum = genes.agg(
        min_annotations=("count", "min"),
        max_annotations=("count", "max"),
        n_genes=("count", "size"),
        n_new=("new", "sum"),
    )
    return terms, by_stratum.assign(
        auroc=(pd.DataFrame(wins) / pairs).mean(),
        annotation_count_auroc=(pd.DataFrame(count_wins) / pairs).mean(),
    )


def pooled_test(seen: Hindsight, seed: int, permutations: int = PERMUTATIONS) -> dict[str, float]:
    """Compare the new annotations recovered with those when whole genes swap their predictions.

    One annotation reaches many ancestors, so terms are not independent and a pooled Fisher test overstates.
    Genes swap only within a stratum of annotation count, so that favouring well-studied genes earns nothing.
    """
    terms, genes = np.nonzero(seen.new & (seen.predicted & seen.candidate).any(axis=1, keepdims=True))
    recovered = int(seen.predicted[terms, genes].sum())
    strata = count_strata(seen.annotation_counts)
    in_order = np.argsort(strata, kind="stable")
    random = np.random.default_rng(seed)
    null = np.zeros(permutations)
    stand_in = np.empty_like(in_order)
    for draw in range(permutations if len(terms) else 0):
        stand_in[in_order] = np.argsort(strata + random.random(len(strata)))
        # A stand-in that was already annotated to the term could not have been a new prediction.
        cells = terms * len(strata) + stand_in[genes]
        cells = cells[seen.candidate.ravel()[cells]]
        null[draw] = seen.predicted.ravel()[cells].sum() * len(terms) / max(len(cells), 1)
    return {
        "n_new": len(terms),
        "n_recovered": recovered,
        "n_expected": null.mean(),
        "enrichment": recovered / null.mean() if null.any() else np.nan,
        "p_value": (1 + (null >= recovered).sum()) / (1 + permutations),
    }


def summarise(terms: pd.DataFrame) -> dict[str, float]:
    """Means over the rows of `by_term`, once `test_auroc` and `classifiable` are joined to them."""
    graded = terms.dropna(subset="auroc")
    return {
        "n_terms": len(graded),
        "mean_auroc": graded["auroc"].mean(),
        "mean_auroc_classifiable": graded["auroc"][graded["classifiable"]].mean(),
        "mean_stratified_auroc": graded["stratified_auroc"].mean(),
        "mean_annotation_count_auroc": graded["annotation_count_auroc"].mean(),
        "heldout_correlation": graded[["auroc", "test_auroc"]]
        .corr("spearman", min_periods=3)
        .clip(-1, 1)
        .iloc[0, 1],
    }


def _rank_new_genes(
    scores: np.ndarray, candidate: np.ndarray, new: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each term's AUROC and average precision; then, terms x strata, the pairs won and the pairs compared."""
    order = np.argsort(strata, kind="stable")
    bounds = np.searchsorted(strata[order], np.arange(strata.max() + 2))
    auroc, ap = np.full((2, len(scores)), np.nan)
    wins, pairs = np.zeros((2, len(scores), len(bounds) - 1))
    for term in np.flatnonzero(new.any(axis=1) & (candidate > new).any(axis=1)):
        others = (candidate[term] & ~new[term])[order]
        found, own = scores[term, new[term]].astype(np.float32), strata[new[term]]
        above, tied = _count_rivals(
            np.where(others, scores[term, order], np.nan).astype(np.float32), bounds, found
        )
        n_others = np.add.reduceat(others, bounds[:-1], dtype=np.int64)
        beaten = n_others - above - tied / 2
        auroc[term] = beaten.sum() / (len(found) * n_others.sum())
        hits = len(found) - np.sort(found).searchsorted(found)
        ap[term] = np.mean(hits / (hits + (above + tied).sum(axis=1)))
        wins[term] = np.bincount(own, beaten[np.arange(len(own)), own], len(n_others))
        pairs[term] = np.bincount(own, minlength=len(n_others)) * n_others
    return auroc, ap, wins, pairs


@numba.njit(nogil=True, cache=True)
def _count_rivals(others: np.ndarray, bounds: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Found genes x strata: the other genes that score higher, and the same. With few found, this beats a sort."""
    above, tied = np.zeros((2, len(found), len(bounds) - 1), np.int64)
    for gene, score in enumerate(found):
        for stratum in range(len(bounds) - 1):
            rivals = others[bounds[stratum] : bounds[stratum + 1]]
            higher = same = 0
            for at in range(len(rivals)):
                higher += rivals[at] > score
                same += rivals[at] == score
            above[gene, stratum], tied[gene, stratum] = higher, same
    return above, tied
