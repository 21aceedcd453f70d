"""What a learner is given, and what every learner gives back."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Problem:
    """One screen and the terms to learn. Genes and terms are sorted, so row order in files has no effect."""

    profiles: np.ndarray  # genes x features, float32, finite, z-scored
    labels: np.ndarray  # terms x genes, bool
    sealed: np.ndarray  # genes, bool
    term_ids: list[str]
    seed: int


@dataclass
class TermFits:
    """A learner's answer for some terms. Each array has one row a term."""

    term_ids: list[str]
    # From a model that saw no sealed gene's label: terms x sealed genes, float32.
    sealed_scores: np.ndarray
    # A sealed score above this is a positive call. Set on training genes alone.
    thresholds: np.ndarray
    # Out-of-resample recall among the training genes, at that threshold.
    train_recall: np.ndarray
    # After the refit on all genes, each gene's out-of-fold score: terms x genes, float32.
    scores: np.ndarray
    # Whether the refit calls the gene a member: terms x genes, bool.
    called: np.ndarray
    # The fitted model as named frames of rows. Genes and features are positions in the problem.
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
