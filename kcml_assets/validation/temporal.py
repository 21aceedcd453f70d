"""Temporal validation: do earlier scores and predictions anticipate later annotations? (KCML, Figure 2E-G)"""

from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, hypergeom

from kcml_assets.stats.ranking import grade_subsets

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
    counts = np.broadcast_to(seen.annotation_counts, seen.scores.shape)
    # All genes, and then each stratum alone.
    subsets = np.column_stack([np.ones(strata.max() + 1), np.eye(strata.max() + 1)])
    ours, by_count = (
        grade_subsets(scores, seen.new, strata, subsets, seen.candidate) for scores in (seen.scores, counts)
    )
    compared = pd.DataFrame(ours.pairs[:, 1:]).sum(axis=1, min_count=1)
    predicted = seen.predicted & seen.candidate
    sizes = {
        "n_candidates": seen.candidate,
        "n_new": seen.new,
        "n_predicted": predicted,
        "n_recovered": predicted & seen.new,
    }
    terms = pd.DataFrame({name: np.count_nonzero(mask, axis=1) for name, mask in sizes.items()}).assign(
        auroc=ours.auroc[:, 0],
        ap=ours.ap[:, 0],
        stratified_auroc=ours.wins[:, 1:].sum(axis=1) / compared,
        annotation_count_auroc=by_count.auroc[:, 0],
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
        auroc=pd.DataFrame(ours.auroc[:, 1:]).mean(),
        annotation_count_auroc=pd.DataFrame(by_count.auroc[:, 1:]).mean(),
    )


def pooled_test(seen: Hindsight, seed: int, permutations: int = PERMUTATIONS) -> dict[str, float]:
    """Compare the new annotations recovered with those when whole genes swap their predictions.

    One annotation reaches many ancestors, so terms are not independent and a pooled Fisher test overstates.
    Genes swap only within a stratum of annotation count, so that favouring well-studied genes earns nothing.
    """
    terms, genes = np.nonzero(seen.new & (seen.predicted & seen.candidate).any(axis=1, keepdims=True))
    recovered = int(seen.predicted[terms, genes].sum())
    null = _shuffled(seen, terms, genes, permutations, np.random.default_rng(seed))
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


def _shuffled(
    seen: Hindsight, terms: np.ndarray, genes: np.ndarray, permutations: int, random: np.random.Generator
) -> np.ndarray:
    """For each shuffle of the genes within strata, how many of the pairs (`terms`, `genes`) are predicted."""
    strata = count_strata(seen.annotation_counts)
    needed = np.isin(np.arange(len(strata)), genes)
    # With the genes that need a stand-in at the front of their strata, a shuffle can stop after them.
    order = np.lexsort((~needed, strata))
    places = np.flatnonzero(needed[order])
    ends = np.bincount(strata).cumsum()[strata[order[places]]]
    # A stand-in that was already annotated to the term could not have been a new prediction.
    states = np.ascontiguousarray(seen.candidate * (np.uint8(1) + seen.predicted))
    return _recovered(states, terms.copy(), order.argsort()[genes], order, places, ends, permutations, random)


@numba.njit(nogil=True, cache=True)
def _recovered(
    states: np.ndarray,
    terms: np.ndarray,
    genes: np.ndarray,
    stand_ins: np.ndarray,
    places: np.ndarray,
    ends: np.ndarray,
    permutations: int,
    random: np.random.Generator,
) -> np.ndarray:
    """`states` is 1 for a candidate and 2 for a predicted one. `genes` are places in `stand_ins`."""
    null = np.empty(permutations)
    for draw in range(permutations):
        for at, place in enumerate(places):
            other = place + int(random.random() * (ends[at] - place))
            stand_ins[place], stand_ins[other] = stand_ins[other], stand_ins[place]
        hits = usable = 0
        for pair in range(len(terms)):
            state = states[terms[pair], stand_ins[genes[pair]]]
            hits, usable = hits + (state == 2), usable + (state > 0)
        null[draw] = hits * len(terms) / max(usable, 1)
    return null
