"""The joint learner on a problem: the sealed test, the thresholds, and every gene's out-of-fold score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.classifiers.fusion import Screen, screen_signal
from kcml_assets.classifiers.joint.evidence import Reference, as_points
from kcml_assets.classifiers.joint.model import JointModel, View, references
from kcml_assets.classifiers.joint.processor import one_thread
from kcml_assets.classifiers.joint.thresholds import set_thresholds
from kcml_assets.classifiers.space import fit_space
from kcml_assets.compute import Compute

# The sealed genes are fold 0, and the training genes are dealt into the others.
FOLDS = 3
THREADS = Compute()


@dataclass(frozen=True)
class Job:
    problem: Problem
    screens: Sequence[Screen]
    points: list[tuple[np.ndarray, np.ndarray]]
    folds: np.ndarray
    device: str

    @cached_property
    def views(self) -> list[View]:
        views = []
        for screen, (direction, strength) in zip(self.screens, self.points, strict=True):
            row = np.full(len(self.folds), -1)
            row[screen.genes] = np.arange(len(screen.genes))
            views.append(
                View(as_points(direction, strength, self.device), torch.as_tensor(row, device=self.device))
            )
        return views

    @cached_property
    def labels(self) -> torch.Tensor:
        return torch.as_tensor(self.problem.labels.T.copy(), device=self.device)

    @cached_property
    def everyone(self) -> list[tuple[Reference, torch.Tensor]]:
        """What every fold consults once it has learnt. The folds of one process share it."""
        return references(self.views, self.labels, self.genes(self.folds >= 0), self.problem.seed)

    def genes(self, chosen: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(np.flatnonzero(chosen), device=self.device)


def fit_joint(problem: Problem, compute: Compute = THREADS) -> TermFits:
    """Learn all of a screen's terms together."""
    everyone = np.arange(len(problem.sealed))
    return fit_fusion(problem, [Screen("", everyone, problem.profiles)], compute)


def fit_fusion(problem: Problem, screens: Sequence[Screen], compute: Compute = THREADS) -> TermFits:
    """Learn from several screens, which stand in for `problem.profiles`. See `classifiers.fusion`.

    With two or more, `details["screens"]` says which of them carry each term's signal.
    """
    with one_thread():
        job = _plan(problem, screens, compute.torch_device())
        (fits, first), *others = compute.map(_fit_fold, job, range(FOLDS), "joint model folds")
    assert fits is not None
    fits.scores = np.empty(problem.labels.shape, np.float32)
    for fold, scores in enumerate([first, *(scores for _, scores in others)]):
        fits.scores[:, job.folds == fold] = scores
    fits.called = fits.scores > fits.thresholds[:, None]
    return fits


def sealed_scores(problem: Problem, screens: Sequence[Screen], device: str = "cpu") -> np.ndarray:
    """The `sealed_scores` of `fit_fusion`, without the cost of thresholds and of the refit."""
    with one_thread():
        job = _plan(problem, screens, device)
        return _by_term(_teach(job, 0).score(job.genes(problem.sealed)))


def _plan(problem: Problem, screens: Sequence[Screen], device: str) -> Job:
    folds = np.zeros(len(problem.sealed), int)
    training = np.random.default_rng(problem.seed).permutation(np.flatnonzero(~problem.sealed))
    folds[training] = 1 + np.arange(len(training)) % (FOLDS - 1)
    points = [fit_space(screen.profiles).place(screen.profiles) for screen in screens]
    return Job(problem, screens, points, folds, device)


def _teach(job: Job, fold: int) -> JointModel:
    """The model that has seen no label of this fold."""
    return JointModel(job.views, job.labels, job.genes(job.folds != fold), job.problem.seed)


def _fit_fold(job: Job, fold: int) -> tuple[TermFits | None, np.ndarray]:
    with one_thread():
        model = _teach(job, fold)
        fits = _sealed_test(job, model) if fold == 0 else None
        model.consult(job.everyone)
        return fits, _by_term(model.score(job.genes(job.folds == fold)))


def _sealed_test(job: Job, model: JointModel) -> TermFits:
    problem = job.problem
    thresholds, recall = set_thresholds(
        _by_term(model.score(job.genes(~problem.sealed))),
        problem.labels[:, ~problem.sealed],
        problem.sealed.sum(),
    )
    parts = [_by_term(part) for part in model.contributions(job.genes(problem.sealed))]
    details = {"screens": screen_signal(problem, job.screens, parts)} if len(parts) > 1 else {}
    return TermFits(
        problem.term_ids, np.sum(parts, axis=0), thresholds, recall, np.empty(0), np.empty(0), details
    )


def _by_term(scores: torch.Tensor) -> np.ndarray:
    return scores.T.contiguous().cpu().numpy()
