import numpy as np
import pytest
from sklearn.decomposition import PCA

from kcml_assets.stats.components import principal_axes


@pytest.mark.parametrize("shape", [(60, 8), (8, 60), (80, 50), (50, 80)])
def test_the_axes_are_scikit_learns(shape):
    values = np.random.default_rng(0).normal(size=shape)
    squares, axes = principal_axes(values - values.mean(axis=0), 3)
    peer = PCA(3, svd_solver="full").fit(values)
    np.testing.assert_allclose(axes.T, peer.components_, atol=1e-9)
    np.testing.assert_allclose(squares * len(values) / (len(values) - 1), peer.explained_variance_)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rank", [0, 2])
def test_rounding_error_is_no_component(dtype, rank):
    random = np.random.default_rng(0)
    values = (random.normal(size=(30, rank)) @ random.normal(size=(rank, 9))).astype(dtype)
    assert principal_axes(values, 5)[1].shape == (9, rank)
    assert principal_axes(values.T, 5)[1].shape == (30, rank)
