"""How good a screen's wells are: position effects, percent replicating, and dependence on cell number."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

SHUFFLES = 199
# Shares of variance are means over features, and this many estimate the mean well enough.
MAX_FEATURES = 128
FEWEST_POSITIONED = 24
NULL_GROUPS = 2000
MAX_REPLICATES = 16


def position_effects(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, seed: int
) -> dict[str, float]:
    """The share of one plate's variance that the edge, rows and columns explain beyond chance, and p-values.

    Ranks keep a few strong hits from deciding it. P-values come from shuffling whole wells.
    """
    if len(values) < FEWEST_POSITIONED:
        return {}
    ranks = _unit_ranks(values[:, :: -(-values.shape[1] // MAX_FEATURES)])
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


def replicate_correlations(
    values: np.ndarray, labels: pd.Series, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Each replicated perturbation's median Pearson correlation, beside the 95th percentile of random groups.

    A random group has as many wells, each of another perturbation. Also returns the null of the commonest size.
    """
    random = np.random.default_rng(seed)
    unit = np.nan_to_num(values).astype(np.float32, copy=False)
    unit -= unit.mean(axis=1, keepdims=True)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True).clip(1e-30)
    groups = labels.groupby(labels).indices
    pool = list(groups.values())
    rows, nulls = [], {}
    for label, wells in groups.items():
        size = min(len(wells), MAX_REPLICATES, len(pool))
        # Two features correlate by 1 or -1, and a few perturbations make too few different random groups.
        if size < 2 or len(pool) < 5 or values.shape[1] < 3:
            continue
        if size not in nulls:
            nulls[size] = _null(unit, pool, size, random)
        chosen = wells if len(wells) == size else random.choice(wells, size, replace=False)
        rows.append((label, size, _median_correlation(unit[chosen])))
    found = pd.DataFrame(rows, columns=["perturbation", "n_wells", "correlation"])
    found["null_95"] = found["n_wells"].map({size: np.quantile(null, 0.95) for size, null in nulls.items()})
    found["replicating"] = found["correlation"] > found["null_95"]
    return found, nulls[found["n_wells"].mode()[0]] if nulls else np.array([])


def count_correlations(profiles: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each feature's Spearman correlation with cell number. Missing values take the middle rank."""
    count_ranks = _unit_ranks(counts[:, None])[:, 0]
    starts = range(0, profiles.shape[1], MAX_FEATURES)
    found = [count_ranks @ _unit_ranks(profiles[:, start : start + MAX_FEATURES]) for start in starts]
    return np.concatenate(found).clip(-1, 1)


def _unit_ranks(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, centred and of length 1, or 0 if it is constant."""
    missing = np.isnan(values)
    ranks = rankdata(np.where(missing, np.inf, values), axis=0)
    ranks = np.where(missing, 0.0, ranks - ((~missing).sum(axis=0) + 1) / 2)
    return (ranks / np.linalg.norm(ranks, axis=0).clip(1e-30)).astype(np.float32)


def _null(unit: np.ndarray, pool: list[np.ndarray], size: int, random: np.random.Generator) -> np.ndarray:
    wells, sizes = np.concatenate(pool), np.array([len(group) for group in pool])
    chosen = np.array([random.choice(len(pool), size, replace=False) for _ in range(NULL_GROUPS)])
    groups = wells[(np.cumsum(sizes) - sizes)[chosen] + random.integers(sizes[chosen])]
    return np.array([_median_correlation(unit[group]) for group in groups])


def _median_correlation(unit: np.ndarray) -> float:
    return float(np.median((unit @ unit.T)[~np.tri(len(unit), dtype=bool)]).clip(-1, 1))
