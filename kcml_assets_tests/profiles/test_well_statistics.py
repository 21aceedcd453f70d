import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from kcml_assets.profiles.statistic_names import STATISTICS
from kcml_assets.profiles.well_statistics import well_statistics


def with_scipy(x, controls):
    x, y = x[np.isfinite(x)].astype(float), controls[np.isfinite(controls)].astype(float)
    n, m = len(x), len(y)
    if not n:
        return {}
    found = dict(
        zip(
            ["q05", "q25", "median", "q75", "q95"], np.quantile(x, [0.05, 0.25, 0.5, 0.75, 0.95]), strict=True
        )
    )
    with warnings.catch_warnings(action="ignore"):
        found |= {"mean": x.mean(), "sd": x.std(ddof=1), "range": np.ptp(x), "iqr": stats.iqr(x)}
        if np.ptp(x):
            found |= {"skewness": stats.skew(x), "kurtosis": stats.kurtosis(x)}
        if np.ptp(x) and n > 3:
            correction = 3 * (n - 1) ** 2 / ((n - 2) * (n - 3))
            found["bimodality"] = (stats.skew(x, bias=False) ** 2 + 1) / (
                stats.kurtosis(x, bias=False) + correction
            )
        if m:
            size_factor = np.sqrt(n * m / (n + m))
            found["ks"] = stats.ks_2samp(x, y, method="asymp").statistic * size_factor
            u = stats.mannwhitneyu(x, y, method="asymptotic").statistic
            found["ranksum"] = (u / (n * m) - 0.5) * size_factor
    return found


def assert_equals_scipy(wells, is_control):
    counts = np.array([len(well) for well in wells])
    found = well_statistics(np.concatenate(wells)[None].copy(), counts, np.array(is_control), STATISTICS)
    for number, well in enumerate(wells):
        others = [other for k, other in enumerate(wells) if is_control[k] and k != number]
        expected = with_scipy(well, np.concatenate([np.array([]), *others]))
        np.testing.assert_allclose(
            found[number, 0], [expected.get(name, np.nan) for name in STATISTICS], rtol=1e-9, atol=1e-9
        )


AWKWARD = st.sampled_from([0.0, -0.0, 0.1, 1.0, 2.0, -7.5, 1e6, np.nan, np.inf, -np.inf])


@given(
    st.lists(st.tuples(st.lists(AWKWARD, min_size=1, max_size=12), st.booleans()), min_size=1, max_size=4),
    st.sampled_from([np.float32, np.float64]),
)
def test_ties_missing_values_and_tiny_wells_equal_scipy(wells, dtype):
    assert_equals_scipy([np.array(cells, dtype) for cells, _ in wells], [control for _, control in wells])


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, n: random.normal(1000, 1, n),
        lambda random, n: random.lognormal(0, 6, n),  # Nearly all controls fall in one bucket.
        lambda random, n: random.standard_cauchy(n).astype(np.float32),
        lambda random, n: random.poisson(3, n).astype(np.float32),
        lambda random, n: np.full(n, 0.1),
    ],
)
def test_large_wells_equal_scipy(draw):
    random = np.random.default_rng(0)
    wells = [draw(random, n) for n in (2000, 1500, 1, 700)]
    assert_equals_scipy([*wells, wells[3] * 3 + 1, wells[3] - 5000], [True, True, False, False, False, False])


def test_without_a_phenotype_the_rank_sum_does_not_follow_the_cell_count():
    random = np.random.default_rng(1)
    counts = np.r_[[2000] * 8, random.integers(20, 800, 400)]
    is_control = np.arange(len(counts)) < 8
    found = well_statistics(random.normal(size=(5, counts.sum())), counts, is_control, ("ranksum",))[8:, :, 0]
    assert max(abs(stats.spearmanr(column, counts[8:]).statistic) for column in found.T) < 0.15
