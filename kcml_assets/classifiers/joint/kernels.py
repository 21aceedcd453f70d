"""Two kernel regressions of all terms at once, each of which can leave a gene's own labels out exactly.

Both weigh the reference genes by phenotype alone, so one set of weights serves every term.
"""

import torch
from torch import Tensor

from kcml_assets.classifiers.joint.neighbours import nearest

NEIGHBOURS = 96
LOCAL_SHARPNESS = 2.0
LOCAL_NOISE = 1.0

LANDMARKS = 1200
BROAD_SHARPNESS = 1.5
PENALTIES = (2.0, 30.0)

BLOCK = 128


def gaussian(a: Tensor, b: Tensor, sharpness: float) -> Tensor:
    """exp(-sharpness |a - b|^2) between rows, for two matrices or two batches of them."""
    exponent = (
        (a @ b.mT).mul_(2).sub_(a.square().sum(-1)[..., :, None]).sub_(b.square().sum(-1)[..., None, :])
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
        among = gaussian(points, points, LOCAL_SHARPNESS)
        among.diagonal(dim1=1, dim2=2).add_(LOCAL_NOISE)
        towards = torch.exp(-LOCAL_SHARPNESS * distances[block, :, None])
        weights[block] = torch.cholesky_solve(towards, torch.linalg.cholesky(among))[..., 0]
    return weights, rows, distances


class LandmarkRidge:
    """Low-rank kernel ridge regression (Nystrom), at each of `PENALTIES`."""

    def __init__(self, landmarks: Tensor, reference: Tensor, targets: Tensor) -> None:
        self.landmarks, self.targets = landmarks, targets
        eye = torch.eye(len(landmarks), device=landmarks.device)
        root = torch.linalg.cholesky(gaussian(landmarks, landmarks, BROAD_SHARPNESS) + 3e-3 * eye)
        gram, moments = torch.zeros_like(eye), targets.new_zeros(len(eye), targets.shape[1])
        whiten = torch.linalg.solve_triangular(root, eye, upper=False).T
        for points, values in zip(reference.split(4096), targets.split(4096), strict=True):
            features = gaussian(points, landmarks, BROAD_SHARPNESS) @ whiten
            gram.addmm_(features.T, features)
            moments.addmm_(features.T, values)
        # In a basis where the penalised Gram matrix is the identity, a gene's leverage is its squared length.
        self.solutions = []
        for penalty in PENALTIES:
            inverse = torch.linalg.solve_triangular(
                torch.linalg.cholesky(gram + penalty * eye), eye, upper=False
            )
            self.solutions.append((whiten @ inverse.T, inverse @ moments))

    def predict(self, queries: Tensor, own: Tensor) -> list[Tensor]:
        """Queries x terms at each penalty. A query with a row in the reference is left out, in closed form."""
        similarity, own_targets = gaussian(queries, self.landmarks, BROAD_SHARPNESS), self.targets[own]
        predictions = []
        for basis, coefficients in self.solutions:
            features = similarity @ basis
            leverage = (features.square().sum(1) * (own >= 0))[:, None]
            predictions.append((features @ coefficients).sub_(leverage * own_targets).div_(1 - leverage))
        return predictions
