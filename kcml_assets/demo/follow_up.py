"""Simulated follow-up inputs: an siRNA library with one seed effect, a network, pathways and a patient cohort."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kcml_assets.demo.functions import World

SCREEN = "viability"
SEED = "GAGGUA"
PATIENTS = 200


def write_follow_up(folder: Path, world: World, settings: dict[str, Any]) -> None:
    random, data = np.random.default_rng(7), folder / "data"
    _library(world, random).to_csv(data / "simulated_sirna.csv", index=False)
    _network(world, random).to_csv(data / "simulated_network.csv", index=False)
    # Half of each function's true genes, whether or not they are curated yet.
    pathways = {
        f"{name} pathway": np.array(world.genes)[genes][::2]
        for name, genes in zip(world.term_names, world.truth, strict=True)
    }
    _write_gmt(data / "simulated_pathways.gmt", pathways)
    settings["screens"][SCREEN]["sirna"] = {"library": "data/simulated_sirna.csv", "strand": "guide"}
    settings |= {
        "networks": {"simulated": "data/simulated_network.csv"},
        "pathways": {"simulated": "data/simulated_pathways.gmt"},
        "follow_up": {"screens": [SCREEN], "best": 1},
        "cohorts": {"patients": _write_cohort(folder, world, random)},
    }


def _library(world: World, random: np.random.Generator) -> pd.DataFrame:
    """Two guides a gene. Twenty genes with the first function's phenotype share a seed."""
    letters = random.choice(list("ACGU"), (2, len(world.genes), 19))
    letters[0, np.flatnonzero(world.truth[0])[:20], 1:7] = list(SEED)
    return pd.DataFrame(
        {"gene": 2 * world.genes, "sequence": ["".join(row) for row in letters.reshape(-1, 19)]}
    )


def _network(world: World, random: np.random.Generator) -> pd.DataFrame:
    within = [random.choice(np.flatnonzero(genes), (90, 2)) for genes in world.truth]
    pairs = np.concatenate([*within, random.choice(len(world.genes), (600, 2))])
    return pd.DataFrame(np.array(world.genes)[pairs], columns=["gene_a", "gene_b"])


def _write_cohort(folder: Path, world: World, random: np.random.Generator) -> dict[str, Any]:
    """One subtype expresses a stromal programme, and it and the stage shorten survival."""
    genes, patients = (
        np.array(world.genes[:400]),
        pd.Index([f"SIMP{n:03}" for n in range(PATIENTS)], name="patient"),
    )
    subtype, stage = random.choice(["A", "B", "C"], PATIENTS), random.integers(1, 5, PATIENTS)
    programme = 1.5 * (subtype == "C") + random.normal(scale=0.6, size=PATIENTS)
    expression = random.normal(5, 1, (PATIENTS, len(genes)))
    expression[:, :12] += programme[:, None]
    death, lost = (
        random.exponential(8000 * np.exp(-0.8 * programme - 0.4 * stage)),
        random.uniform(300, 3000, PATIENTS),
    )
    clinical = {
        "days": np.minimum(death, lost).round(),
        "died": (death < lost).astype(int),
        "stage": stage,
        "subtype": subtype,
    }

    files = {name: f"data/simulated_{name}.csv" for name in ("expression", "clinical", "cancer_genes")}
    files["gene_sets"] = "data/simulated_signatures.gmt"
    pd.DataFrame(expression, patients, genes).round(2).to_csv(folder / files["expression"])
    pd.DataFrame(clinical, patients).to_csv(folder / files["clinical"])
    pd.Series(genes[125::7], name="gene").to_csv(folder / files["cancer_genes"], index=False)
    _write_gmt(folder / files["gene_sets"], {"simulated stroma": genes[:12], "simulated noise": genes[12:24]})
    columns = {"time": "days", "event": "died", "subtype": "subtype", "covariates": ["stage"]}
    return {**files, **columns, "permutations": 100}


def _write_gmt(path: Path, sets: dict[str, np.ndarray]) -> None:
    path.write_text("".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()))
