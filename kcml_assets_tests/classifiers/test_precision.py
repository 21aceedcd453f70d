import numpy as np
import pytest
from scipy.special import expit

from kcml_assets.classifiers.fusion import Screen
from kcml_assets.classifiers.lookalikes import Resemblance
from kcml_assets.classifiers.precision import fit_precision


def draw(slopes, n_genes, seed):
    """Scores, labels, and each gene's true chance."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(len(slopes), n_genes))
    chance = expit(-4 + slopes[:, None] * scores)
    return scores, rng.random(scores.shape) < chance, chance


def test_intervals_cover_the_truth_on_new_genes_with_another_scale():
    slopes = np.random.default_rng(0).uniform(0, 1.8, 100)
    curves = fit_precision(*draw(slopes, 2000, 1)[:2])
    scores, _, chance = draw(slopes, 6000, 2)
    top = np.argsort(-scores)[:, [20, 200]]
    expected = np.array([curves.expected_precision(t, np.exp(scores[t]))[:, top[t]] for t in range(100)])
    estimate, low, high = expected.transpose(1, 0, 2)
    truth = np.take_along_axis(chance, top, axis=1)
    assert np.mean((low <= truth) & (truth <= high)) > 0.9
    assert estimate.mean() == pytest.approx(truth.mean(), rel=0.1)
    assert np.median(high / low) < 4


def test_the_luckiest_random_terms_promise_little_more_than_prevalence():
    scores, labels, _ = draw(np.zeros(200), 2000, 1)
    curves, top = fit_precision(scores, labels), np.argsort(-scores)[:, :50]
    observed = np.take_along_axis(labels, top, axis=1).mean(axis=1)
    lucky = np.argsort(-observed)[:10]
    promised = np.mean([curves.expected_precision(term, scores[term])[0, top[term]] for term in lucky])
    assert observed[lucky].mean() > 3 * labels.mean()
    assert promised < 1.6 * labels.mean()


def test_one_term_falls_with_rank_and_ties_share_a_value():
    scores, labels, _ = draw(np.array([2.0]), 500, 0)
    scores = scores.round(1)
    expected = fit_precision(scores, labels).expected_precision(0, scores[0])[:, np.argsort(scores[0])]
    assert (np.diff(expected) >= -1e-9).all()
    assert (np.diff(expected)[:, np.diff(np.sort(scores[0])) == 0] == 0).all()
    assert expected[0, -1] > 0.3 > 0.02 > expected[0, 0]


def test_a_lookalike_is_the_member_with_the_same_phenotype_and_never_the_gene_itself():
    profiles = np.random.default_rng(0).normal(size=(60, 10)).astype(np.float32)
    profiles[0] = 2 * profiles[33]
    screens = [Screen("a", np.arange(60), profiles), Screen("b", np.arange(20, 60), profiles[:40])]
    found = Resemblance(screens, 60).lookalikes(np.array([0, 31]), np.arange(30, 40))
    assert found.iloc[0].tolist() == pytest.approx([0, 1, 33, 1], abs=0.02)
    assert found["lookalike"].between(30, 39).all()
    assert (found["lookalike"] != found["gene"]).all()
    assert found.groupby("gene")["similarity"].is_monotonic_decreasing.all()
