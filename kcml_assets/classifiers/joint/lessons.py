"""What labels say about a screen as a whole: how terms go together, and which axes of phenotype matter."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

from kcml_assets.classifiers.joint.processor import product

# Combinations of terms that vary this many times as much as one term keep half their weight.
SHARING = 10.0
# An axis is stretched by this power of its signal, as a multiple of the mean axis's within these bounds.
STRETCH = 0.3
LEAST, MOST = 0.05, 30.0
PARTS = 5


@dataclass(frozen=True)
class Lesson:
    # Of each term's targets, among this screen's genes: what sets them apart from other screens' is no evidence.
    mean: Tensor
    spread: Tensor
    # Terms x terms. Pools the evidence of terms that share genes, such as parents and their children.
    sharing: Tensor
    metric: Tensor

    def standardise(self, predicted: Tensor) -> Tensor:
        """Predictions of `as_targets`, as if each term's targets had been z-scores."""
        return (predicted[..., :-1] - predicted[..., -1:] * self.mean) / self.spread

    def remeasure(self, points: Tensor) -> Tensor:
        """The points with their directions under the learnt metric."""
        directions = points[:, :-2]
        turned = normalize(directions @ self.metric) * directions.norm(dim=1, keepdim=True)
        return torch.cat([turned, points[:, -2:]], dim=1)


def as_targets(labels: Tensor) -> Tensor:
    """Labels to regress on, and a last column of ones that tells how much weight a regression gave out.

    A gene in hundreds of terms says less about each than a gene in three.
    """
    discount = (labels.sum(1, keepdim=True) + 5.0) ** -0.3
    return torch.cat([labels * discount, torch.ones_like(discount)], dim=1)


def learn_lessons(points: Tensor, labels: Tensor) -> list[Lesson]:
    """A lesson learnt without each part of the genes (row modulo `PARTS`), and last one learnt from all.

    Even a mean that includes a gene's own label leaves a trace, which the blend would learn to read.
    """
    centred = points[:, :-2] - points[:, :-2].mean(0)
    variances, axes = torch.linalg.eigh((centred.T @ centred).double())
    whiten = (axes * (variances + 1e-3 * variances.mean() + 1e-9).rsqrt()).float()
    products = []
    for part in range(PARTS):
        targets = as_targets(labels[part::PARTS])
        products.append(product(torch.cat([centred[part::PARTS] @ whiten, targets], dim=1).T, targets))
    total = torch.stack(products).sum(0)
    return [_lesson(sums, whiten) for sums in (*(total - own for own in products), total)]


def _lesson(sums: Tensor, whiten: Tensor) -> Lesson:
    """`sums` are the products of whitened directions, and then of targets, with the targets."""
    moments = sums / sums[-1, -1].clamp(min=1)
    mean = moments[-1, :-1]
    covariance = moments[:-1, :-1] - moments[:-1, -1:] * mean
    with_axes, among_terms = covariance[: len(whiten)], covariance[len(whiten) :]
    # A term with no member here is given the spread of a quarter of one.
    spread = among_terms.diagonal().clamp(min=0.1 / sums[-1, -1].clamp(min=1)).sqrt()
    with_axes, correlation = with_axes / spread, among_terms / spread / spread[:, None]
    eye = torch.eye(len(mean), device=mean.device)
    sharing = torch.cholesky_solve(correlation, torch.linalg.cholesky(correlation + SHARING * eye))
    # Canonical correlation between directions and labels.
    signal, axes = torch.linalg.eigh((with_axes @ sharing @ with_axes.T).double())
    stretch = (signal / signal.mean().clamp(min=1e-30)).clamp(LEAST, MOST) ** STRETCH
    return Lesson(mean, spread, sharing, whiten @ (axes * stretch).float())
