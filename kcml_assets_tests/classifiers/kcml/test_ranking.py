import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from kcml_assets.classifiers.kcml.ranking import ks_p_values, ks_statistics, rank_genes


@given(
    seed=st.integers(0, 1000), genes=st.sampled_from([6, 40, 255, 256]), levels=st.sampled_from([1, 3, 9999])
)
def test_ks_statistics_equal_scipy(seed, genes, levels):
    rng = np.random.default_rng(seed)
    profiles, members = rng.integers(levels, size=(genes, 3)).astype(float), rng.random(genes) < 0.3
    members[:4] = True, True, False, False
    expected = ks_2samp(profiles[members], profiles[~members], method="asymp").statistic
    np.testing.assert_allclose(ks_statistics(rank_genes(profiles), members), expected, atol=1e-12)


def test_p_values_are_close_to_scipy_and_calibrated_on_noise():
    profiles, members = np.random.default_rng(0).normal(size=(2000, 400)), np.arange(2000) < 150
    p_values = ks_p_values(ks_statistics(rank_genes(profiles), members), members)
    expected = ks_2samp(profiles[members, :20], profiles[~members, :20], method="asymp").pvalue
    np.testing.assert_allclose(p_values[:20], expected, atol=0.03)
    assert 0.02 < (p_values < 0.05).mean() < 0.08
