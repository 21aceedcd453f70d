"""How good a screen's wells are: position effects, and dependence on cell number."""

import numpy as np
from scipy.stats import rankdata

SHUFFLES = 199
# Shares of variance are means over features, and this many estimate the mean well enough.
MAX_FEATURES = 128
FEWEST_POSITIONED = 24


def position_effects(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, seed: int
) -> dict[str, float]:
    """The share of one plate's variance that the edge, rows and columns explain beyond chance, and p-values.

    Ranks keep a few strong hits from deciding it. P-values come from shuffling whole wells.
    """
    if len(values) < FEWEST_POSITIONED:
        return {}
    ranks = _sampled_ranks(values)
    total = (ranks**2).sum()
    edge = np.isin(rows, (rows.min(), rows.max())) | np.isin(columns, (columns.min(), columns.max()))
    groupings = {"edge": edge, "row": rows, "column": columns}
    random = np.random.default_rng(seed)
    orders = [np.arange(len(ranks)), *(random.permutation(len(ranks)) for _ in range(SHUFFLES))]
    found = {}
    for name, labels in groupings.items():
        members = (np.unique(labels)[:, None] == labels).astype(np.float32)
        if total == 0 or not 1 < len(members) < len(ranks):
            continue
        members /= np.sqrt(members.sum(axis=1, keepdims=True))
        shares = np.array([((members[:, order] @ ranks) ** 2).sum() for order in orders]) / total
        chance = (len(members) - 1) / (len(ranks) - 1)
        found[f"{name}_effect"] = max(0.0, min(1.0, float((shares[0] - chance) / (1 - chance))))
        found[f"{name}_p"] = float(np.mean(shares >= shares[0]))
    return found


def leading_pattern(values: np.ndarray) -> np.ndarray:
    """Each well's score on the first principal component of a plate's ranks, in SDs: one number to map."""
    if len(values) < 3:
        return np.zeros(len(values))
    wells, strengths, features = np.linalg.svd(_sampled_ranks(values), full_matrices=False)
    return wells[:, 0] * np.copysign(np.sqrt(len(values)), features[0].sum()) * (strengths[0] > 0)


def count_correlations(profiles: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each feature's Spearman correlation with cell number. Missing values take the middle rank."""
    count_ranks = _unit_ranks(counts[:, None])[:, 0]
    starts = range(0, profiles.shape[1], MAX_FEATURES)
    found = [count_ranks @ _unit_ranks(profiles[:, start : start + MAX_FEATURES]) for start in starts]
    return np.concatenate(found).clip(-1, 1)


def _sampled_ranks(values: np.ndarray) -> np.ndarray:
    # Not every n-th feature, which could be the same statistic of each measurement.
    return _unit_ranks(values[:, np.random.default_rng(0).permutation(values.shape[1])[:MAX_FEATURES]])


def _unit_ranks(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, centred and of length 1, or 0 if it is constant."""
    missing = np.isnan(values)
    ranks = rankdata(np.where(missing, np.inf, values), axis=0)
    ranks = np.where(missing, 0.0, ranks - ((~missing).sum(axis=0) + 1) / 2)
    return (ranks / np.linalg.norm(ranks, axis=0).clip(1e-30)).astype(np.float32)
