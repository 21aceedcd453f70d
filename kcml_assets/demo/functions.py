"""Simulated genes with known functions, their GO snapshots, and screens that see some of those functions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

SNAPSHOTS = ("2024-01-01", "2025-01-01")
# The share of true functions that curators have recorded by each snapshot.
CURATED = (0.7, 0.85)
PROCESSES = (
    "ribosome assembly", "spindle checkpoint", "DNA repair", "respiration", "vesicle transport", "cell adhesion",
    "RNA splicing", "protein turnover", "lipid storage", "ion transport", "odour sensing", "immune signalling",
)  # fmt: skip
ROOT = "GO:9000000"


@dataclass(frozen=True)
class World:
    genes: list[str]
    term_ids: list[str]
    term_names: list[str]
    truth: np.ndarray  # terms x genes: whether the gene really has the function


def simulate_world(n_genes: int = 1200, per_term: int = 110) -> World:
    random = np.random.default_rng(0)
    truth = random.permuted(np.tile(np.arange(n_genes) < per_term, (len(PROCESSES), 1)), axis=1)
    return World(
        [f"SIM{number:04d}" for number in range(1, n_genes + 1)],
        [f"GO:{9000001 + number}" for number in range(len(PROCESSES))],
        [f"simulated {name}" for name in PROCESSES],
        truth,
    )


def phenotypes(world: World, terms: range, n_features: int, seed: int) -> np.ndarray:
    """Genes x features of unit noise, in which each of `terms` shifts three features of its genes."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(len(world.genes), n_features))
    for term in terms:
        shifted = random.choice(n_features, 3, replace=False)
        values[np.ix_(world.truth[term], shifted)] += random.choice([-1, 1], 3) * random.uniform(1.2, 2.0, 3)
    return values


def write_snapshots(folder: Path, world: World, settings: dict[str, Any]) -> None:
    numbers = np.arange(len(world.genes))
    genes = {
        "hgnc_id": [f"SIM:{number}" for number in numbers],
        "symbol": world.genes,
        "location": [
            f"{1 + number % 12}{'pq'[number // 12 % 2]}{11 + number // 24 % 5}" for number in numbers
        ],
    }
    pd.DataFrame(genes).to_csv(folder / "data" / "simulated_genes.tsv", sep="\t", index=False)
    settings |= {"genes": "data/simulated_genes.tsv", "terms": {"min_genes": 40, "max_genes": 200}}

    stanzas = [f"[Term]\nid: {ROOT}\nname: simulated process\nnamespace: biological_process\n"]
    for term, name in zip(world.term_ids, world.term_names, strict=True):
        stanzas.append(f"[Term]\nid: {term}\nname: {name}\nnamespace: biological_process\nis_a: {ROOT}\n")
    curated_at = np.random.default_rng(1).random(world.truth.shape)
    for snapshot, share in zip(SNAPSHOTS, CURATED, strict=True):
        target = folder / "snapshots" / snapshot
        target.mkdir(parents=True)
        (target / "simulated.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
        rows = [
            f"SIM\tP{gene}\t{world.genes[gene]}\tinvolved_in\t{world.term_ids[term]}\tSIM:1\tIMP\t\tP\t\t\tprotein"
            f"\ttaxon:9606\t{snapshot.replace('-', '')}\tSIM\t\t\n"
            for term, gene in np.argwhere(world.truth & (curated_at < share))
        ]
        (target / "simulated.gaf").write_text("!gaf-version: 2.2\n!Simulated annotations\n" + "".join(rows))


def write_screens(folder: Path, world: World, settings: dict[str, Any]) -> None:
    """One screen, which sees the first six functions."""
    names = [f"line_{number}" for number in range(1, 17)]
    frame = pd.DataFrame(
        phenotypes(world, range(6), len(names), seed=2), pd.Index(world.genes, name="gene"), names
    )
    frame.round(3).to_csv(folder / "data" / "simulated_viability.csv")
    settings["screens"] = {"viability": {"profiles": "data/simulated_viability.csv"}}
