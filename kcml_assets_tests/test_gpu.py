"""The GPU paths: against the CPU's where there is a GPU, and as far as they can be checked where there is none."""

import numpy as np
import pytest
import torch

from kcml_assets.classifiers.fusion import Screen
from kcml_assets.classifiers.joint import JointClassifier, fit_joint, terms
from kcml_assets.compute import Compute
from kcml_assets.errors import InputError
from kcml_assets_tests.classifiers.joint.test_joint import simulate

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def test_asking_for_an_absent_gpu_is_an_error(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert Compute("auto").torch_device() == "cpu"
    with pytest.raises(InputError, match="finds no GPU on this machine"):
        Compute("cuda").torch_device()


@pytest.mark.parametrize(("with_gpu", "expected"), [({"a", "b"}, "cuda"), ({"a"}, "cpu")])
def test_a_cluster_uses_gpus_only_if_every_worker_has_one(monkeypatch, with_gpu, expected):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("kcml_assets.compute._has_gpu", lambda dask_worker: dask_worker.name in with_gpu)
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp"
    ) as cluster:
        cluster.worker_spec = dict.fromkeys("ab", cluster.new_spec)
        cluster.scale(2)
        cluster.wait_for_workers(2, timeout=60)
        assert Compute("auto", cluster.scheduler_address).torch_device() == expected
        if expected == "cpu":
            with pytest.raises(InputError, match=r"finds no GPU on tcp://127\.0\.0\.1"):
                Compute("cuda", cluster.scheduler_address).check()


def test_the_joint_learner_makes_no_tensor_off_its_device():
    """On a GPU, a tensor made on the default device is the usual fault. Here that device can hold no value."""
    problem = simulate(n_genes=150)
    screens = [Screen(name, np.arange(150), problem.profiles) for name in "ab"]
    _, expected = terms._fit_fold(terms._plan(problem, screens, "cpu"), 0)
    with torch.device("meta"):
        _, scores = terms._fit_fold(terms._plan(problem, screens, "cpu"), 0)
        fitted = JointClassifier().fit(problem.profiles, problem.labels.T)
        assert np.isfinite(fitted.decision_function(problem.profiles)).all()
    np.testing.assert_array_equal(scores, expected)


@needs_gpu
def test_the_joint_learner_scores_alike_on_the_gpu():
    problem = simulate()
    on_gpu, on_cpu = (fit_joint(problem, Compute(device)) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu.scores, on_cpu.scores, atol=0.02)


@needs_gpu
def test_cells_embed_alike_on_the_gpu():
    from kcml_assets.profiles.embedding import Embedder, pretrained_network

    crops = np.random.default_rng(0).random((4, 2, 128, 128), np.float32)
    on_gpu, on_cpu = (torch.from_numpy(Embedder(pretrained_network(), d)(crops)) for d in ("cuda", "cpu"))
    assert torch.cosine_similarity(on_gpu, on_cpu).min() > 0.99
