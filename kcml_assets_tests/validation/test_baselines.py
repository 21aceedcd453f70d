from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity

from kcml_assets.classifiers.fits import Problem
from kcml_assets.stats.ranking import ranking_metrics
from kcml_assets.validation import baselines
from kcml_assets.validation.comparison import GROUPS, compare, grade, jackknife


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    labels, profiles = rng.random((3, 600)) < 0.15, rng.normal(size=(600, 5))
    profiles[labels[0], :2] += 3
    return Problem(profiles.astype(np.float32), labels, rng.random(600) < 0.3, list("abc"), 0)


@pytest.fixture(scope="module")
def rankings(problem):
    """The first term shows in the phenotypes, the second in position and the third in plate."""
    locations = pd.Series(
        np.where(problem.labels[1], "19q13.43", np.tile(["1p36.1", "Xq28", "", "19q12"], 150))
    )
    plates = pd.Series(np.where(problem.labels[2], "P1", np.tile(["P1", "P2", "P3", "P4", None], 120)))
    return baselines.rankings(baselines.clusterings(problem.profiles, 0), np.arange(600), locations, plates)


def test_each_baseline_finds_what_it_is_meant_to(problem, rankings):
    found = {name: grade(problem, rank(problem))[0].test_auroc for name, rank in rankings.items()}
    assert found.pop("chromosome_position")[1] > 0.95
    assert found.pop("library_plate")[2] > 0.85
    assert found.pop("annotation_count").between(0.35, 0.65).all()
    assert len(found) == 14
    assert [name for name, auroc in found.items() if auroc[0] < 0.8] == []


def test_no_baseline_reads_a_sealed_label(problem, rankings):
    flipped = replace(problem, labels=problem.labels ^ problem.sealed)
    for rank in rankings.values():
        np.testing.assert_array_equal(rank(problem), rank(flipped))


def test_random_sets_stay_at_chance_under_every_baseline(problem, rankings):
    random = baselines.random_sets(problem)
    assert random.labels.sum(axis=1).tolist() == [200] * 100
    for rank in rankings.values():
        assert grade(random, rank(random))[0].test_auroc.mean() == pytest.approx(0.5, abs=0.02)


def test_unknown_positions_and_plates_give_no_baseline():
    unknown = pd.Series([None] * 5, dtype="str")
    assert not {"chromosome_position", "library_plate"} & set(
        baselines.rankings({}, np.ones(5), unknown, unknown)
    )


def test_logistic_regression_and_correlation_match_plain_ones(problem):
    train, test = problem.profiles[~problem.sealed], problem.profiles[problem.sealed]
    members = problem.labels[0, ~problem.sealed]
    plain = LogisticRegression(tol=1e-8).fit(train.astype(float), members).decision_function(test)
    np.testing.assert_allclose(baselines.logistic_regression(problem)[0], plain, atol=0.05)
    correlated = np.corrcoef(test, train)[: len(test), len(test) :] > 0.9
    np.testing.assert_array_equal(baselines.correlation(problem)[0], correlated[:, members].sum(axis=1))


@pytest.mark.parametrize(("candidates", "least"), [(24_000, 0.99999), (300, 0.95)])
def test_neighbours_vote_as_plain_ones_do_and_nearly_so_by_cells(problem, monkeypatch, candidates, least):
    monkeypatch.setattr("kcml_assets.stats.neighbours.CANDIDATES", candidates)
    monkeypatch.setattr("kcml_assets.stats.neighbours.CELL", 8)
    cosines = cosine_similarity(problem.profiles[problem.sealed], problem.profiles[~problem.sealed])
    plain = (cosines - np.sort(cosines)[:, [-51]]).clip(min=0) @ problem.labels[:, ~problem.sealed].T
    assert np.corrcoef(baselines.nearest_neighbours(problem).ravel(), plain.T.ravel())[0, 1] > least


@given(st.integers(0, 1000), st.integers(0, 3))
def test_the_jackknife_equals_recomputing_without_each_group(seed, decimals):
    rng = np.random.default_rng(seed)
    labels = rng.random((2, 90)) < 0.3
    scores = (rng.normal(size=(2, 90)) + labels).round(decimals)
    found = jackknife(scores, labels)
    for left_out in (0, 1, GROUPS):
        kept = np.arange(90) % GROUPS != left_out - 1
        plain = ranking_metrics(scores[:, kept], labels[:, kept])
        expected = [left_out, plain.auroc.mean(), (plain.ap / labels[:, kept].mean(axis=1)).mean()]
        assert found.iloc[left_out].tolist() == pytest.approx(expected)


def test_intervals_hold_for_equal_rivals_even_when_terms_are_copies():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        labels = rng.random(400) < 0.15
        a, b = (np.tile(rng.normal(size=400) + labels, (3, 1)) for _ in range(2))
        row = compare(*(jackknife(scores, np.tile(labels, (3, 1))) for scores in (a, b)))
        covered.append(
            [
                row["auroc_gain_low"] < 0 < row["auroc_gain_high"],
                row["lift_ratio_low"] < 1 < row["lift_ratio_high"],
            ]
        )
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)
