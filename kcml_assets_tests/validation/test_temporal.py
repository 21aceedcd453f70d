import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from sklearn.metrics import average_precision_score, roc_auc_score

from kcml_assets.validation.temporal import Hindsight, by_term, count_strata, pooled_test


def simulate(seed, signal=0.0, fame=0.0, terms=6, genes=400):
    """Every term is a near copy of one, as ancestors are. `fame` scores well-studied genes higher."""
    random = np.random.default_rng(seed)
    counts = random.integers(0, 10, genes)
    candidate = random.random((terms, genes)) > 0.1
    new = candidate & (random.random(genes) < counts / 50)
    scores = (random.normal(size=genes) + signal * new + fame * counts).round(1).astype(np.float32)
    return Hindsight(scores, scores > np.quantile(scores, 0.8), candidate, new, counts)


@given(st.integers(0, 999))
def test_each_term_equals_scikit_learn_and_scipy(seed):
    seen = simulate(seed, signal=0.5, terms=1)
    row, judged = by_term(seen)[0].iloc[0], seen.candidate[0]
    new, scores, predicted = seen.new[0, judged], seen.scores[0, judged], seen.predicted[0, judged]
    table = [
        [(predicted & new).sum(), (predicted & ~new).sum()],
        [(~predicted & new).sum(), (~predicted & ~new).sum()],
    ]
    strata = count_strata(seen.annotation_counts)[judged]
    gaps = (scores[new, None] - scores[~new])[strata[new, None] == strata[~new]]
    assert row["auroc"] == pytest.approx(roc_auc_score(new, scores))
    assert row["ap"] == pytest.approx(average_precision_score(new, scores))
    assert row["annotation_count_auroc"] == pytest.approx(roc_auc_score(new, seen.annotation_counts[judged]))
    assert row["stratified_auroc"] == pytest.approx((np.sign(gaps).mean() + 1) / 2)
    assert row["p_value"] == pytest.approx(fisher_exact(table, alternative="greater").pvalue)


@pytest.mark.parametrize("fame", [0, 0.5])
def test_the_pooled_test_finds_nothing_in_noise_or_in_fame(fame):
    results = [pooled_test(simulate(seed, fame=fame), seed, permutations=99) for seed in range(150)]
    assert np.mean([result["p_value"] <= 0.05 for result in results]) < 0.09
    assert np.mean([result["enrichment"] for result in results]) == pytest.approx(1, abs=0.07)


def test_the_pooled_test_finds_foresight():
    result = pooled_test(simulate(0, signal=1.5), 0)
    assert result["p_value"] == 0.001
    assert result["enrichment"] > 2
