"""Percent replicating: the share of alleles whose replicates are more alike than random wells are."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from kcml_assets.vip.similarity import Pair, off_diagonal, shared
from kcml_assets.vip.wells import Wells

RANDOM_GROUPS = 1000
# Larger alleles are held to the null of this size, which is a little wider than their own.
LARGEST_GROUP = 16
NULL_COLUMNS = ["n_replicates", "draw", "replicate_similarity"]
_COLUMNS = ["allele", "n_replicates", "replicate_similarity", "threshold"]


def percent_replicating(wells: Wells, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each allele's median replicate similarity against the 95th percentile of random groups, and those groups.

    `wells` holds `unit_rows`. A random group has the size and the plates of a real allele, so that whatever
    plates do to replicates they also do to the null.
    """
    is_control = wells.layout["control"].to_numpy(bool)
    alleles = {name: rows for name, rows in wells.alleles.items() if not is_control[rows[0]]}
    code = pd.factorize(wells.layout["allele"])[0]
    treated = wells.rows(~is_control)
    on_plate = np.bincount(wells.plates[treated])
    first_on_plate = np.cumsum(on_plate) - on_plate
    random = np.random.default_rng(seed)
    by_size: dict[int, list[np.ndarray]] = {}
    for rows in alleles.values():
        by_size.setdefault(min(len(rows), LARGEST_GROUP), []).append(rows)
    drawn = []
    for size in sorted(set(by_size) - {1}):
        for draw, like in enumerate(random.integers(len(by_size[size]), size=RANDOM_GROUPS)):
            plates = wells.plates[random.choice(by_size[size][like], size, replace=False)]
            group = treated[first_on_plate[plates] + random.integers(on_plate[plates])]
            if (unrelated := ~shared(code[group])).any():
                drawn.append((size, draw, float(np.median(_among(wells, group)[unrelated]))))
    null = pd.DataFrame(drawn, columns=NULL_COLUMNS).astype({"replicate_similarity": float})
    thresholds = null.groupby("n_replicates")["replicate_similarity"].quantile(0.95).to_dict()
    measured = [
        (name, len(rows), _median(_among(wells, rows)), thresholds.get(min(len(rows), LARGEST_GROUP), np.nan))
        for name, rows in alleles.items()
    ]
    return _judged(measured), null


def replicating_against_zero(pairs: list[Pair]) -> pd.DataFrame:
    """The same from ready similarities, which have no random wells: the threshold is what noise adds to zero."""
    measured = []
    for name, block in allele_blocks(pairs).items():
        n, threshold = len(block), np.nan
        if n > 2:
            jackknife_error = 2 * (n - 1) / (n - 2) * off_diagonal(block).mean(axis=1).std() / np.sqrt(n - 1)
            threshold = stdtrit(n - 1, 0.95) * jackknife_error
        measured.append((name, n, _median(block), threshold))
    return _judged(measured)


def allele_blocks(pairs: list[Pair]) -> dict[str, np.ndarray]:
    """Each allele's similarities with itself, from the first variant's pair that holds it."""
    blocks: dict[str, np.ndarray] = {}
    for pair in sorted(pairs, key=lambda pair: pair.variant):
        blocks.setdefault(pair.reference, pair.blocks()[0])
        blocks.setdefault(pair.variant, pair.blocks()[2])
    return dict(sorted(blocks.items()))


def _judged(measured: list[tuple[str, int, float, float]]) -> pd.DataFrame:
    alleles = pd.DataFrame(measured, columns=_COLUMNS)
    above = (alleles["replicate_similarity"] > alleles["threshold"]).astype("boolean")
    return alleles.assign(replicates=above.where(alleles["threshold"].notna()))


def _among(wells: Wells, rows: np.ndarray) -> np.ndarray:
    values = wells.values[rows]
    return values @ values.T


def _median(block: np.ndarray) -> float:
    return float(np.median(off_diagonal(block))) if len(block) > 1 else np.nan
