"""The siRNA seed filter ("Detection of seed effects"): calls that a shared seed explains better than a function."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from kcml_assets.stats.fdr import FDR
from kcml_assets.stats.hypergeometric import fisher_right_tail
from kcml_assets.stats.incidence import incidence
from kcml_assets.validation.calls import Calls, overlaps

Strand = Literal["guide", "sense", "target", "unknown"]

MIN_GENES = 4
DUPLEX = 19
COMPLEMENT = str.maketrans("ACGU", "UGCA")


@dataclass(frozen=True)
class SeedEffects:
    # A row for each term and enriched seed.
    seeds: pd.DataFrame
    # Terms x genes: called, and targeted by a seed that is enriched among the term's calls.
    off_target: np.ndarray


def guide_seeds(library: pd.DataFrame, strand: Strand) -> pd.DataFrame:
    """Positions 2 to 7 of each guide strand, from rows of `gene` and `sequence` (RNA, 5' to 3').

    With the strand unknown both readings are kept, told apart by `read_as`, and both are then tested.
    """
    sequences = library["sequence"]
    # A sense strand's overhang pairs with nothing, whereas the guide pairs with all of a target site.
    guides = {
        "guide": sequences,
        "sense": sequences.str[:DUPLEX].str.translate(COMPLEMENT).str[::-1],
        "target": sequences.str.translate(COMPLEMENT).str[::-1],
    }
    readings = [
        pd.DataFrame({"gene": library["gene"], "read_as": name, "seed": guide.str[1:7]})
        for name, guide in guides.items()
        if strand in (name, "unknown")
    ]
    if strand == "unknown":
        readings[2] = readings[2].assign(read_as="sense")
    return pd.concat(readings).drop_duplicates().sort_values(["gene", "read_as", "seed"], ignore_index=True)


def seed_effects(calls: Calls, seeds: pd.DataFrame, fdr: float = FDR) -> SeedEffects:
    """Fisher's test of each seed in each term's calls, among the screened genes that the library targets."""
    grouped = seeds.groupby(["read_as", "seed"])
    names = grouped.size().index.to_frame(index=False)
    carriers = incidence(grouped.ngroup(), seeds["gene"], names.index, calls.genes)
    targeted = carriers.sum(axis=0) > 0
    tested = np.flatnonzero(carriers.sum(axis=1) >= MIN_GENES)
    carriers, names = carriers[tested], names.iloc[tested]

    shared, n_genes = overlaps(calls.called, carriers), carriers.sum(axis=1)
    n_called = (calls.called & targeted).sum(axis=1)
    p = fisher_right_tail(shared, n_genes, n_called[:, None], targeted.sum())
    q = false_discovery_control(p, axis=1) if p.size else p
    term, seed = np.nonzero(q <= fdr)
    enriched = pd.DataFrame(
        {
            "term_id": calls.term_ids[term],
            **{column: names[column].array[seed] for column in names},
            "n_genes": n_genes[seed],
            "n_called": shared[term, seed],
            "n_expected": n_genes[seed] * n_called[term] / targeted.sum(),
            "p_value": p[term, seed],
            "q_value": q[term, seed],
        }
    )
    return SeedEffects(enriched, calls.called & (overlaps(q <= fdr, carriers.T) > 0))
