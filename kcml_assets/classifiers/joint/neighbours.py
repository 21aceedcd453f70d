"""Nearest neighbours in time linear in the genes: exact for any one genome, by cells beyond that."""

import torch
from torch import Tensor

# The most reference genes that one query is compared with.
CANDIDATES = 24_000
CELL = 512
BLOCK = 512


def nearest(queries: Tensor, reference: Tensor, own: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Squared distances and rows of the `count` nearest reference points, nearest first.

    `own` holds each query's row in the reference, which is never its neighbour, or -1.
    """
    distances = queries.new_empty(len(queries), count)
    rows = own.new_empty(len(queries), count)
    for group, candidates in _searches(queries, reference):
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


def _searches(queries: Tensor, reference: Tensor) -> list[tuple[Tensor, Tensor]]:
    """Groups of queries, each with the reference rows to search."""
    if len(reference) <= CANDIDATES:
        everyone = [torch.arange(len(points), device=points.device) for points in (queries, reference)]
        return [(everyone[0], everyone[1])]
    centres = reference[::CELL]
    query_cells, reference_cells = (torch.cdist(points, centres).argmin(1) for points in (queries, reference))
    cell_distances = torch.cdist(centres, centres)
    return [
        (
            (query_cells == cell).nonzero()[:, 0],
            cell_distances[cell, reference_cells].topk(CANDIDATES, largest=False).indices,
        )
        for cell in query_cells.unique()
    ]
