"""The whole learner: against the plain SVC loop, and for leaks."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from benchmarks.kcml_oracle import plain_choice, plain_fit
from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.gate import judge
from kcml_assets.classifiers.kcml import Settings, fit_terms, prepare
from kcml_assets.classifiers.kcml.model import set_threshold
from kcml_assets.classifiers.kcml.terms import sealed_scores
from kcml_assets.compute import Compute
from kcml_assets.errors import InputError
from kcml_assets.stats.ranking import ranking_metrics


def simulated(terms=3, shift=1.2, genes=1500, features=8):
    """Term t shifts its genes in features t and t + 1."""
    rng = np.random.default_rng(0)
    profiles, labels = rng.standard_normal((genes, features), np.float32), rng.random((terms, genes)) < 0.06
    for term, members in enumerate(labels):
        profiles[members, term : term + 2] += shift
    return Problem(profiles, labels, rng.random(genes) < 0.3, [f"T{t:03}" for t in range(terms)], seed=0)


def fit(problem, **settings):
    return fit_terms(prepare(problem, Settings(**settings)), range(len(problem.term_ids)))


def chosen(fits, row):
    features = fits.details["features"]
    return features.feature[features.term_id == fits.term_ids[row]].tolist(), fits.details["svms"].sigma[row]


@pytest.mark.parametrize("binned", [False, True])
def test_every_step_agrees_with_the_plain_loop(binned):
    problem = simulated(terms=2)
    if binned:
        problem = replace(problem, profiles=problem.profiles.round())
    settings = Settings(resamples=12, tolerance=1e-5, drop_after=None, patience=None)
    fits = fit_terms(prepare(problem, settings), [0, 1])
    for row in (0, 1):
        assert chosen(fits, row) == plain_choice(problem, row, settings)
        plain = plain_fit(problem, row, settings, *chosen(fits, row))
        np.testing.assert_allclose(fits.sealed_scores[row], plain.sealed_scores, atol=1e-3)
        # Matching by quantile turns a rounding error into a step to the next gene's score.
        gaps = np.abs(fits.scores[row] - plain.scores)
        assert np.mean(gaps < 1e-3) > 0.99
        assert gaps.max() < 0.1
        assert fits.thresholds[row] == pytest.approx(plain.threshold, abs=1e-3)
        assert fits.train_recall[row] == pytest.approx(plain.train_recall)
        assert (fits.called[row] != plain.called).sum() <= 2


def test_planted_terms_are_classifiable_from_their_own_features():
    problem = simulated()
    fits = fit(problem)
    assert judge(problem, fits).classifiable.all()
    for row, members in enumerate(problem.labels):
        assert set(chosen(fits, row)[0][:2]) == {row, row + 1}
        assert fits.called[row, members].mean() > 0.5 > 0.2 > fits.called[row, ~members].mean()
    assert (fits.details["features"].groupby("term_id").f_score.diff().dropna() > 0).all()


def test_the_sigma_search_finds_a_ring_that_the_default_sigma_cannot():
    problem = simulated(terms=1, shift=0, features=2)
    ring = np.abs(np.linalg.norm(problem.profiles, axis=1) - 1) < 0.1
    problem = replace(problem, labels=ring[None])
    narrow, wide = fit(problem, sigmas=(0.3,)), fit(problem, sigmas=())
    assert chosen(narrow, 0)[1] == 0.3
    assert judge(problem, narrow).test_auroc[0] > judge(problem, wide).test_auroc[0] + 0.05


def test_sealed_genes_shape_no_choice():
    problem = simulated()
    fits, flipped = fit(problem), fit(replace(problem, labels=problem.labels ^ problem.sealed))
    moved = fit(replace(problem, profiles=problem.profiles + problem.sealed[:, None]))
    np.testing.assert_array_equal(fits.sealed_scores, flipped.sealed_scores)
    assert (fits.scores != flipped.scores).any()
    for other in (flipped, moved):
        np.testing.assert_array_equal(fits.train_recall, other.train_recall)
        for name, rows in fits.details.items():
            pd.testing.assert_frame_equal(rows, other.details[name], check_exact=True)


def test_random_gene_sets_find_nothing():
    problem = simulated(terms=200, shift=0, genes=1000, features=12)
    fits = fit(problem)
    verdict = judge(problem, fits)
    assert verdict.test_auroc.mean() == pytest.approx(0.5, abs=0.02)
    assert verdict.classifiable.sum() <= 2
    assert (verdict.test_fpr < 0.2).mean() > 0.95


def test_the_refit_scores_no_gene_by_its_own_label():
    # So narrow a kernel would give every member a top score, were it scored by an SVM that trained on it.
    problem = simulated(terms=30, shift=0, genes=1000, features=1)
    fits = fit(problem, sigma=0.01, sigmas=())
    assert ranking_metrics(fits.scores, problem.labels).auroc.mean() == pytest.approx(0.5, abs=0.04)
    assert fits.train_recall.mean() < 0.25


def test_the_genes_that_chose_the_features_gain_nothing_by_it():
    # Among so many features of noise, some set any gene set apart.
    problem = simulated(terms=40, shift=0, genes=500, features=300)
    fits, training = fit(problem), ~problem.sealed
    assert fits.train_recall.mean() > 0.6
    found = ranking_metrics(fits.scores[:, training], problem.labels[:, training])
    assert found.auroc.mean() == pytest.approx(0.5, abs=0.03)
    assert fits.called[problem.labels].mean() == pytest.approx(fits.called[~problem.labels].mean(), abs=0.03)


def test_training_and_sealed_members_of_a_real_term_score_alike():
    problem = simulated(terms=20, genes=2000, features=21)
    scores = fit(problem).scores
    training, sealed = (
        ranking_metrics(scores[:, genes], problem.labels[:, genes]).auroc.mean()
        for genes in (~problem.sealed, problem.sealed)
    )
    assert sealed > 0.8
    assert training == pytest.approx(sealed, abs=0.02)


def test_scores_from_different_folds_are_comparable():
    # On one feature a flat kernel ranks as the feature does, unless the folds' zeros disagree.
    problem = simulated(terms=1, features=1)
    ranks = pd.DataFrame({"score": fit(problem, sigmas=()).scores[0], "value": problem.profiles[:, 0]})
    assert ranks.corr("spearman").score.value > 0.999


def test_a_term_does_not_depend_on_its_batch_or_thread_but_on_the_seed():
    problem = simulated()
    whole, prepared = fit(problem), pickle.loads(pickle.dumps(prepare(problem)))
    for part in Compute(workers=2).map(fit_terms, prepared, [[2, 0], [1], [0]], "terms"):
        rows = [problem.term_ids.index(term) for term in part.term_ids]
        for name in ("sealed_scores", "thresholds", "train_recall", "scores", "called"):
            np.testing.assert_array_equal(getattr(part, name), getattr(whole, name)[rows])
    assert (fit(replace(problem, seed=1)).sealed_scores != whole.sealed_scores).any()


def test_the_sealed_test_alone_gives_the_same_scores():
    problem = simulated()
    np.testing.assert_array_equal(sealed_scores(prepare(problem), 1), fit(problem).sealed_scores[1])


def test_the_stored_rows_give_back_the_sealed_scores():
    problem = simulated()
    fits = fit(problem)
    for row, svm in enumerate(fits.details["svms"].itertuples()):
        support = fits.details["support"].query("term_id == @svm.term_id")
        genes = problem.profiles[:, chosen(fits, row)[0]]
        kernel = np.exp(-cdist(genes[problem.sealed], genes[support.gene], "sqeuclidean") / svm.sigma**2)
        np.testing.assert_allclose(
            kernel @ support.weight + svm.intercept, fits.sealed_scores[row], atol=1e-4
        )
        assert not problem.sealed[support.gene].any()
        assert svm.threshold == fits.thresholds[row]


def test_selection_stops_at_its_limits():
    problem = simulated(terms=1, features=60)
    everything = chosen(fit(problem, patience=None), 0)[0]
    assert chosen(fit(problem, max_features=1), 0)[0] == everything[:1]
    impatient = chosen(fit(problem, patience=1), 0)[0]
    assert 2 <= len(impatient) < len(everything)
    assert impatient == everything[: len(impatient)]


def test_constant_features_are_not_selected_and_alone_call_no_gene():
    problem = simulated(terms=1)
    problem.profiles[:, 2:] = 0
    assert sorted(chosen(fit(problem), 0)[0]) == [0, 1]
    problem.profiles[:] = 0
    fits = fit(problem)
    assert not fits.called.any()
    assert judge(problem, fits)[["test_auroc", "test_fpr"]].iloc[0].tolist() == [0.5, 0]


def test_the_threshold_respects_ties_and_tightens_for_a_strong_term():
    members = np.arange(110) < 10
    tied = np.r_[np.ones(40), np.zeros(70)]
    assert set_threshold(tied, members, 0.18, 4) == 1
    weak, strong = np.r_[np.arange(5, 100, 10), np.arange(100)], np.r_[np.full(10, 97.5), np.arange(100)]
    assert set_threshold(weak, members, 0.18, 4) == 81
    assert set_threshold(strong, members, 0.18, 4) == 97


@pytest.mark.parametrize("bad", [{"resamples": 1}, {"held_out": 1}, {"sigmas": (5, 0)}, {"patience": 0}])
def test_a_bad_setting_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Settings(**bad)


@pytest.mark.usefixtures("data")
def test_mitochondrial_translation_and_the_ribosome_are_classifiable_on_a_real_screen():
    from benchmarks.real import real_problem

    real = real_problem("aml_crispr")
    # Mitochondrial translation is merged into the first of these.
    rows = [real.term_names.index(name) for name in ("mitochondrial gene expression", "ribosome")]
    assert judge(real.problem, fit_terms(prepare(real.problem), rows)).classifiable.all()
