import numpy as np
import pandas as pd
import pytest

from kcml_assets.validation.calls import Calls
from kcml_assets.validation.network import first_neighbours, neighbour_enrichment, precision_and_recall

GENES = np.array([f"G{n:04}" for n in range(1500)])


def pairs(sets):
    return pd.DataFrame(
        [(term, gene) for term, genes in sets.items() for gene in genes], columns=["term_id", "gene"]
    )


def analyse(edges, known, predicted, genes=GENES):
    predictions = pairs(predicted).assign(score=lambda rows: -np.arange(len(rows)))
    calls = Calls.of(predictions, pairs(known), genes)
    return calls, first_neighbours(calls, pd.DataFrame(edges, columns=["gene_a", "gene_b"]), pairs(known))


@pytest.fixture(scope="module")
def hubs():
    """A random network with a heavy tail of degrees, and terms that have nothing to do with it."""
    random = np.random.default_rng(0)
    weights = random.pareto(1.5, len(GENES)) + 0.2
    edges = random.choice(GENES, (6000, 2), p=weights / weights.sum())
    known = {f"T{n:02}": random.choice(GENES, 60, replace=False) for n in range(60)}
    return edges, known, weights / weights.sum()


def test_hubs_pass_the_plain_test_only(hubs):
    edges, known, weights = hubs
    random = np.random.default_rng(1)
    predicted = {term: random.choice(GENES, 150, replace=False, p=weights) for term in known}
    result = neighbour_enrichment(*analyse(edges, known, predicted))
    assert (result["hypergeometric_p"] < 0.05).mean() > 0.9
    assert (result["p_value"] < 0.05).mean() < 0.1
    assert not (result["q_value"] < 0.05).any()


def test_true_neighbours_pass_far_below_any_permutation_floor(hubs):
    edges, known, _ = hubs
    predicted = {term: np.unique(edges[np.isin(edges[:, 0], genes), 1]) for term, genes in known.items()}
    assert neighbour_enrichment(*analyse(edges, known, predicted))["q_value"].max() < 1e-6


def test_counts_by_hand():
    # U is annotated but unscreened. B's edge is given twice, and E's only partner is itself.
    edges = [("A", "B"), ("B", "A"), ("U", "C"), ("D", "F"), ("E", "E")]
    calls, neighbours = analyse(edges, {"T": "AU"}, {"T": "ABD"}, list("ABCDEF"))
    assert neighbours.degree.tolist() == [1, 1, 1, 1, 0, 1]
    row = neighbour_enrichment(calls, neighbours).iloc[0]
    assert (row["n_new"], row["n_neighbours"], row["n_expected"]) == (2, 1, 1)
    assert (row["p_value"], row["hypergeometric_p"]) == pytest.approx((5 / 6, 7 / 10))
    rates = precision_and_recall(calls, neighbours).iloc[0]
    assert rates["precision":].tolist() == pytest.approx([1 / 3, 1, 2 / 3, 2 / 3, 1 / 2])
