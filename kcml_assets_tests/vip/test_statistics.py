"""Each statistic against a slow plain twin or SciPy."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from kcml_assets.vip.direction import moderate, well_strengths
from kcml_assets.vip.evidence import impact
from kcml_assets.vip.impact import impact_test
from kcml_assets.vip.layout import Nulls, confounding
from kcml_assets.vip.published import kruskal_wallis, rank_sum
from kcml_assets.vip.similarity import Pair, block_table, unit_rows
from kcml_assets.vip.trend import position_trend

seeds = st.integers(0, 10_000)


def random_pair(n_reference, n_variant, seed, plates=None, shift=0.3):
    values = np.random.default_rng(seed).normal(size=(n_reference + n_variant, 20))
    values[n_reference:, :10] += shift
    every = np.arange(len(values))
    return Pair("v", "r", np.corrcoef(values), n_reference, every if plates is None else plates, every)


def plain_statistic(similarity, variant):
    reference = [well for well in range(len(similarity)) if well not in variant]
    within = [np.mean([similarity[a, b] for a, b in combinations(side, 2)]) for side in (reference, variant)]
    return np.mean(within) - np.mean([similarity[a, b] for a in reference for b in variant])


@given(st.integers(2, 5), st.integers(2, 5), seeds, st.booleans())
def test_the_impact_test_equals_trying_every_split(n_reference, n_variant, seed, within_plates):
    n = n_reference + n_variant
    plates = np.random.default_rng(seed).integers(3, size=n)
    pair, true = random_pair(n_reference, n_variant, seed, plates), tuple(range(n_reference, n))
    splits = [
        split
        for split in combinations(range(n), n_variant)
        if not within_plates or sorted(plates[list(split)]) == sorted(plates[list(true)])
    ]
    null = np.array([plain_statistic(pair.similarity, split) for split in splits])
    observed = plain_statistic(pair.similarity, true)
    test = impact_test(pair, 0, within_plates)
    assert test.effect == pytest.approx(observed)
    assert test.p == pytest.approx(np.mean(null >= observed - 1e-9))
    assert test.smallest_p == pytest.approx(np.mean(null >= null.max() - 1e-9))


def test_drawn_splits_agree_with_scipy():
    pair = random_pair(14, 9, seed=1, shift=0.4)
    peer = stats.permutation_test(
        (np.arange(14), np.arange(14, 23)),
        lambda _, variant: plain_statistic(pair.similarity, variant.tolist()),
        n_resamples=3000,
        alternative="greater",
        rng=0,
    )
    assert 0.01 < peer.pvalue < 0.9
    assert impact_test(pair, 0).p == pytest.approx(peer.pvalue, abs=0.03)


def test_identical_wells_have_no_impact():
    assert impact_test(Pair("v", "r", np.ones((8, 8)), 4, np.arange(8), np.arange(8)), 0).p == 1


@given(st.integers(2, 9), st.integers(2, 9), seeds)
def test_the_published_tests_equal_scipys_with_ties(n, m, seed):
    first, second, third = (np.random.default_rng(seed + k).integers(6, size=k) / 5 for k in (n, m, n + m))
    third[:2] = 0, 1
    assert kruskal_wallis(first, second, third) == pytest.approx(stats.kruskal(first, second, third).pvalue)
    assert rank_sum(first, second) == pytest.approx(stats.ranksums(first, second).pvalue)


@pytest.mark.parametrize(
    ("metric", "peer"),
    [
        ("pearson", np.corrcoef),
        ("spearman", lambda values: stats.spearmanr(values, axis=1).statistic),
        ("cosine", lambda values: 1 - cdist(values, values, "cosine")),
    ],
)
def test_similarities_equal_the_libraries(metric, peer):
    values = np.random.default_rng(0).integers(9, size=(5, 40)).astype(float)
    rows = unit_rows(values, metric)
    np.testing.assert_allclose(rows @ rows.T, peer(values), atol=1e-6)


def test_a_flat_profile_is_like_nothing():
    assert not unit_rows(np.ones((1, 4)), "pearson").any()


def test_a_bad_well_leaves_the_others_strengths_alone():
    quality = np.array([0.2, 0.8, 0.8, 0.7, 0.9])
    np.testing.assert_allclose(np.tanh(well_strengths(np.outer(quality, quality))), quality**2)


def test_moderation_finds_the_prior():
    random, df = np.random.default_rng(0), np.full(20_000, 7.0)
    variances = 0.5 * 6 / random.chisquare(6, len(df)) * random.chisquare(df) / df
    moderated, total_df = moderate(variances, df)
    np.testing.assert_allclose(total_df, 7 + 6, rtol=0.05)
    np.testing.assert_allclose(moderated, (7 * variances + 6 * 0.5) / 13, rtol=0.08)


def test_confounding_is_whole_for_fixed_positions_and_negative_for_paired_plates():
    pair = Pair("v", "r", np.eye(8), 4, np.tile(np.arange(4), 2), np.arange(2).repeat(4))
    assert (confounding(pair, "positions"), confounding(pair, "plates")) == (1, -0.25)


def test_the_block_table_has_the_reference_in_i():
    pair = random_pair(3, 2, seed=0)
    cross = block_table([pair]).query("block == 'VAR_REF'").pivot(index="i", columns="j", values="r")
    pd.testing.assert_frame_equal(cross, pd.DataFrame(pair.similarity[:3, 3:]), check_names=False)


def test_plate_mates_do_not_hide_an_impact_or_make_one():
    random, plates, found = np.random.default_rng(0), np.tile(np.arange(8), 2), {}
    for shift in (0, 0.15):
        values = random.normal(size=(150, 16, 400)) + 0.3 * random.normal(size=(150, 8, 400))[:, plates]
        values[:, 8:] += shift * random.normal(size=(150, 1, 400))
        pairs = [Pair("v", "r", np.corrcoef(each), 8, plates, np.arange(16)) for each in values]
        found[shift] = np.mean([impact(pair, Nulls(), 0)["impact_p"] < 0.05 for pair in pairs])
    assert found[0] <= 0.07
    assert found[0.15] > 2 * np.mean([impact_test(pair, 0).p < 0.05 for pair in pairs])


def test_a_trend_is_removed_only_where_the_controls_surround_the_plate():
    places = np.array([(row, column) for row in range(16) for column in range(24)], float)
    random = np.random.default_rng(0)
    gradient, noise = places[:, 1:] * random.normal(size=50), random.normal(size=(384, 50))
    scattered, in_a_corner = random.choice(384, 20, replace=False), np.flatnonzero((places < 4).all(axis=1))
    trend = position_trend(places, scattered, (gradient + noise)[scattered])
    assert (trend - gradient).std() < 0.1 * gradient.std()
    assert position_trend(places, scattered, noise[scattered]) is None
    assert position_trend(places, in_a_corner, (gradient + noise)[in_a_corner]) is None
