"""Nearest neighbours in time linear in the genes: exact for any one genome, by cells beyond that."""

import torch
from torch import Tensor

from kcml_assets.stats.neighbours import searches

BLOCK = 512


def nearest(queries: Tensor, reference: Tensor, own: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Squared distances and rows of the `count` nearest reference points, nearest first.

    `own` holds each query's row in the reference, which is never its neighbour, or -1.
    """
    distances = queries.new_empty(len(queries), count)
    rows = own.new_empty(len(queries), count)
    for search in searches(queries.cpu().numpy(), reference.cpu().numpy()):
        group, candidates = (torch.as_tensor(chosen, device=own.device) for chosen in search)
        points = reference[candidates]
        squares = points.square().sum(1)
        position = own.new_full((len(reference) + 1,), -1)
        position[candidates] = torch.arange(len(candidates), device=own.device)
        for block in group.split(BLOCK):
            partial = torch.addmm(squares, queries[block], points.T, alpha=-2)
            itself = position[own[block]]
            partial[itself >= 0, itself[itself >= 0]] = torch.inf
            closest, found = partial.topk(count, largest=False)
            distances[block] = closest + queries[block].square().sum(1, keepdim=True)
            rows[block] = candidates[found]
    return distances.clamp_(min=0), rows
