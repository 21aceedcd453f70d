"""Local regression: weights on a gene's nearest neighbours, which serve every term."""

import torch
from torch import Tensor

from kcml_assets.classifiers.joint.neighbours import nearest
from kcml_assets.classifiers.joint.processor import product

NEIGHBOURS = 96
SHARPNESS = 2.0
NOISE = 1.0

BLOCK = 128


def gaussian(a: Tensor, b: Tensor, sharpness: float) -> Tensor:
    """exp(-sharpness |a - b|^2) between rows, for two matrices or two batches of them."""
    exponent = (
        product(a, b.mT).mul_(2).sub_(a.square().sum(-1)[..., :, None]).sub_(b.square().sum(-1)[..., None, :])
    )
    return exponent.mul_(sharpness).exp_()


def local_weights(queries: Tensor, reference: Tensor, own: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Gaussian-process weights on each query's nearest genes (Vecchia), with their rows and distances.

    Unlike a vote, neighbours that repeat each other share their weight.
    """
    distances, rows = nearest(queries, reference, own, min(NEIGHBOURS, len(reference) - 1))
    weights = torch.empty_like(distances)
    for start in range(0, len(queries), BLOCK):
        block = slice(start, start + BLOCK)
        points = reference[rows[block]]
        among = gaussian(points, points, SHARPNESS)
        among.diagonal(dim1=1, dim2=2).add_(NOISE)
        towards = torch.exp(-SHARPNESS * distances[block, :, None])
        weights[block] = torch.cholesky_solve(towards, torch.linalg.cholesky(among))[..., 0]
    return weights, rows, distances
