import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu
from sklearn.metrics import average_precision_score, roc_auc_score

from kcml_assets.stats.ranking import grade_subsets, ranking_metrics


@given(seed=st.integers(0, 1000), genes=st.integers(2, 200), levels=st.sampled_from([1, 2, 5, 10**6]))
def test_ranking_metrics_equal_sklearn_and_scipy(seed, genes, levels):
    rng = np.random.default_rng(seed)
    scores, labels = rng.integers(levels, size=genes).astype(np.float32), rng.random(genes) < 0.3
    labels[:2] = True, False
    found = ranking_metrics(scores[None], labels[None]).iloc[0]
    test = mannwhitneyu(scores[labels], scores[~labels], alternative="greater", method="asymptotic")
    assert found.auroc == pytest.approx(roc_auc_score(labels, scores))
    assert found.ap == pytest.approx(average_precision_score(labels, scores))
    assert found.p_value == pytest.approx(test.pvalue if np.ptp(scores) else 1, rel=1e-4)


def test_a_missing_class_or_score_is_nan():
    scores = np.array([[1, 2, 3], [1, 2, 3], [1, np.nan, 3]])
    labels = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 1]], bool)
    assert ranking_metrics(scores, labels).isna().all(axis=None)


@given(seed=st.integers(0, 1000), levels=st.sampled_from([2, 5, 10**6]))
def test_each_subset_equals_sklearn_on_its_own_items(seed, levels):
    rng = np.random.default_rng(seed)
    scores, groups = rng.integers(levels, size=(1, 70)), rng.integers(4, size=70)
    members, ranked, subsets = rng.random((1, 70)) < 0.2, rng.random((1, 70)) < 0.8, rng.random((4, 3)) < 0.5
    grades = grade_subsets(scores, members, groups, subsets, ranked)
    for subset in range(3):
        kept = ranked & subsets[groups, subset]
        if len(set(members[kept])) < 2:
            assert np.isnan([grades.auroc[0, subset], grades.ap[0, subset]]).all()
        else:
            assert grades.auroc[0, subset] == pytest.approx(roc_auc_score(members[kept], scores[kept]))
            assert grades.ap[0, subset] == pytest.approx(average_precision_score(members[kept], scores[kept]))


def test_infinite_scores_rank_at_the_ends():
    scores, members = np.array([[-np.inf, 0, np.inf, np.inf]]), np.array([[0, 0, 1, 0]], bool)
    assert ranking_metrics(scores, members).auroc[0] == pytest.approx(2.5 / 3)
