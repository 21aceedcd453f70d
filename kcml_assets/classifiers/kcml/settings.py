"""The KCML learner's settings. Imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    # Balanced SVMs in each try, and the share of the term's genes that each holds out.
    resamples: int = 30
    held_out: float = 0.3
    # A term's resamples draw their negatives from one pool, with this many for each positive.
    pool_ratio: float = 3.0
    # The F-score is that of a sample with this many negatives for each positive.
    f_balance: float = 1.0
    max_features: int = 100
    # The kernel is exp(-|x - y|^2 / sigma^2). Features are selected at `sigma`; then `sigmas` are tried.
    sigma: float = 10.0
    sigmas: tuple[float, ...] = (5.0, 2.5, 20.0)
    # The refit: `votes` repeats of `folds`-fold cross-validation. A call needs `consensus` of the votes.
    folds: int = 5
    votes: int = 10
    consensus: float = 0.7
    # The solver stops at this violation of the optimality conditions, as libsvm does.
    tolerance: float = 1e-3
    # Shortcut: drop a feature that trails after this many resamples. None always fits them all.
    drop_after: int | None = 6
    # Shortcut: stop after this many features in a row were rejected. None tries every feature.
    patience: int | None = 100
