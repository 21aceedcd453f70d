"""Simulated variant experiments with known truth, for the demo, the tests and the benchmarks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from kcml_assets.vip.wells import Wells

ROWS, COLUMNS = "ABCDEFGHIJKLMNOP", 24
POSITIONS = np.array([f"{row}{column + 1:02d}" for row in ROWS for column in range(COLUMNS)])
# A planted variant's phenotype: how much of its reference's it has, and how much of one of its own.
PLANTED = {"NT": (1.0, 0.0), "GOF": (2.0, 0.0), "LOF": (0.3, 0.0), "COF": (0.3, 0.91**0.5)}


@dataclass(frozen=True)
class Design:
    """Effects are standard deviations a feature, in units of a typical well's noise."""

    replicates: int = 8
    features: int = 100
    variants_a_gene: int = 1
    controls_a_plate: int = 20
    strength: tuple[float, float] = (0.7, 1.5)
    # The standard deviation of the logarithm of a well's noise.
    unevenness: float = 0.3
    plate_effect: float = 0.5
    # Each position's own effect, and a smooth one across the rows and columns.
    position_effect: float = 0.0
    gradient: float = 0.0
    # A replicate a plate, in one position as in the paper or in any; or all of an allele's wells on one plate.
    layout: Literal["fixed", "shuffled", "one plate"] = "fixed"


def simulate(truth: list[str], design: Design, seed: int) -> tuple[Wells, pd.DataFrame]:
    """Wells with a variant for each of the `PLANTED` calls in `truth`, and `variant`, `reference`, `truth`."""
    random = np.random.default_rng(seed)

    def directions(n: int) -> np.ndarray:
        drawn = random.standard_normal((n, design.features), dtype=np.float32)
        return drawn / drawn.std(axis=1, keepdims=True)

    gene = np.arange(len(truth)) // design.variants_a_gene
    references = [f"SIM{number + 1}_WT" for number in range(gene[-1] + 1)]
    variants = [f"SIM{g + 1}_p.A{number + 1}V" for number, g in enumerate(gene)]
    strengths = random.uniform(*design.strength, (len(references), 1)).astype(np.float32)
    wild = directions(len(references))
    kept, own = np.array([PLANTED[call] for call in truth], dtype=np.float32).T[:, :, None]
    planted = (kept * wild[gene] + own * directions(len(truth))) * strengths[gene]
    phenotypes = np.vstack([wild * strengths, planted, np.zeros((1, design.features), np.float32)])

    row, column = np.divmod(np.arange(len(POSITIONS)), COLUMNS)
    slopes = np.c_[(row - row.mean()) / row.std(), (column - column.mean()) / column.std()] / 2**0.5
    by_position = design.position_effect * directions(len(POSITIONS)) + design.gradient * slopes @ directions(
        2
    )
    plates = _lay_out(len(phenotypes) - 1, design, random)
    values = np.empty((sum(len(alleles) for alleles, _ in plates), design.features), np.float32)
    start = 0
    for alleles, positions in plates:
        noise = random.standard_normal((len(alleles), design.features), dtype=np.float32)
        noise *= random.lognormal(0, design.unevenness, (len(alleles), 1))
        plate = design.plate_effect * directions(1)
        values[start : start + len(alleles)] = phenotypes[alleles] + by_position[positions] + plate + noise
        start += len(alleles)
    allele = np.array([*references, *variants, "EMPTY"])[np.concatenate([alleles for alleles, _ in plates])]
    position = np.concatenate([positions for _, positions in plates])
    layout = pd.DataFrame(
        {
            "plate": [f"P{number + 1:03d}" for number, (alleles, _) in enumerate(plates) for _ in alleles],
            "well": POSITIONS[position],
            "plate_row": row[position] + 1,
            "plate_column": column[position] + 1,
            "allele": allele,
            "control": allele == "EMPTY",
        }
    )
    pairs = pd.DataFrame({"variant": variants, "reference": np.array(references)[gene], "truth": truth})
    return Wells(layout, values), pairs


def _lay_out(
    n_alleles: int, design: Design, random: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each plate's alleles, with -1 for a control, and their positions."""
    order, positions = random.permutation(n_alleles), random.permutation(len(POSITIONS))
    together, copies = (design.replicates, 1) if design.layout == "one plate" else (1, design.replicates)
    room = (len(POSITIONS) - design.controls_a_plate) // together
    plates = []
    for start in range(0, n_alleles, room):
        alleles = np.r_[np.full(design.controls_a_plate, -1), order[start : start + room].repeat(together)]
        for _ in range(copies):
            if design.layout == "shuffled":
                positions = random.permutation(len(POSITIONS))
            plates.append((alleles, positions[: len(alleles)]))
    return plates
