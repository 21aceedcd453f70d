from xml.etree.ElementTree import fromstring

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import silhouette_score

from benchmarks.biology import calls_of
from kcml_assets.interpretation.features import (
    classifier_features,
    cluster_terms,
    describe_features,
    feature_counts,
    phenotypes,
)
from kcml_assets.interpretation.term_network import graphml, jaccard, shared_calls, term_links
from kcml_assets.interpretation.views import (
    logistic_weights,
    most_overlapping,
    multiscale_view,
    subphenotypic_embedding,
)

GENES = pd.Index([f"G{n:03}" for n in range(200)])
FEATURES = pd.Index(["Cells_AreaShape_Area__mean", "dapi__ks", "dapi__iqr", "viability"])
PROFILES = np.random.default_rng(0).normal(size=(200, 4))
# Two terms with large cells, two with little DAPI.
CALLS = calls_of(
    np.array([PROFILES[:, 0] > 1, PROFILES[:, 0] > 0.8, PROFILES[:, 1] < -1, PROFILES[:, 1] < -0.8]), GENES
)


def test_a_phenotype_is_a_difference_of_means_over_measured_genes():
    profiles = PROFILES.copy()
    profiles[::3, 2] = np.nan
    expected = [
        np.nanmean(profiles[row], axis=0) - np.nanmean(profiles[~row], axis=0) for row in CALLS.called
    ]
    np.testing.assert_allclose(phenotypes(CALLS.called, profiles), expected, atol=1e-4)


def test_features_have_a_direction_and_are_counted_by_kind():
    effects = phenotypes(CALLS.called, PROFILES)
    selected = pd.DataFrame({"term_id": CALLS.term_ids[[0, 2]], "feature": FEATURES[:2]})
    seen = classifier_features(CALLS, effects, effects, FEATURES, selected)
    assert seen["direction"].tolist() == ["higher", "lower"]
    counts = feature_counts(seen, describe_features(FEATURES, {"DNA": ["dapi*"]})).set_index("class")
    assert counts.loc["AreaShape", "n_higher":].tolist() == [1, 0, 1]
    assert counts.loc["DNA", "n_higher":].tolist() == [0, 1, 2]
    assert counts.loc[["ks", "distribution distance"], "n_lower"].tolist() == [1, 1]
    strongest = classifier_features(CALLS, effects, effects, FEATURES, None).query("position == 1")
    assert strongest["feature"].tolist() == FEATURES[[0, 0, 1, 1]].tolist()


def test_terms_cluster_by_phenotype():
    clusters = cluster_terms(CALLS.term_ids, phenotypes(CALLS.called, PROFILES)).sort_values("term_id")
    assert clusters["cluster"].tolist() in ([1, 1, 2, 2], [2, 2, 1, 1])


@given(st.integers(0, 10_000))
def test_links_are_those_of_the_papers_iteration(seed):
    random = np.random.default_rng(seed)
    called = (random.random((4, 200)) < 0.4)[random.integers(0, 4, 12)] ^ (random.random((12, 200)) < 0.07)
    calls = calls_of(called, GENES)
    overlap = np.array([[(a & b).sum() / (a | b).sum() for b in called] for a in called])
    linked = np.triu(overlap > 0.7, k=1)
    while (parts := connected_components(linked, directed=False))[0] > 1:
        first = parts[1] == 0
        linked.flat[np.argmax(overlap * np.outer(first, ~first))] = True
    links = term_links(calls.term_ids, shared_calls(calls))
    assert sorted(links["jaccard"]) == pytest.approx(sorted(overlap[linked]))


def test_terms_that_share_nothing_stay_apart():
    calls = calls_of(np.array([np.arange(200) < 50, np.arange(200) > 100]), GENES)
    assert term_links(calls.term_ids, shared_calls(calls)).empty


def test_graphml_keeps_names_as_text():
    nodes = pd.DataFrame(
        {"term_id": CALLS.term_ids, "name": "<script>&", "n": 3, "auroc": [0.7, np.nan, 0.6, 0.5]}
    )
    links = term_links(CALLS.term_ids, shared_calls(CALLS))
    root = fromstring(graphml(nodes, links))
    assert root.findtext(".//{*}node/{*}data[@key='name']") == "<script>&"
    assert [edge.get("target") for edge in root.iterfind(".//{*}edge")] == links["target"].tolist()
    assert root.find("{*}key[@id='strong']").get("attr.type") == "boolean"


def test_the_multiscale_view_ranks_a_terms_genes_under_its_overlapping_terms():
    overlap = jaccard(shared_calls(CALLS))
    terms = most_overlapping(overlap, 0)
    assert terms[:2].tolist() == [0, 1]
    scores = np.array([PROFILES[:, 0], PROFILES[:, 0], -PROFILES[:, 1], -PROFILES[:, 1]])[terms]
    view = multiscale_view(CALLS, terms, overlap, scores).set_index(["under_term_id", "gene"])
    best = view.loc[(CALLS.term_ids[1], GENES[PROFILES[:, 0].argmax()])]
    assert (best["screen_rank"], best["rank_z"]) == (1, pytest.approx(3**0.5, abs=0.01))


def test_logistic_weights_let_the_embedding_part_the_calls():
    weights = logistic_weights(PROFILES, CALLS.called[0])
    assert weights[0] > 5 * np.abs(weights[1:]).max()
    weighted, plain = (
        subphenotypic_embedding(CALLS, 0, values, seed=0) for values in (PROFILES * weights, PROFILES)
    )
    assert (
        silhouette_score(weighted[["x", "y"]], weighted["called"])
        > silhouette_score(plain[["x", "y"]], plain["called"]) + 0.1
    )
