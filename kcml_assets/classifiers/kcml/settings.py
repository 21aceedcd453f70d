"""The KCML learner's settings."""

from dataclasses import dataclass

from kcml_assets.errors import InputError


@dataclass(frozen=True)
class Settings:
    # Balanced SVMs in each try, and the share of the term's genes that each holds out.
    resamples: int = 30
    held_out: float = 0.3
    # A term's resamples draw their negatives from one pool, with this many for each positive.
    pool_ratio: float = 3.0
    # The F-score is that of a sample with this many negatives for each positive.
    f_balance: float = 4.0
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
    # Shortcut: drop a feature that clearly trails after this many resamples or more. None fits them all.
    drop_after: int | None = 4
    # Shortcut: stop after this many features in a row were rejected. None tries every feature.
    patience: int | None = 300

    def __post_init__(self) -> None:
        rules = {
            "resamples": (self.resamples >= 2, "at least 2"),
            "held_out": (0 < self.held_out < 1, "between 0 and 1"),
            "pool_ratio": (1 <= self.pool_ratio <= 10, "from 1 to 10"),
            "f_balance": (self.f_balance > 0, "above 0"),
            "max_features": (self.max_features >= 1, "at least 1"),
            "sigma": (self.sigma > 0, "above 0"),
            "sigmas": (all(sigma > 0 for sigma in self.sigmas), "above 0"),
            "folds": (self.folds >= 2, "at least 2"),
            "votes": (self.votes >= 1, "at least 1"),
            "consensus": (0 < self.consensus <= 1, "above 0 and at most 1"),
            "tolerance": (1e-6 <= self.tolerance <= 0.1, "from 1e-6 to 0.1"),
            "drop_after": (self.drop_after is None or self.drop_after >= 1, "at least 1, or none"),
            "patience": (self.patience is None or self.patience >= 1, "at least 1, or none"),
        }
        for name, (holds, wanted) in rules.items():
            if not holds:
                raise InputError(f"The KCML setting {name} is {getattr(self, name)}, but must be {wanted}.")
