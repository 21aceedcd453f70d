"""Mock alleles: one allele's wells split in two and tested as a pair, where any impact is a false positive."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import pandas as pd

from kcml_assets.stats.fdr import FDR
from kcml_assets.vip.evidence import impact
from kcml_assets.vip.experiment import Experiment
from kcml_assets.vip.layout import Nulls
from kcml_assets.vip.pairing import CONTROLS
from kcml_assets.vip.published import published_tests
from kcml_assets.vip.replicating import allele_blocks
from kcml_assets.vip.similarity import Pair

MOCK_PAIRS = 1000
MOST_WELLS = 256


def mock_wells(experiment: Experiment, n_reference: int, n_variant: int) -> pd.DataFrame:
    """Mock pairs of the given sizes from the held-out controls and every allele with the wells for them.

    Where none has, alleles are split in half.
    """
    wells, is_control = experiment.wells, experiment.wells.layout["control"].to_numpy(bool)
    sources = [(CONTROLS, fold, np.argsort(fold.positions, kind="stable")) for fold in experiment.held_out]
    sources += [(name, wells, rows) for name, rows in wells.alleles.items() if not is_control[rows[0]]]
    large = [source for source in sources if len(source[2]) >= n_reference + n_variant]
    sources = large or sources
    alleles = [
        (name, source.pair(rows[:MOST_WELLS], rows[:0]))
        for name, source, rows in sources[:: ceil(len(sources) / MOCK_PAIRS)]
    ]
    return _false_positives(alleles, (n_reference, n_variant), experiment.nulls, experiment.seed)


def mock_similarities(pairs: list[Pair], seed: int) -> pd.DataFrame:
    """Ready similarities tell nothing of the layout, so each allele's replicates are halved at random."""
    alleles = [
        (name, Pair(name, name, block, len(block), np.arange(len(block)), np.arange(len(block))))
        for name, block in allele_blocks(pairs).items()
    ]
    sizes = np.median([(pair.n_reference, pair.n_variant) for pair in pairs], axis=0).astype(int)
    return _false_positives(alleles[:: ceil(len(alleles) / MOCK_PAIRS)], (sizes[0], sizes[1]), Nulls(), seed)


def _false_positives(
    alleles: list[tuple[str, Pair]], sizes: tuple[int, int], nulls: Nulls, seed: int
) -> pd.DataFrame:
    """For each allele, the share of its mock pairs with p below 0.05. Pairs that never could are not counted."""
    random, found = np.random.default_rng(seed), []
    for name, allele in alleles:
        for pair in _splits(allele, sizes, ceil(MOCK_PAIRS / len(alleles)), random):
            if (test := impact(pair, nulls, seed))["smallest_p"] < FDR:
                found.append((name, test["impact_p"] < FDR, published_tests(pair)["published_p"] < FDR))
    rates = ["false_positive_rate", "published_false_positive_rate"]
    by_allele = pd.DataFrame(found, columns=["allele", *rates]).groupby("allele")
    return by_allele.mean().assign(n_pairs=by_allele.size()).reset_index()


def _splits(allele: Pair, sizes: tuple[int, int], draws: int, random: np.random.Generator) -> Iterator[Pair]:
    """Distinct splits. Whole positions go to one side, as for a real pair: only so can the layout show."""
    n = len(allele.similarity)
    n_reference, n_variant = sizes if sum(sizes) <= n else (n - n // 2, n // 2)
    positions, position = np.unique(allele.positions, return_inverse=True)
    seen = set()
    for _ in range(draws):
        place = random.permutation(len(positions))[position]
        order = np.lexsort((random.random(n), place))
        variant, rest = order[:n_variant], order[n_variant:]
        elsewhere = rest[~np.isin(place[rest], place[variant])]
        reference = (elsewhere if len(positions) > 1 else rest)[:n_reference]
        split = frozenset(map(frozenset, (reference.tolist(), variant.tolist())))
        if min(len(reference), len(variant)) > 1 and split not in seen:
            seen.add(split)
            yield allele.subset(reference, variant)
