"""Two large studies that use every feature between them, on inputs that the code was not tuned to."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.biology import LIBRARY, STUDY
from benchmarks.cells_to_wells import WELLS, write_plate
from benchmarks.embedding import CHANNELS
from benchmarks.harness import DATA
from benchmarks.studies import real_screens, write_study
from benchmarks.vip_study import write_wells

DESCRIPTION = """\
- Functions, all real: demeter2_rnai with an siRNA library, periscope_imaging and their fusion; the 2020 and 2022
  snapshots; STRING, Reactome and TCGA.
- Plates: the real kinome screen's 4,608 wells; 576,000 simulated cells of 168 features; 500 simulated variants of 6,400
  features; and 24 shifted copies of a real five-stain field, with the pretrained network."""
ALLELES = ["EMPTY", "GENE_WT", *(f"GENE_p.A{position}V" for position in range(1, 11))]


def write_functions(folder: Path) -> Path:
    screens = real_screens("demeter2_rnai", "periscope_imaging")
    screens["demeter2_rnai"]["sirna"] = str(LIBRARY)
    return write_study(folder, ["2020-09-23", "2022-09-12"], **STUDY | {"screens": screens})


def write_plates(folder: Path) -> Path:
    kinome = {
        "wells": str(DATA / "wells" / "kinome_sirna.csv.gz"),
        "plate": "barcode",
        "well": "well",
        "gene": "GeneSymbol",
        "controls": {"column": "wellAnno", "negative": ["neg"], "positive": ["pos", "pos2"]},
    }
    mapped = {"plate_map": "plate_map.csv", "controls": ["EMPTY"]}
    variants = {
        "wells": {"wells": "wells.parquet", "controls": ["EMPTY"]},
        "cells": {"cells": "cells.parquet", "plate_from": "file", **mapped},
        "images": {"images": "images/*.tif", "channels": CHANNELS, "graph_cells": 0, **mapped},
    }
    write_study(folder, [], models=[], screens={"kinome": kinome}, variants=variants)
    layout = pd.DataFrame({"well": WELLS[:96], "allele": np.repeat(ALLELES, 8)})
    layout.to_csv(folder / "plate_map.csv", index=False)
    write_plate(folder / "cells.parquet", len(layout))
    write_wells(folder / "wells.parquet", 500)
    (folder / "images").mkdir()
    for channel in CHANNELS.values():
        field = np.asarray(Image.open(next((DATA / "images").glob(f"*-{channel}*"))))
        for column in range(1, 25):
            name = f"r01c{column:02d}f01p01-{channel}sk1fk1fl1.tif"
            Image.fromarray(np.roll(field, 37 * column, axis=(0, 1))).save(folder / "images" / name)
    return folder
