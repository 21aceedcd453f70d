import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kstest
from statsmodels.duration.survfunc import survdiff

from benchmarks.metagene import plain_selection, simulated_cohort
from kcml_assets.validation.cohort.logrank import leave_one_out, logrank, outcome_of
from kcml_assets.validation.cohort.metagene import SIGNIFICANT, expression_states, find_metagene, select_genes


def tied_cohort(seed):
    random = np.random.default_rng(seed)
    return random.integers(0, 12, 40).astype(float), random.random(40) < 0.6, random.permutation(40) < 15


@given(st.integers(0, 10_000))
def test_logrank_matches_statsmodels_with_ties(seed):
    time, event, high = tied_cohort(seed)
    assert logrank(high, outcome_of(time, event))[1] == pytest.approx(survdiff(time, event, high)[0])


@given(st.integers(0, 10_000))
def test_leave_one_out_matches_deleting_each_patient(seed):
    time, event, high = tied_cohort(seed)
    rests = ~np.eye(40, dtype=bool)
    expected = [logrank(high[rest], outcome_of(time[rest], event[rest]))[1] for rest in rests]
    np.testing.assert_allclose(leave_one_out(high, outcome_of(time, event)), expected, atol=1e-9)


@pytest.mark.parametrize("gain", [SIGNIFICANT, -np.inf])
def test_selection_matches_a_plain_search(gain):
    states, time, event = simulated_cohort(3, patients=120, genes=8, planted=3, hazard_ratio=8)
    selected = select_genes(states, outcome_of(time, event), gain)[0]
    assert selected.any()
    assert selected.tolist() == plain_selection(states, time, event, gain).tolist()


def test_on_noise_p_is_uniform_while_the_naive_p_is_not():
    cohorts = (simulated_cohort(seed, patients=150, genes=30) for seed in range(200))
    found = [find_metagene(states, outcome_of(time, event), 99, seed=0) for states, time, event in cohorts]
    assert kstest([metagene.p_value for metagene in found], "uniform").pvalue > 0.01
    assert np.mean([metagene.naive_p < 0.05 for metagene in found]) > 0.6


def test_a_planted_metagene_is_found():
    states, time, event = simulated_cohort(0, planted=4, hazard_ratio=4)
    found = find_metagene(states, outcome_of(time, event), 300, seed=0)
    assert found.selected[:4].all()
    assert found.selected.sum() <= 6
    assert found.p_value == 1 / 301


def test_a_mostly_silent_gene_is_on_wherever_it_is_expressed():
    expression = np.r_[np.zeros(95), np.arange(1, 6)][:, None]
    assert expression_states(expression).sum() == 5
    assert expression_states(expression, above=3).sum() == 2
