"""The second stage: a small network, shared by all terms, that turns a screen's evidence into log odds."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, silu
from torch.optim.adam import adam

from kcml_assets.classifiers.joint.evidence import PRIOR_SLOPES, Evidence

HIDDEN = 32
BATCH = 4096
STEPS = 500
LEARNING_RATE = 0.01
# The pull towards `PRIOR_SLOPES`. It decides when members are few, and fades when they are many.
PRIOR_STRENGTH = 30.0
# Evidence counts in full up to this many times its mean size, and by its logarithm beyond.
LINEAR_RANGE = 4.0
# A gene's traits recur with each of its terms. Without noise on them, the network learns the gene by heart.
TRAIT_NOISE = 0.7
# People read the top of a ranking, so an example gains this much weight for each deviation of evidence.
TOP_WEIGHT = 2.0


@dataclass(frozen=True)
class Examples:
    """One screen's evidence on sampled gene-term pairs. Rows of genes that it does not hold are zero."""

    held: Tensor
    pairs: Tensor  # examples x kinds
    genes: Tensor  # examples x traits
    terms: Tensor  # examples


class Blend(nn.Module):
    def __init__(self, examples: Examples, rarity: Tensor, rng: np.random.Generator) -> None:
        super().__init__()
        pairs, genes = examples.pairs[examples.held], examples.genes[examples.held]
        self.rarity, self.prior = rarity, pairs.new_tensor(PRIOR_SLOPES)
        self.scale = LINEAR_RANGE * pairs.abs().mean(0).clamp(min=1e-6)
        self.gene_mean, self.gene_spread = genes.mean(0), genes.std(0, correction=0).clamp(min=1e-3)

        def weights(*shape: int, spread: float) -> nn.Parameter:
            return nn.Parameter(pairs.new_tensor(rng.normal(0, spread, shape)))

        self.from_pairs = weights(pairs.shape[1], HIDDEN, spread=0.2)
        self.from_genes = weights(genes.shape[1], HIDDEN, spread=0.1)
        self.from_terms, self.bias = weights(HIDDEN, spread=0.1), weights(HIDDEN, spread=0.1)
        self.out, self.slopes = weights(HIDDEN, spread=0), weights(pairs.shape[1], spread=0)

    def forward(self, pairs: Tensor, genes: Tensor, rarity: Tensor) -> Tensor:
        pairs = pairs / self.scale
        pairs = pairs.sign() * pairs.abs().log1p()
        genes = ((genes - self.gene_mean) / self.gene_spread).clamp(-5, 5)
        hidden = pairs @ self.from_pairs
        hidden += genes @ self.from_genes + self.bias
        hidden += rarity[:, None] * self.from_terms
        return silu(hidden) @ self.out + pairs @ (self.slopes + self.prior)

    @torch.no_grad()
    def log_odds(self, evidence: Evidence) -> Tensor:
        """Genes x terms."""
        # Few genes at a time, so that the hidden layer stays in the processor's cache.
        step = len(evidence.genes) if self.out.is_cuda else max(1, 8192 // len(self.rarity))
        blocks = zip(evidence.pairs.split(step, dim=1), evidence.genes.split(step), strict=True)
        return torch.cat([self(p.permute(1, 2, 0).contiguous(), g[:, None], self.rarity) for p, g in blocks])


def fit_blends(
    screens: list[Examples], members: Tensor, offsets: Tensor, rarity: Tensor, rng: np.random.Generator
) -> list[Blend]:
    """One blend a screen, trained together so that their sum plus `offsets` is each example's log odds."""
    blends = [Blend(examples, rarity, rng) for examples in screens]
    weights = [weight for blend in blends for weight in blend.parameters()]
    # Being held by a screen may go with being annotated. These take that up, and are then thrown away.
    presence = nn.Parameter(offsets.new_zeros(len(screens)))
    steps = int(np.clip(10 * len(members) / BATCH, 40, STEPS))
    pull = 2 * PRIOR_STRENGTH / len(members)
    optimisers = _Adam(weights, pull), _Adam([presence], 0)
    evidence = torch.stack(
        [(one.pairs / blend.scale).mean(1) for one, blend in zip(screens, blends, strict=True)]
    ).sum(0)
    importance = 1 + TOP_WEIGHT * (evidence / evidence.std().clamp(min=1e-9)).clamp(0, 6)
    importance /= importance.mean()
    for step in range(steps):
        batch = torch.as_tensor(
            rng.integers(len(members), size=min(BATCH, len(members))), device=members.device
        )
        log_odds = offsets[batch]
        for blend, examples, bonus in zip(blends, screens, presence, strict=True):
            traits = examples.genes[batch]
            noise = torch.as_tensor(rng.standard_normal(traits.shape, np.float32), device=traits.device)
            traits += TRAIT_NOISE * blend.gene_spread * noise
            said = blend(examples.pairs[batch], traits, rarity[examples.terms[batch]])
            log_odds = log_odds + examples.held[batch] * (said + bonus)
        binary_cross_entropy_with_logits(log_odds, members[batch].float(), importance[batch]).backward()
        for optimiser in optimisers:
            optimiser.step(LEARNING_RATE * min((step + 1) / 10, 1 - step / steps))
    return blends


class _Adam:
    """PyTorch's Adam, without its optimiser class, whose first use spends seconds importing the compiler."""

    def __init__(self, weights: list[nn.Parameter], decay: float) -> None:
        self.weights, self.decay = weights, decay
        self.moments = [[torch.zeros_like(weight) for weight in weights] for _ in range(2)]
        self.steps = [weight.new_zeros(()) for weight in weights]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        gradients = [weight.grad for weight in self.weights]
        defaults = {"amsgrad": False, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "maximize": False}
        adam(
            self.weights,
            gradients,
            *self.moments,
            [],
            self.steps,
            fused=True,
            lr=rate,
            weight_decay=self.decay,
            **defaults,
        )
        for weight in self.weights:
            weight.grad = None
