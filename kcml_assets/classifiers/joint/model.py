"""The joint model: everything that is learnt from one set of teaching genes, and how it scores others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from kcml_assets.classifiers.joint.blend import Blend, Examples, fit_blends
from kcml_assets.classifiers.joint.evidence import Reference, Witness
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

    witness: Witness
    blend: Blend
    centre: Tensor

    def say(self, points: Tensor, own: Tensor) -> Tensor:
        said = points.new_empty(len(points), len(self.centre))
        for block, evidence in self.witness.evidence(points, own):
            said[block] = self.blend.log_odds(evidence) - self.centre
        return said


class JointModel:
    """Learns from the `teaching` genes' labels alone. `labels` is genes x terms."""

    def __init__(self, views: Sequence[View], labels: Tensor, teaching: Tensor, seed: int) -> None:
        self.views = views
        rng = np.random.default_rng(seed)
        witnesses = []
        for view, (reference, own) in zip(views, references(views, labels, teaching, seed), strict=True):
            lessons = learn_lessons(reference.points, labels[view.holding(teaching)])
            witnesses.append(Witness(reference, own, lessons))

        prevalence = (labels[teaching].sum(0) + 0.5) / (len(teaching) + 1)
        teaching = teaching[rng.permutation(len(teaching))[:MAX_EXAMPLE_GENES]]
        genes, terms, negative_share = _sample_pairs(labels[teaching], rng)
        examples = [
            _examples(view, witness, teaching, genes, terms)
            for view, witness in zip(views, witnesses, strict=True)
        ]
        offsets = torch.logit(prevalence)[terms] - np.log(negative_share)
        rarity = prevalence.log().mean() - prevalence.log()
        blends = fit_blends(examples, labels[teaching[genes], terms], offsets, rarity, rng)

        self.voices = []
        for view, witness, blend in zip(views, witnesses, blends, strict=True):
            some = view.holding(teaching)[:CENTRING_GENES]
            said = Voice(witness, blend, torch.zeros_like(rarity)).say(
                view.points[view.row[some]], witness.own[some]
            )
            # A screen's average gene scores zero, as does a gene that it lacks.
            self.voices.append(Voice(witness, blend, said.mean(0)))

    def consult(self, others: Sequence[tuple[Reference, Tensor]]) -> None:
        """From now on take evidence from these `references`, to score genes that did not teach. No weight changes."""
        self.voices = [
            replace(voice, witness=Witness(reference, own, voice.witness.lessons[-1:]))
            for (reference, own), voice in zip(others, self.voices, strict=True)
        ]

    def contributions(self, genes: Tensor) -> Iterator[Tensor]:
        """Each screen's part of the score: genes x terms."""
        for view, voice in zip(self.views, self.voices, strict=True):
            held = view.row[genes] >= 0
            part = view.points.new_zeros(len(genes), len(voice.centre))
            part[held] = voice.say(view.points[view.row[genes[held]]], voice.witness.own[genes[held]])
            yield part

    def score(self, genes: Tensor) -> Tensor:
        """Log odds of membership relative to an average gene: genes x terms."""
        parts = self.contributions(genes)
        total = next(parts)
        for part in parts:
            total += part
        return total


def references(
    views: Sequence[View], labels: Tensor, genes: Tensor, seed: int
) -> list[tuple[Reference, Tensor]]:
    """Each screen's share of these genes as a reference, and every gene's row in that, or -1."""
    found = []
    for view in views:
        held = view.holding(genes)
        own = torch.full_like(view.row, -1)
        own[held] = torch.arange(len(held), device=own.device)
        found.append((Reference(view.points[view.row[held]], labels[held], seed), own))
    return found


def _sample_pairs(labels: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor, float]:
    """Rows and terms of all members and of a share of the other pairs, in row order, and that share."""
    share = min(1.0, max(NEGATIVES_A_MEMBER * int(labels.sum()), MIN_NEGATIVES) / labels.numel())
    drawn = torch.as_tensor(rng.random(labels.shape, dtype=np.float32) < share, device=labels.device)
    rows, terms = (labels | drawn).nonzero().T
    return rows, terms, share


def _examples(view: View, witness: Witness, genes: Tensor, rows: Tensor, terms: Tensor) -> Examples:
    """A screen's leave-one-out evidence on the pairs (`genes[rows]`, `terms`)."""
    holds = (view.row[genes] >= 0).nonzero()[:, 0]
    examples, pairs, traits = [], [], []
    for block, evidence in witness.evidence(view.points[view.row[genes[holds]]], witness.own[genes[holds]]):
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
