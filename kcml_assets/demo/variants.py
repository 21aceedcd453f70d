"""Simulated variants in two assays: wells of expression, and single cells."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kcml_assets.demo.functions import World
from kcml_assets.vip.simulate import Design, simulate
from kcml_assets.vip.wells import Wells

# An oncogene, a suppressor, and a gene that is neither.
TRUTH = [
    *("GOF", "GOF", "COF", "GOF", "NT"),
    *("LOF", "LOF", "NT", "LOF", "COF"),
    *("COF", "NT", "NT", "LOF", "GOF"),
]
CLASSES = {"SIM1": "oncogene", "SIM2": "suppressor"}
DESIGN = Design(features=200, variants_a_gene=5, controls_a_plate=12, strength=(0.7, 1.0), unevenness=0.15)
CELL_FEATURES, CELLS_A_WELL = 60, 8


def write_variants(folder: Path, world: World, settings: dict[str, Any]) -> None:
    wells, pairs = simulate(TRUTH, DESIGN, seed=0)
    # One variant has no reference.
    wells.layout.loc[wells.layout["allele"] == pairs["variant"].iloc[-1], "allele"] = "SIM4_p.A1V"
    # The two assays see different features of the same phenotypes, each with its own noise.
    expression = replace(wells, values=wells.values[:, CELL_FEATURES:])
    rows = np.arange(len(wells.values)).repeat(CELLS_A_WELL)
    scatter = np.random.default_rng(0).normal(scale=2, size=(len(rows), CELL_FEATURES))
    cells = Wells(wells.layout.iloc[rows], wells.values[rows, :CELL_FEATURES] + scatter)
    data = folder / "data"
    plate_table(expression, "transcript").to_parquet(data / "simulated_variant_wells.parquet")
    plate_table(cells, "shape").to_parquet(data / "simulated_variant_cells.parquet")
    known = pairs[["variant", "truth"]].set_axis(["allele", "call"], axis=1)
    known[::2].to_csv(data / "simulated_known_alleles.csv", index=False)
    pd.DataFrame(CLASSES.items(), columns=["gene", "class"]).to_csv(
        data / "simulated_gene_classes.csv", index=False
    )
    settings["variants"] = {
        "expression": {
            "wells": "data/simulated_variant_wells.parquet",
            "controls": ["EMPTY"],
            "spherize": True,
            "known_alleles": "data/simulated_known_alleles.csv",
            "gene_classes": "data/simulated_gene_classes.csv",
        },
        "morphology": {"cells": "data/simulated_variant_cells.parquet", "controls": ["EMPTY"]},
    }


def plate_table(wells: Wells, feature: str) -> pd.DataFrame:
    labels = wells.layout[["plate", "well", "allele"]].rename(columns=lambda name: f"Metadata_{name.title()}")
    values = pd.DataFrame(wells.values.astype(np.float32)).add_prefix(f"{feature}_")
    return labels.reset_index(drop=True).join(values)
