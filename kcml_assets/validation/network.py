"""Network validation ("Interaction enrichment"): do a term's new predictions interact with its known genes?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from kcml_assets.stats.hypergeometric import fisher_right_tail, stratified_right_tail
from kcml_assets.stats.incidence import incidence
from kcml_assets.validation.calls import Calls, overlaps

LIST_LENGTHS = (10, 30, 100, 300, 1000)


@dataclass(frozen=True)
class Neighbours:
    # For each screened gene, its number of partners in the whole network.
    degree: np.ndarray
    # Terms x screened genes: not annotated to the term, but a partner of a gene that is.
    of_known: np.ndarray


def first_neighbours(calls: Calls, edges: pd.DataFrame, term_genes: pd.DataFrame) -> Neighbours:
    """`edges` has `gene_a` and `gene_b`, in either direction. Annotated genes count even if unscreened."""
    edges = edges[edges["gene_a"] != edges["gene_b"]]
    one, other = pd.concat([edges["gene_a"], edges["gene_b"]]), pd.concat([edges["gene_b"], edges["gene_a"]])
    nodes = pd.Index(one.unique())
    partners = incidence(one, other, calls.genes, nodes)
    annotated = incidence(term_genes["term_id"], term_genes["gene"], calls.term_ids, nodes)
    return Neighbours(partners.sum(axis=1), (overlaps(annotated, partners) > 0) & ~calls.known)


def neighbour_enrichment(calls: Calls, neighbours: Neighbours) -> pd.DataFrame:
    """A row a term. `p_value` swaps each new prediction for an unannotated gene of the very same degree.

    A hub neighbours every term, so the paper's test, `hypergeometric_p`, passes any list of hubs.
    """
    new, candidates, near = calls.new, ~calls.known, neighbours.of_known
    degrees, stratum = np.unique(neighbours.degree, return_inverse=True)
    n_new, n_neighbours = new.sum(axis=1), (new & near).sum(axis=1)
    p, expected = np.ones(len(new)), np.zeros(len(new))
    for term in range(len(new)):
        drawn, hits, total = (
            np.bincount(stratum[m[term]], minlength=len(degrees)) for m in (new, near, candidates)
        )
        expected[term] = (drawn * hits / total.clip(1)).sum()
        p[term] = stratified_right_tail(n_neighbours[term], drawn, hits, total)
    return pd.DataFrame(
        {
            "term_id": calls.term_ids,
            "n_new": n_new,
            "n_neighbours": n_neighbours,
            "n_expected": expected,
            "hypergeometric_p": fisher_right_tail(
                n_neighbours, n_new, near.sum(axis=1), candidates.sum(axis=1)
            ),
            "p_value": p,
            "q_value": false_discovery_control(p),
        }
    )


def precision_and_recall(calls: Calls, neighbours: Neighbours) -> pd.DataFrame:
    """For each term's best 10, 30, 100... calls and for all of them, with and without neighbours as hits."""
    rows = []
    for term, term_id in enumerate(calls.term_ids):
        ranked = calls.ranked(term)
        known, either = calls.known[term], calls.known[term] | neighbours.of_known[term]
        n_known, n_either = max(known.sum(), 1), max(either.sum(), 1)
        for top in [*(length for length in LIST_LENGTHS if length < len(ranked)), len(ranked)]:
            hits, wide = known[ranked[:top]].sum(), either[ranked[:top]].sum()
            rates = hits / top, hits / n_known, wide / top, wide / n_either, n_either / len(either)
            rows.append((term_id, top, top == len(ranked), *rates))
    rates_named = ["precision", "recall", "neighbour_precision", "neighbour_recall", "chance_precision"]
    return pd.DataFrame(rows, columns=["term_id", "n_top", "all_calls", *rates_named])
