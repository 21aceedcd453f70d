"""The joint model: everything that is learnt from one set of teaching genes, and how it scores others."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kcml_assets.classifiers.joint.blend import Blend, Examples, fit_blends
from kcml_assets.classifiers.joint.evidence import Reference
from kcml_assets.classifiers.joint.lessons import learn_lessons

NEGATIVES_A_MEMBER = 3
MIN_NEGATIVES = 20_000
# The blend has few weights, so more genes than this teach it nothing new.
MAX_EXAMPLE_GENES = 20_000
CENTRING_GENES = 1024


@dataclass(frozen=True)
class View:
    """A screen as the model sees it."""

    points: Tensor  # its genes x dimensions
    row: Tensor  # for every gene of the problem, its row in `points`, or -1

    def holding(self, genes: Tensor) -> Tensor:
        return genes[self.row[genes] >= 0]


@dataclass(frozen=True)
class Voice:
    """One screen's term in the sum that is a gene's score."""

    reference: Reference
    own: Tensor  # for every gene of the problem, its row in the reference, or -1
    blend: Blend
    centre: Tensor

    def say(self, points: Tensor, own: Tensor) -> Tensor:
        said = points.new_empty(len(points), len(self.centre))
        for block, evidence in self.reference.evidence(points, own):
            said[block] = self.blend.log_odds(evidence) - self.centre
        return said


class JointModel:
    """Learns from the `teaching` genes' labels alone. `labels` is genes x terms."""

    def __init__(self, views: Sequence[View], labels: Tensor, teaching: Tensor, seed: int) -> None:
        self.views, self.seed = views, seed
        rng = np.random.default_rng(seed)
        held = [view.holding(teaching) for view in views]
        self.lessons = [
            learn_lessons(view.points[view.row[genes]], labels[genes])
            for view, genes in zip(views, held, strict=True)
        ]
        references = self._references(labels, teaching)

        prevalence = (labels[teaching].sum(0) + 0.5) / (len(teaching) + 1)
        teaching = teaching[rng.permutation(len(teaching))[:MAX_EXAMPLE_GENES]]
        genes, terms, negative_share = _sample_pairs(labels[teaching], rng)
        examples = [
            _examples(view, *reference, teaching, genes, terms)
            for view, reference in zip(views, references, strict=True)
        ]
        offsets = torch.logit(prevalence)[terms] - np.log(negative_share)
        rarity = prevalence.log().mean() - prevalence.log()
        blends = fit_blends(examples, labels[teaching[genes], terms], offsets, rarity, rng)

        self.voices = []
        for view, (reference, own), blend in zip(views, references, blends, strict=True):
            some = view.holding(teaching)[:CENTRING_GENES]
            said = Voice(reference, own, blend, torch.zeros_like(rarity)).say(
                view.points[view.row[some]], own[some]
            )
            # A screen's average gene scores zero, as does a gene that it lacks.
            self.voices.append(Voice(reference, own, blend, said.mean(0)))

    def consult(self, labels: Tensor, genes: Tensor) -> None:
        """From now on take evidence from these genes, to score those that did not teach. No weight changes."""
        self.lessons = [lessons[-1:] for lessons in self.lessons]
        self.voices = [
            Voice(*reference, voice.blend, voice.centre)
            for reference, voice in zip(self._references(labels, genes), self.voices, strict=True)
        ]

    def contributions(self, genes: Tensor) -> Iterator[Tensor]:
        """Each screen's part of the score: genes x terms."""
        for view, voice in zip(self.views, self.voices, strict=True):
            held = view.row[genes] >= 0
            part = view.points.new_zeros(len(genes), len(voice.centre))
            part[held] = voice.say(view.points[view.row[genes[held]]], voice.own[genes[held]])
            yield part

    def score(self, genes: Tensor) -> Tensor:
        """Log odds of membership relative to an average gene: genes x terms."""
        parts = self.contributions(genes)
        total = next(parts)
        for part in parts:
            total += part
        return total

    def _references(self, labels: Tensor, genes: Tensor) -> list[tuple[Reference, Tensor]]:
        references = []
        for view, lessons in zip(self.views, self.lessons, strict=True):
            held = view.holding(genes)
            own = torch.full_like(view.row, -1)
            own[held] = torch.arange(len(held), device=own.device)
            references.append((Reference(view.points[view.row[held]], labels[held], lessons, self.seed), own))
        return references


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums that are split among threads round differently with their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def _sample_pairs(labels: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor, float]:
    """Rows and terms of all members and of a share of the other pairs, in row order, and that share."""
    share = min(1.0, max(NEGATIVES_A_MEMBER * int(labels.sum()), MIN_NEGATIVES) / labels.numel())
    drawn = torch.as_tensor(rng.random(labels.shape, dtype=np.float32) < share, device=labels.device)
    rows, terms = (labels | drawn).nonzero().T
    return rows, terms, share


def _examples(
    view: View, reference: Reference, own: Tensor, genes: Tensor, rows: Tensor, terms: Tensor
) -> Examples:
    """A screen's leave-one-out evidence on the pairs (`genes[rows]`, `terms`)."""
    holds = (view.row[genes] >= 0).nonzero()[:, 0]
    examples, pairs, traits = [], [], []
    for block, evidence in reference.evidence(view.points[view.row[genes[holds]]], own[genes[holds]]):
        place = torch.full_like(genes, -1)
        place[holds[block]] = torch.arange(len(block), device=place.device)
        here = (place[rows] >= 0).nonzero()[:, 0]
        examples.append(here)
        pairs.append(evidence.pairs[:, place[rows[here]], terms[here]].T)
        traits.append(evidence.genes[place[rows[here]]])

    def padded(parts: list[Tensor]) -> Tensor:
        values = parts[0].new_zeros(len(rows), parts[0].shape[1])
        values[torch.cat(examples)] = torch.cat(parts)
        return values

    return Examples(view.row[genes[rows]] >= 0, padded(pairs), padded(traits), terms)
