"""What one screen says about each gene and term, from the labels of other genes only."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from kcml_assets.classifiers.joint.lessons import PARTS, Lesson, as_targets
from kcml_assets.classifiers.joint.local import local_weights
from kcml_assets.classifiers.joint.processor import product
from kcml_assets.classifiers.joint.ridge import kernel_ridge, linear_ridge

# How much a difference in strength counts beside a difference in direction.
STRENGTH_WEIGHT = 0.2
LANDMARKS = 1500
# A neighbour's plain vote falls by a factor of e over this many places.
VOTE_REACH = 10
BLOCK = 512
# Log odds for each kind of evidence before any training: local regression, the vote, the light and heavy
# kernel ridges and the linear ridge; first for the term alone, then pooled with related terms.
PRIOR_SLOPES = (0, 0, 0, 0, 0, 0.5, 0, 0.5, 0, 0.2)


@dataclass(frozen=True)
class Evidence:
    pairs: Tensor  # kinds x genes x terms
    genes: Tensor  # genes x traits


def as_points(direction: np.ndarray, strength: np.ndarray, device: str) -> Tensor:
    """Rows of direction, what it lacks of unit length, and strength.

    Without the middle one, genes with no phenotype would lie at the centre and be everyone's neighbours.
    """
    blank = np.sqrt((1 - np.square(direction).sum(axis=1)).clip(min=0))
    return torch.as_tensor(
        np.column_stack([direction, blank, STRENGTH_WEIGHT * strength]), device=device
    ).float()


class Reference:
    """A screen's labelled genes, with the regressions that need no lesson."""

    def __init__(self, points: Tensor, labels: Tensor, seed: int) -> None:
        self.points, self.targets = points, as_targets(labels)
        # Strong phenotypes are rare and tell the most, so they get more than their share of landmarks.
        strength = points[:, -1].cpu().numpy() / STRENGTH_WEIGHT
        lot = 2 * strength + np.random.default_rng(seed).gumbel(size=len(points))
        landmarks = points[np.argsort(-lot)[:LANDMARKS]]
        self.ridges = kernel_ridge(landmarks, points, self.targets), linear_ridge(points, self.targets)


@dataclass(frozen=True)
class Witness:
    """A reference that is ready to speak about any gene, its own included."""

    reference: Reference
    own: Tensor  # for every gene of the problem, its row in the reference, or -1
    # Those of `learn_lessons` on the reference's genes, or just one for use on genes that did not teach it.
    lessons: list[Lesson]

    def evidence(self, queries: Tensor, own: Tensor) -> Iterator[tuple[Tensor, Evidence]]:
        """Rows of `queries` and the evidence on them, a block at a time. `own` is each one's row here, or -1."""
        parts = torch.where((own >= 0) & (len(self.lessons) > 1), own % PARTS, -1)
        for part in parts.unique().tolist():
            lesson, chosen = self.lessons[part], (parts == part).nonzero()[:, 0]
            found = local_weights(
                lesson.remeasure(queries[chosen]), lesson.remeasure(self.reference.points), own[chosen]
            )
            for block, *neighbours in zip(*(each.split(BLOCK) for each in (chosen, *found)), strict=True):
                yield block, self._weigh(lesson, queries[block], own[block], *neighbours)

    def _weigh(
        self, lesson: Lesson, queries: Tensor, own: Tensor, weights: Tensor, rows: Tensor, distances: Tensor
    ) -> Evidence:
        votes = torch.softmax(-torch.arange(rows.shape[1], device=rows.device) / VOTE_REACH, dim=0)
        predictions = [
            embedding_bag(rows, self.reference.targets, per_sample_weights=each, mode="sum")
            for each in (weights, votes.repeat(len(rows), 1))
        ]
        for ridge in self.reference.ridges:
            predictions += ridge.predict(queries, own)
        alone = lesson.standardise(torch.stack(predictions))
        shared = product(alone, lesson.sharing)
        traits = [
            queries[:, -1],
            queries[:, 0].abs(),
            distances[:, 0],
            distances[:, :10].mean(1),
            distances[:, -1],
            *alone.mean(2),
            *(shared.square().mean(2) + 1e-8).log(),
        ]
        return Evidence(torch.cat([alone, shared]), torch.stack(traits, dim=1))
