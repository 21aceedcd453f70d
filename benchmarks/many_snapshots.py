"""A study kept for years: three screens, and twelve snapshots that arrive one at a time."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, write_page
from benchmarks.studies import HGNC, kcml, megabytes, real_screens, write_study

SCREENS = ("aml_crispr", "kcml_demo_viability", "periscope_imaging")
SNAPSHOTS = 12
METHOD = f"""\
{", ".join(SCREENS)}, with `models: [kcml]` and the terms of 250 to 500 genes. Training is then at its cheapest, so
what grows with the snapshots weighs the most. The snapshots are simulated: random, growing shares of the 2022-09-12
annotations, from 78% to all. Each row is one `kcml run` after a snapshot was added. `.kcml` holds the builds and a
second copy of the database."""


def main() -> None:
    source = DATA / "snapshots" / "2022-09-12"
    annotations = pd.read_csv(source / "annotations.tsv.gz", sep="\t", dtype=str)
    arrival = np.random.default_rng(0).random(len(annotations))
    rows = []
    with tempfile.TemporaryDirectory() as name:
        settings = {
            "genes": HGNC,
            "models": ["kcml"],
            "terms": {"min_genes": 250},
            "screens": real_screens(*SCREENS),
        }
        folder = write_study(Path(name), [], **settings)
        for number, share in enumerate(np.linspace(0.78, 1, SNAPSHOTS), start=1):
            (target := folder / "snapshots" / f"2030-{number:02d}-01").mkdir(parents=True)
            shutil.copyfile(source / "go-basic.obo.gz", target / "go-basic.obo.gz")
            annotations[arrival <= share].to_csv(target / "annotations.tsv", sep="\t", index=False)
            usage = kcml("run", folder)
            sizes = {f"{part}, MB": round(megabytes(folder / part)) for part in ("kcml.duckdb", ".kcml")}
            rows.append({"snapshot": number, "seconds": usage.seconds, "peak GB": usage.peak_gb, **sizes})
    write_page("many_snapshots", "Twelve snapshots", METHOD, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
