"""What one screen says about each gene and term, from the labels of other genes only."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from kcml_assets.classifiers.joint.kernels import LANDMARKS, LandmarkRidge, local_weights

# How much a difference in strength counts beside a difference in direction.
STRENGTH_WEIGHT = 0.2
# Combinations of terms that vary this many times as much as one term keep half their weight.
SHARING = 10.0
BLOCK = 512


@dataclass(frozen=True)
class Evidence:
    pairs: Tensor  # kinds x genes x terms
    genes: Tensor  # genes x traits


def as_points(direction: np.ndarray, strength: np.ndarray, device: str) -> Tensor:
    return torch.as_tensor(np.column_stack([direction, STRENGTH_WEIGHT * strength]), device=device).float()


class Targets:
    """Labels as regression targets, and how terms go together, which includes the ontology's hierarchy."""

    def __init__(self, labels: Tensor) -> None:
        weighted = _discounted(labels)
        self.mean = weighted.mean(0)
        self.spread = weighted.std(0, correction=0).clamp(min=1e-3)
        weighted.sub_(self.mean).div_(self.spread)
        variances, axes = torch.linalg.eigh((weighted.T @ weighted / len(labels)).double())
        kept = variances.clamp(min=0) / (variances.clamp(min=0) + SHARING)
        self.sharing = ((axes * kept) @ axes.T).float()

    def of(self, labels: Tensor) -> Tensor:
        return _discounted(labels).sub_(self.mean).div_(self.spread)


def _discounted(labels: Tensor) -> Tensor:
    """A gene in hundreds of terms says less about each than a gene in three."""
    return labels * (labels.sum(1, keepdim=True) + 5.0) ** -0.3


class Reference:
    """A screen's labelled genes, ready to speak about any gene, themselves included."""

    def __init__(self, points: Tensor, labels: Tensor, targets: Targets, rng: np.random.Generator) -> None:
        self.points, self.targets, self.sharing = points, targets.of(labels), targets.sharing
        # Strong phenotypes are rare and tell the most, so they get more than their share of landmarks.
        lot = points[:, -1].cpu().numpy() / STRENGTH_WEIGHT + rng.gumbel(size=len(points))
        self.ridge = LandmarkRidge(points[np.argsort(-lot)[:LANDMARKS]], points, self.targets)

    def evidence(self, queries: Tensor, own: Tensor) -> Iterator[tuple[slice, Evidence]]:
        """Evidence on the queries, a block at a time. `own` is each one's row here, or -1."""
        weights, rows, distances = local_weights(queries, self.points, own)
        for start in range(0, len(queries), BLOCK):
            block = slice(start, start + BLOCK)
            local = embedding_bag(rows[block], self.targets, per_sample_weights=weights[block], mode="sum")
            alone = torch.stack([local, *self.ridge.predict(queries[block], own[block])])
            pairs = torch.cat([alone, alone @ self.sharing])
            near = distances[block]
            traits = [
                queries[block, -1],
                queries[block, 0].abs(),
                near[:, 0],
                near[:, :10].mean(1),
                near[:, -1],
                *alone.mean(2),
                *(pairs.square().mean(2) + 1e-8).log(),
            ]
            yield block, Evidence(pairs, torch.stack(traits, dim=1))
