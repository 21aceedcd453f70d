"""Ridge regression of all terms at once, which leaves a gene's own labels out in closed form."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from kcml_assets.classifiers.joint.local import gaussian
from kcml_assets.classifiers.joint.processor import product

SHARPNESS = 1.5
# Broad trends follow a phenotype's strength more than close neighbours do.
STRENGTH_STRETCH = 1.75
BLOCK = 4096


class Ridge:
    """One fit for each penalty. `features` maps points to columns, and `prior` is the penalty's matrix."""

    def __init__(
        self,
        features: Callable[[Tensor], Tensor],
        prior: Tensor,
        penalties: Sequence[float],
        reference: Tensor,
        targets: Tensor,
    ) -> None:
        self.features, self.targets = features, targets
        # Whitening first keeps the Gram matrix well enough conditioned for single precision.
        whiten = _inverse_root(prior)
        gram, moments = torch.zeros_like(prior), targets.new_zeros(len(prior), targets.shape[1])
        for points, values in zip(reference.split(BLOCK), targets.split(BLOCK), strict=True):
            columns = product(features(points), whiten)
            gram += product(columns.T, columns)
            moments += product(columns.T, values)
        # In a basis where the penalised Gram matrix is the identity, a gene's leverage is its squared length.
        roots = [
            _inverse_root(gram + penalty * torch.eye(len(gram), device=gram.device)) for penalty in penalties
        ]
        self.fits = [(product(whiten, root), product(root.T, moments)) for root in roots]

    def predict(self, queries: Tensor, own: Tensor) -> list[Tensor]:
        """Queries x targets at each penalty. `own` is each query's row in the reference, or -1."""
        columns, own_targets = self.features(queries), self.targets[own]
        predictions = []
        for basis, coefficients in self.fits:
            placed = product(columns, basis)
            leverage = (placed.square().sum(1) * (own >= 0))[:, None]
            predictions.append(product(placed, coefficients).sub_(leverage * own_targets).div_(1 - leverage))
        return predictions


def kernel_ridge(landmarks: Tensor, reference: Tensor, targets: Tensor) -> Ridge:
    """A Gaussian kernel at low rank (Nystrom), lightly and heavily penalised."""
    stretch = torch.ones_like(landmarks[0])
    stretch[-1] = STRENGTH_STRETCH
    features = partial(_similarities, landmarks=landmarks * stretch, stretch=stretch)
    prior = features(landmarks)
    prior.diagonal().add_(3e-3)
    return Ridge(features, prior, (2.0, 30.0), reference, targets)


def linear_ridge(reference: Tensor, targets: Tensor) -> Ridge:
    """For a term that shifts a few features and leaves the rest to noise, where neighbours say little."""
    prior = torch.eye(reference.shape[1], device=reference.device)
    return Ridge(
        partial(_lengthened, centre=_lengthened(reference, 0).mean(0)), prior, (10.0,), reference, targets
    )


def _similarities(points: Tensor, landmarks: Tensor, stretch: Tensor) -> Tensor:
    return gaussian(points * stretch, landmarks, SHARPNESS)


def _lengthened(points: Tensor, centre: Tensor | float) -> Tensor:
    return points * (1.5 * points[:, -1:]).exp().clamp(max=3) - centre


def _inverse_root(matrix: Tensor) -> Tensor:
    eye = torch.eye(len(matrix), device=matrix.device)
    return torch.linalg.solve_triangular(torch.linalg.cholesky(matrix), eye, upper=False).T
