"""Simulated plates: a screen of single cells, and a small variant experiment of images."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kcml_assets.demo.functions import World, phenotypes
from kcml_assets.steps.screens.images import has_images_extra

WELLS = [f"{row}{column:02d}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]
MEASUREMENTS = [
    f"{part}_{name}"
    for part in ("Nuclei", "Cells")
    for name in ("Area", "Eccentricity", "Intensity", "Texture")
]
GENES_A_PLATE = 300
# How wide and how tall each allele's nuclei are, in pixels.
NUCLEI = {"EMPTY": (9, 9), "SIMIMG_WT": (12, 12), "SIMIMG_p.A1V": (16, 7)}


def write_cells(folder: Path, world: World, settings: dict[str, Any]) -> None:
    """A screen with two wells a gene, which sees functions 5 to 10, and in which crowded cells are smaller."""
    random = np.random.default_rng(3)
    effects = pd.DataFrame(phenotypes(world, range(4, 10), len(MEASUREMENTS), seed=3), world.genes)
    (target := folder / "data" / "simulated_cells").mkdir()
    layouts = []
    for replicate in "ab":
        for number, start in enumerate(range(0, len(world.genes), GENES_A_PLATE), start=1):
            genes = random.permutation([*world.genes[start : start + GENES_A_PLATE], *["scrambled"] * 12])
            layout = pd.DataFrame(
                {"plate": f"plate_{number}{replicate}", "well": WELLS[: len(genes)], "gene": genes}
            )
            counts = random.integers(15, 45, len(genes))
            means = effects.reindex(genes, fill_value=0).to_numpy() + random.normal(size=len(MEASUREMENTS))
            means[:, 0] -= counts / 8
            values = random.normal(means.repeat(counts, axis=0)).astype(np.float32)
            cells = (
                layout.loc[layout.index.repeat(counts), ["plate", "well"]]
                .rename(columns=str.title)
                .add_prefix("Metadata_")
            )
            cells[MEASUREMENTS], cells["mitotic"] = values, random.random(len(cells)) < 0.1
            cells.to_parquet(target / f"plate_{number}{replicate}.parquet", index=False)
            layouts.append(layout)
    pd.concat(layouts).to_csv(folder / "data" / "simulated_plate_map.csv", index=False)
    settings["screens"]["imaging"] = {
        "cells": "data/simulated_cells/*.parquet",
        "plate_map": "data/simulated_plate_map.csv",
        "controls": ["scrambled"],
        "statistics": ["mean", "ranksum"],
        "states": ["mitotic"],
    }


def write_images(folder: Path, world: World, settings: dict[str, Any]) -> None:
    """Needs the images extra. The network is untrained, so that the demo downloads nothing."""
    if not has_images_extra():
        return
    from PIL import Image

    random = np.random.default_rng(4)
    (target := folder / "data" / "simulated_images").mkdir()
    alleles = random.permutation(np.repeat(list(NUCLEI), 8))
    wells = [f"{row}{column:02d}" for row in "BCDE" for column in range(2, 8)]
    for well, allele in zip(wells, alleles, strict=True):
        centres = np.array([[70, 70], [190, 190]]) + random.integers(-40, 40, (2, 2))
        image = simulate_field(centres, NUCLEI[allele], random)
        Image.fromarray(image).save(target / f"simulated_{well}_s1_w1.tif")
    pd.DataFrame({"well": wells, "allele": alleles}).to_csv(target / "plate_map.csv", index=False)
    write_untrained_weights(target / "untrained_weights.pth")
    settings.setdefault("variants", {})["microscope"] = {
        "images": "data/simulated_images/*.tif",
        "channels": {"DNA": "w1"},
        "weights": "data/simulated_images/untrained_weights.pth",
        "plate_map": "data/simulated_images/plate_map.csv",
        "controls": ["EMPTY"],
        "graph_cells": 0,
    }


def simulate_field(
    centres: np.ndarray, radii: tuple[float, float], random: np.random.Generator, side: int = 256
) -> np.ndarray:
    """Oval nuclei at each x and y, under a lamp that is brightest in the middle."""
    y, x = np.mgrid[:side, :side]
    nuclei = sum(
        np.exp(-((((x - cx) / radii[0]) ** 2 + ((y - cy) / radii[1]) ** 2) ** 3)) for cx, cy in centres
    )
    lamp = 1 - 0.8 * ((x / side - 0.5) ** 2 + (y / side - 0.5) ** 2)
    return random.poisson(lamp * (300 + 3000 * nuclei)).astype(np.uint16)


def write_untrained_weights(path: Path) -> None:
    import timm
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        torch.save(timm.create_model("efficientnet_b0").state_dict(), path)
