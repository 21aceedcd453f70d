from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.fusion import Screen, align, side_by_side
from kcml_assets.classifiers.gate import judge
from kcml_assets.classifiers.joint import JointClassifier, fit_fusion, fit_joint
from kcml_assets.classifiers.joint.terms import sealed_scores
from kcml_assets.classifiers.joint.thresholds import set_thresholds
from kcml_assets.compute import Compute
from kcml_assets.errors import InputError
from kcml_assets.stats.ranking import ranking_metrics

ONE = Compute(workers=1)


def simulate(n_genes=450, n_features=8, n_terms=4, seen=(0, 1), seed=0):
    """Each term in `seen` shifts two features of its genes."""
    rng = np.random.default_rng(seed)
    labels, sealed = rng.random((n_terms, n_genes)) < 0.12, rng.random(n_genes) < 0.3
    return Problem(
        phenotypes(labels, n_features, seen, rng), labels, sealed, list(map(str, range(n_terms))), 0
    )


def phenotypes(labels, n_features, seen, rng):
    profiles = rng.normal(size=(labels.shape[1], n_features))
    for term in seen:
        profiles[labels[term], 2 * term : 2 * term + 2] += 2
    return ((profiles - profiles.mean(axis=0)) / profiles.std(axis=0)).astype(np.float32)


def whole(problem, name=""):
    return Screen(name, np.arange(len(problem.sealed)), problem.profiles)


def auroc(problem, scores):
    return ranking_metrics(scores, problem.labels[:, problem.sealed]).auroc


@pytest.fixture(scope="module")
def fitted():
    problem = simulate()
    return problem, fit_joint(problem, compute=ONE)


def test_the_gate_passes_planted_terms_only(fitted):
    problem, fits = fitted
    assert judge(problem, fits).classifiable.tolist() == [True, True, False, False]
    assert (ranking_metrics(fits.scores, problem.labels).auroc[:2] > 0.9).all()
    assert all(problem.labels[term, fits.called[term]].mean() > 0.6 for term in (0, 1))


def test_a_clear_term_calls_all_its_members_and_a_blind_one_stops_at_the_false_positive_limit():
    members = np.arange(2000) < 100
    scores = np.random.default_rng(0).random((2, 2000)) + np.outer([1, 0], members)
    thresholds, recall = set_thresholds(scores, np.array([members, members]), 800)
    assert ((scores[0] > thresholds[0]) == members).all()
    assert 0.1 < np.mean(scores[1, ~members] > thresholds[1]) < 0.2
    assert recall[0] == 1
    assert recall[1] < 0.3


def test_sealed_labels_shape_neither_sealed_scores_nor_thresholds(fitted):
    problem, fits = fitted
    flipped = fit_joint(replace(problem, labels=problem.labels ^ problem.sealed), compute=ONE)
    for name in ("sealed_scores", "thresholds", "train_recall"):
        np.testing.assert_array_equal(getattr(flipped, name), getattr(fits, name))


@pytest.mark.parametrize("sealed", [False, True])
def test_no_label_of_a_gene_reaches_its_own_scores(fitted, sealed):
    problem, fits = fitted
    gene = np.flatnonzero(problem.sealed == sealed)[7]
    labels = problem.labels ^ (np.arange(len(problem.sealed)) == gene)
    change = np.abs(fit_joint(replace(problem, labels=labels), compute=ONE).scores - fits.scores)
    assert change[:, gene].max() < 1e-4
    assert change.max() > 0.05


def test_the_worker_count_changes_nothing(fitted):
    problem, fits = fitted
    again = fit_joint(problem, compute=Compute(workers=3))
    np.testing.assert_array_equal(again.scores, fits.scores)
    np.testing.assert_array_equal(sealed_scores(problem, [whole(problem)]), fits.sealed_scores)


def test_random_terms_stay_at_chance_in_and_out_of_fold():
    problem = simulate(n_genes=500, n_terms=100, seen=())
    fits = fit_joint(problem, compute=ONE)
    verdict = judge(problem, fits)
    assert not verdict.classifiable.any()
    assert verdict.test_auroc.mean() == pytest.approx(0.5, abs=0.025)
    assert verdict.train_recall.mean() == pytest.approx(verdict.test_fpr.mean(), abs=0.04)
    assert ranking_metrics(fits.scores, problem.labels).auroc.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("shape", "change", "least"),
    [
        ({"n_features": 1}, lambda x: x, 0.8),
        ({"n_features": 600}, lambda x: np.hstack([x, x[:, :2].repeat(10, axis=1)]), 0.8),
        ({}, lambda x: (x > 1.2).astype(np.float32), 0.75),
        ({}, lambda x: np.hstack([x, x]), 0.9),
        ({"n_genes": 120}, lambda x: x, 0.8),
    ],
    ids=["narrow", "wide", "binned", "repeated", "tiny"],
)
def test_one_term_on_an_awkward_screen(shape, change, least):
    problem = simulate(n_terms=1, seen=(0,), **shape)
    problem = replace(problem, profiles=change(problem.profiles))
    assert auroc(problem, sealed_scores(problem, [whole(problem)]))[0] > least


def test_fusion_uses_every_screen_and_names_the_one_that_sees_each_term():
    problem = simulate(n_genes=600, seen=(0,))
    other = phenotypes(problem.labels, 6, (1,), np.random.default_rng(1))
    frames = {"b": pd.DataFrame(other)[100:], "a": pd.DataFrame(problem.profiles)[:500]}
    screens = align(pd.RangeIndex(600), frames)
    fits = fit_fusion(replace(problem, profiles=side_by_side(screens, 600)), screens, compute=ONE)
    assert (auroc(problem, fits.sealed_scores)[:2] > 0.85).all()
    signal = fits.details["screens"]
    assert signal[signal.carries_signal][["term_id", "source"]].to_numpy().tolist() == [
        ["0", "a"],
        ["1", "b"],
    ]
    assert (signal[signal.carries_signal].auroc_gain > 0.2).all()


def test_being_held_by_a_screen_is_not_evidence():
    problem = simulate(n_genes=900, n_terms=40, seen=())
    rng = np.random.default_rng(1)
    hit = rng.random(900) < 0.35
    problem = replace(problem, labels=rng.random((40, 900)) < np.where(hit, 0.25, 0.03))
    hits_only = Screen("hits", np.flatnonzero(hit), rng.normal(size=(hit.sum(), 6)).astype(np.float32))
    assert auroc(problem, np.tile(hit[problem.sealed] * 1.0, (40, 1))).mean() > 0.7
    fused = sealed_scores(problem, [whole(problem), hits_only])
    assert auroc(problem, fused).mean() == pytest.approx(0.5, abs=0.04)


def test_the_estimator_takes_many_terms_or_two_named_classes():
    problem = simulate()
    train, test = problem.profiles[~problem.sealed], problem.profiles[problem.sealed]
    labels = problem.labels[:, ~problem.sealed].T
    many = JointClassifier().fit(train, labels)
    assert (auroc(problem, many.decision_function(test).T)[:2] > 0.9).all()
    assert many.predict(test).shape == (len(test), 4)
    assert ranking_metrics(many.left_out_scores_.T, labels.T).auroc[2:].max() < 0.65
    one = JointClassifier().fit(train, np.where(labels[:, 0], "yes", "no"))
    assert np.mean((one.predict(test) == "yes") == problem.labels[0, problem.sealed]) > 0.88
    with pytest.raises(InputError, match="needs members and other genes"):
        JointClassifier().fit(train, labels * [1, 1, 1, 0])
