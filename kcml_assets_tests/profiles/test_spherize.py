import numpy as np
import pandas as pd
import pytest

from kcml_assets.errors import InputError
from kcml_assets.profiles.spherize import fit_spherizer


def correlated(n, width, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(n, width)) @ random.normal(size=(width, width)) + 5


@pytest.mark.parametrize(("n", "width"), [(200, 10), (11, 10), (10, 10), (6, 40), (2, 3)])
def test_equals_the_published_formula(n, width):
    controls, wells = correlated(n, width), correlated(7, width, seed=1)
    vectors, variances, _ = np.linalg.svd(np.cov(controls.T))
    expected = (wells - controls.mean(axis=0)) @ vectors @ np.diag((variances + 0.01) ** -0.5) @ vectors.T
    np.testing.assert_allclose(fit_spherizer(controls).transform(wells), expected, atol=1e-7)


def test_spherized_controls_have_identity_covariance():
    controls = correlated(300, 8)
    np.testing.assert_allclose(
        np.cov(fit_spherizer(controls, 1e-12).transform(controls).T), np.eye(8), atol=1e-6
    )


@pytest.mark.parametrize(("n", "width"), [(100, 12), (12, 100)])
def test_agrees_with_pycytominer(n, width):
    from pycytominer.operations import Spherize

    controls = correlated(n, width)
    # Where the controls do not vary, pycytominer's scale is its own; mixtures of controls stay clear of that.
    wells = np.random.default_rng(2).dirichlet(np.ones(n), 9) @ controls
    peer = Spherize(epsilon=1e-10, method="ZCA", return_numpy=True).fit(pd.DataFrame(controls))
    found = fit_spherizer(controls, 1e-10).transform(wells)
    np.testing.assert_allclose(found, peer.transform(pd.DataFrame(wells)), atol=1e-5)


def test_many_features_need_no_square_matrix():
    controls = np.random.default_rng(0).normal(size=(5, 200_000))
    fitted = fit_spherizer(controls)
    assert fitted.axes.shape == (4, 200_000)
    assert np.isfinite(fitted.transform(controls)).all()


def test_one_control_is_refused():
    with pytest.raises(InputError, match="at least 2"):
        fit_spherizer(np.ones((1, 4)))
