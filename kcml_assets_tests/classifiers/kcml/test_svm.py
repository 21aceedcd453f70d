"""The compiled kernel and solver against SciPy and libsvm."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from benchmarks import kcml_oracle
from kcml_assets.classifiers.kcml import Settings
from kcml_assets.classifiers.kcml.kernel import decide, fill_kernel, squared_distances
from kcml_assets.classifiers.kcml.resamples import draw_resamples
from kcml_assets.classifiers.kcml.selection import fit_ensembles

seeds = st.integers(0, 1000)


@given(seed=seeds, features=st.integers(1, 11), sigma=st.sampled_from([0.01, 0.5, 2.5, 10.0, 1000.0]))
def test_the_kernel_keeps_its_digits_however_flat(seed, features, sigma):
    pool = np.random.default_rng(seed).standard_normal((features, 37), np.float32)
    kernel = np.empty((37, 37), np.float32)
    fill_kernel(kernel, squared_distances(pool[:-1]), pool[-1], sigma)
    np.testing.assert_allclose(kernel, np.expm1(-cdist(pool.T, pool.T, "sqeuclidean") / sigma**2), rtol=2e-6)


@given(
    seed=seeds,
    features=st.integers(1, 9),
    share=st.sampled_from([0.1, 0.3, 0.8]),
    shift=st.sampled_from([0, 1, 6]),
    binned=st.booleans(),
)
def test_decision_values_equal_libsvm(seed, features, share, shift, binned):
    rng = np.random.default_rng(seed)
    members = np.arange(150) < 150 * share
    genes = rng.standard_t(3, (150, features)) + shift * members[:, None]
    genes = (genes.round() if binned else genes).astype(np.float32)
    settings = Settings(resamples=3, tolerance=1e-5)
    resamples = draw_resamples(members, settings, rng)
    pool = np.ascontiguousarray(genes[resamples.genes].T)
    for ensemble in fit_ensembles(pool, resamples, (10, 1), settings):
        svms = kcml_oracle.fit_svms(pool.T, resamples, ensemble.sigma, settings)
        expected = np.array([svm.decision_function(genes) for svm in svms]) - ensemble.intercepts[:, None]
        found = decide(genes, np.arange(features), pool, ensemble.sigma, ensemble.weights)
        np.testing.assert_allclose(found, expected, atol=1e-3)
        np.testing.assert_allclose(ensemble.values, found[:, resamples.genes], atol=1e-4)
        assert not ensemble.weights.sum(axis=1, dtype=np.float64).any()
        assert not ensemble.weights[resamples.signs == 0].any()
        for values, signs, f_score in zip(ensemble.values, resamples.signs, ensemble.f_scores, strict=True):
            held = signs == 0
            truth = members[resamples.genes][held]
            assert f_score == pytest.approx(kcml_oracle.f_score(values[held], truth, settings.f_balance))
