import numpy as np
import pytest
import torch
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_ridge import KernelRidge

from kcml_assets.classifiers.joint import local, neighbours, ridge
from kcml_assets.classifiers.joint.lessons import PARTS, learn_lessons


def points(*shape, seed=0):
    return torch.as_tensor(np.random.default_rng(seed).normal(0, 0.5, shape)).float()


def test_the_closed_form_equals_a_refit_without_the_gene():
    genes, targets = points(40, 6), points(40, 3, seed=1)
    light, heavy = ridge.kernel_ridge(genes, genes, targets).predict(genes, torch.arange(40))
    stretched = genes.numpy() * [1, 1, 1, 1, 1, ridge.STRENGTH_STRETCH]
    for predicted, penalty in ((light, 2), (heavy, 30)):
        for gene in (0, 17):
            others = np.arange(40) != gene
            plain = KernelRidge(alpha=penalty, kernel="rbf", gamma=ridge.SHARPNESS)
            expected = plain.fit(stretched[others], targets[others]).predict(stretched[[gene]])[0]
            np.testing.assert_allclose(predicted[gene], expected, rtol=0.03, atol=2e-4)


def test_local_weights_are_a_gaussian_process_on_the_neighbours():
    genes, values = points(150, 4), points(150, seed=1)
    weights, rows, _ = local.local_weights(genes[:3], genes, torch.arange(3))
    for gene in range(3):
        assert gene not in rows[gene]
        plain = GaussianProcessRegressor(
            RBF((2 * local.SHARPNESS) ** -0.5), alpha=local.NOISE, optimizer=None
        )
        expected = plain.fit(genes[rows[gene]].numpy(), values[rows[gene]].numpy()).predict(
            genes[[gene]].numpy()
        )
        assert float(weights[gene] @ values[rows[gene]]) == pytest.approx(expected[0], abs=1e-4)


def test_neighbours_are_exact_and_the_search_by_cells_finds_nearly_all(monkeypatch):
    genes, own = points(1500, 4), torch.arange(1500)
    plain = torch.cdist(genes, genes).fill_diagonal_(torch.inf).square().topk(5, largest=False)
    np.testing.assert_allclose(neighbours.nearest(genes, genes, own, 5)[0], plain.values, atol=1e-5)
    monkeypatch.setattr("kcml_assets.stats.neighbours.CANDIDATES", 500)
    monkeypatch.setattr("kcml_assets.stats.neighbours.CELL", 16)
    _, rows = neighbours.nearest(genes, genes, own, 5)
    assert (rows != own[:, None]).all()
    assert (rows[:, :, None] == plain.indices[:, None]).any(2).float().mean() > 0.95


def test_a_parts_lesson_ignores_its_labels_and_stretches_the_axis_that_matters():
    genes = points(500, 7)
    labels = torch.stack([genes[:, 2] > 0.5, genes[:, 2] < -0.5], dim=1)
    flipped = labels ^ (torch.arange(500) % PARTS == 1)[:, None]
    lessons, after = learn_lessons(genes, labels), learn_lessons(genes, flipped)
    for name in ("mean", "spread", "sharing"):
        torch.testing.assert_close(getattr(lessons[1], name), getattr(after[1], name))
    assert not torch.allclose(lessons[0].mean, after[0].mean)
    assert lessons[-1].metric.norm(dim=1).argmax() == 2
