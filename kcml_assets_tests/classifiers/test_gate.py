import numpy as np
import pytest
from scipy.stats import false_discovery_control

from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.classifiers.gate import MAX_FPR, judge, reachable_fpr, skip_reasons


def judged(scores, labels, thresholds, train_recall):
    """Judge scores for genes that are all sealed, with the fits in the reverse of the problem's order."""
    terms = [f"T{row:03}" for row in range(len(labels))]
    problem = Problem(np.zeros((labels.shape[1], 1)), labels, np.ones(labels.shape[1], bool), terms, 0)
    fits = TermFits(terms[::-1], scores[::-1], thresholds[::-1], train_recall[::-1], scores, labels)
    return judge(problem, fits).iloc[::-1]


def test_each_condition_of_the_gate_can_fail_a_term():
    labels = np.tile(np.arange(110) < 10, (6, 1))
    scores = labels.astype(float)
    scores[1, 10:30] = 0.9  # false-positive rate of exactly 20%
    scores[2, 3:10] = 0.4  # test recall of exactly 30%
    scores[4, 4:10], scores[4, 10:20] = -1, 0.9  # passes the paper's gate, with an AUROC below chance
    labels[5] = False
    verdict = judged(scores, labels, np.full(6, 0.5), np.array([0.5, 0.5, 0.5, 0.4, 0.5, 0.5]))
    assert verdict.classifiable.tolist() == [True, False, False, False, False, False]
    assert verdict.test_fpr.tolist()[:5] == [0, 0.2, 0, 0, 0.1]
    assert verdict.test_recall.tolist()[:5] == [1, 1, 0.3, 1, 0.4]
    assert verdict.n_test.tolist() == [10] * 5 + [0]
    assert verdict.q_value[:5].tolist() == pytest.approx(false_discovery_control(verdict.p_value[:5]))


def test_random_scores_are_not_classifiable():
    rng = np.random.default_rng(0)
    scores, labels = rng.random((500, 1000)), rng.random((500, 1000)) < 0.02
    verdict = judged(scores, labels, np.full(500, 0.83), np.ones(500))
    assert ((verdict.test_recall > 0.3) & (verdict.test_fpr < 0.2)).sum() > 10
    assert not verdict.classifiable.any()
    assert 0.02 < (verdict.p_value < 0.05).mean() < 0.08


@pytest.mark.parametrize(
    ("training", "sealed", "reason"),
    [
        (17, 3, None),
        (16, 3, "fewer than 20 screened genes"),
        (9, 15, "fewer than 10 training genes in the term"),
        (30, 2, "fewer than 3 sealed genes in the term"),
        (61, 10, "fewer than 10 training genes outside the term"),
        (30, 28, "fewer than 3 sealed genes outside the term"),
    ],
)
def test_skip_reasons(training, sealed, reason):
    labels = np.r_[np.arange(70) < training, np.arange(30) < sealed]
    assert skip_reasons(labels[None], np.arange(100) >= 70) == [reason]


def test_the_margin_inside_the_gate_shrinks_with_more_genes():
    assert 0 < reachable_fpr(20, 5) < reachable_fpr(2_000, 1_000) < reachable_fpr(13_000, 5_500) < MAX_FPR
