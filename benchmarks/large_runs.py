"""`kcml run` on simulated screens: at the KCML paper's size, and with ten times the genes."""

import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import write_page
from benchmarks.whole_runs import run_screen

# Genes, features and terms.
SIZES = ((18_000, 1_719, 1_019), (18_000, 30, 100), (180_000, 30, 100))
METHOD = """\
Simulated screens with default settings. Features mix 20 hidden factors with noise; a third of the terms shift one
factor in half of their 100 to 500 genes. The columns are as in [whole runs](whole_runs.md)."""


def write_simulated(folder: Path, genes: int, features: int, terms: int) -> None:
    random = np.random.default_rng(0)
    factors = random.normal(size=(genes, 20))
    sets = [random.choice(genes, random.integers(100, 501), replace=False) for _ in range(terms)]
    for members in sets[::3]:
        factors[members[::2], random.integers(20)] += 3
    values = factors @ random.normal(size=(20, features)) / 4 + random.normal(size=(genes, features))
    frame = pd.DataFrame(values.astype(np.float32), pd.Index([f"G{n}" for n in range(genes)], name="gene"))
    frame.add_prefix("f").to_parquet(folder / "screen.parquet")
    (snapshot := folder / "snapshots" / "2030-01-01").mkdir(parents=True)
    lines = ["\t".join([f"set {number}", "", *frame.index[members]]) for number, members in enumerate(sets)]
    (snapshot / "sets.gmt").write_text("\n".join(lines))
    (folder / "kcml.yaml").write_text("screens: {simulated: {profiles: screen.parquet}}")


def main() -> None:
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as name:
            with ProcessPoolExecutor(1) as pool:  # Its memory is gone before the run starts.
                pool.submit(write_simulated, Path(name), *size).result()
            label = "{:,} genes, {:,} features, {:,} terms".format(*size)
            rows.append(run_screen(Path(name), "simulated") | {"screen": label})
    write_page("large_runs", "Whole runs on large screens", METHOD, pd.DataFrame(rows))


if __name__ == "__main__":
    main()
