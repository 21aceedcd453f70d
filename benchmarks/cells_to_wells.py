"""Cells to wells beside a SciPy loop and pycytominer, and its time and memory from 1 to 10 plates."""

import multiprocessing
import re
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from benchmarks.harness import timed, typical, write_page
from kcml_assets.compute import Compute
from kcml_assets.profiles.cells_to_wells import find_cells, summarise_plates
from kcml_assets.profiles.statistic_names import STATISTICS
from kcml_assets.profiles.well_statistics import QUANTILES
from kcml_assets.readers.cell_exports import find_exports
from kcml_assets.readers.cellprofiler import convert_export
from kcml_assets.readers.plate_keys import PlateKeys

CELLS, FEATURES, CONTROLS = 6000, 168, 8
PEER_WELLS, SCIPY_WELLS, TEXT_WELLS = 96, 3, 16
KEYS = PlateKeys(plate_from="file")
CLOCK = time.process_time
PAPER_CELLS = 110e6
NAMES = [f"Cells_Feature_{number}" for number in range(FEATURES)]
WELLS = [f"{row}{column:02d}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]


def write_plate(path: Path, n_wells: int) -> None:
    """A third of the features are normal, a third skewed and a third whole numbers; 0.1% are missing."""
    random = np.random.default_rng(0)
    fields = [("Metadata_Well", pa.string()), *((name, pa.float32()) for name in NAMES)]
    with pq.ParquetWriter(path, pa.schema(fields), use_dictionary=["Metadata_Well"]) as writer:
        for start in range(0, n_wells, 24):
            values = random.standard_normal((FEATURES, 24 * CELLS), np.float32)
            values[1::3] = np.exp(values[1::3])
            values[2::3] = np.round(20 * values[2::3])
            values.ravel()[random.integers(values.size, size=values.size // 1000)] = np.nan
            wells = np.repeat(WELLS[start : start + 24], CELLS)
            writer.write_table(pa.table([wells, *values], schema=writer.schema))


def ours(paths: list[Path], statistics: tuple[str, ...], workers: int = 1) -> pd.DataFrame:
    """The last plate's wells."""
    compute = Compute(workers=workers)
    cells = find_cells({path: path for path in paths}, KEYS, compute)
    controls = pd.MultiIndex.from_product([list(cells.files), WELLS[:CONTROLS]])
    for profiles in summarise_plates(cells, controls, statistics, compute):
        last = profiles
    return last


def scipy_well(cells: np.ndarray, controls: np.ndarray) -> np.ndarray:
    from scipy import stats

    rows = []
    for x, y in zip(cells.T, controls.T, strict=True):
        x, y = x[np.isfinite(x)].astype(float), y[np.isfinite(y)]
        n, m = len(x), len(y)
        quantiles, size_factor = np.quantile(x, QUANTILES), np.sqrt(n * m / (n + m))
        bimodality = (stats.skew(x, bias=False) ** 2 + 1) / (
            stats.kurtosis(x, bias=False) + 3 * (n - 1) ** 2 / ((n - 2) * (n - 3))
        )
        shape = [np.ptp(x), quantiles[3] - quantiles[1], stats.skew(x), stats.kurtosis(x), bimodality]
        ks = stats.ks_2samp(x, y, method="asymp").statistic
        u = stats.mannwhitneyu(x, y, method="asymptotic").statistic
        rows.append(
            [x.mean(), x.std(ddof=1), *quantiles, *shape, *size_factor * np.array([ks, u / (n * m) - 0.5])]
        )
    return np.ravel(rows)


def with_pycytominer(path: Path, operations: tuple[str, ...]) -> list[pd.DataFrame]:
    from pycytominer import aggregate

    cells = pd.read_parquet(path)
    return [aggregate(cells, strata=["Metadata_Well"], features=NAMES, operation=name) for name in operations]


def beside_peers(path: Path) -> pd.DataFrame:
    import pycytominer  # noqa: F401 (its import is not part of its time)

    everything, profiles = typical(lambda: ours([path], STATISTICS), CLOCK)
    reading, cells = typical(lambda: pd.read_parquet(path, columns=NAMES).to_numpy(), CLOCK)
    wells, controls = range(CONTROLS, CONTROLS + SCIPY_WELLS), cells[: CONTROLS * CELLS]
    loop, expected = typical(lambda: [scipy_well(cells[w * CELLS :][:CELLS], controls) for w in wells], CLOCK)
    np.testing.assert_allclose(profiles.iloc[wells, :-1], expected, rtol=1e-6, atol=1e-6)
    rows = [("all 14", "SciPy loop", everything, reading + loop / SCIPY_WELLS * PEER_WELLS)]
    for statistics in [("mean",), ("mean", "median")]:
        seconds, profiles = typical(lambda: ours([path], statistics), CLOCK)  # noqa: B023
        peer, expected = typical(lambda: with_pycytominer(path, statistics), CLOCK)  # noqa: B023
        np.testing.assert_allclose(profiles.filter(like="__mean"), expected[0][NAMES], atol=1e-5)
        rows.append((" and ".join(statistics), "pycytominer", seconds, peer))
    rows.append(("all 14", "pycytominer, mean and median only", everything, peer))
    table = pd.DataFrame(rows, columns=["Our statistics", "Peer", "Ours, s", "Peer, s"])
    return table.assign(**{"Times as fast": table["Peer, s"] / table["Ours, s"]})


def from_other_formats(path: Path) -> pd.DataFrame:
    """CSV and SQLite are first converted to Parquet, and that is counted."""
    from pycytominer import aggregate

    cells = pq.ParquetFile(path).read_row_group(0).slice(0, TEXT_WELLS * CELLS)
    arrow_csv.write_csv(cells, text := path.with_name("plate.csv"))
    with closing(sqlite3.connect(stored := path.with_name("plate.sqlite"))) as database:
        cells.to_pandas().to_sql("Per_Object", database, index=False)

        def theirs(read: Callable[[], pd.DataFrame]) -> list[pd.DataFrame]:
            frame = read()
            return [aggregate(frame, ["Metadata_Well"], NAMES, operation=name) for name in ("mean", "median")]

        def converted(file: Path) -> pd.DataFrame:
            convert_export(find_exports([file])[0], KEYS, target := file.with_suffix(".parquet"))
            return ours([target], ("mean", "median"))

        readers = {
            text: partial(pd.read_csv, text),
            stored: partial(pd.read_sql, "SELECT * FROM Per_Object", database),
        }
        rows = [
            (
                file.suffix[1:],
                typical(partial(converted, file), CLOCK)[0],
                typical(partial(theirs, read), CLOCK)[0],
            )
            for file, read in readers.items()
        ]
    table = pd.DataFrame(rows, columns=["Format", "Ours, s", "pandas and pycytominer, s"])
    return table.assign(**{"Times as fast": table.iloc[:, 2] / table["Ours, s"]})


def measure(paths: list[Path]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and this process's peak GB."""
    start = time.process_time()
    seconds, _ = timed(lambda: ours(paths, STATISTICS, workers=2))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, time.process_time() - start, int(peak) / 1e6


def at_scale(plate: Path) -> pd.DataFrame:
    paths = [plate.with_name(f"plate_{number}.parquet") for number in range(10)]
    for path in paths:
        path.symlink_to(plate)
    rows = []
    for n_plates in (1, 2, 10):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            rows.append(
                (n_plates, n_plates * len(WELLS) * CELLS, *fresh.submit(measure, paths[:n_plates]).result())
            )
    return pd.DataFrame(rows, columns=["Plates", "Cells", "Wall, s", "CPU, s", "Peak memory, GB"])


def main() -> None:
    with TemporaryDirectory() as folder:
        write_plate(small := Path(folder) / "small.parquet", PEER_WELLS)
        peers, formats = beside_peers(small), from_other_formats(small)
        write_plate(full := Path(folder) / "full.parquet", len(WELLS))
        scale = at_scale(full)
    minutes = scale["CPU, s"].iloc[-1] / scale["Cells"].iloc[-1] * PAPER_CELLS / 60
    write_page(
        "cells_to_wells",
        "Cells to wells",
        f"Simulated wells of {CELLS:,} cells x {FEATURES} single-precision features, with ties and missing "
        f"values, in Snappy Parquet; {CONTROLS} control wells a plate. Every time includes reading the file.",
        "## Beside other tools",
        f"One plate of {PEER_WELLS} wells, on one thread, in CPU seconds; the median of three runs. The SciPy loop "
        f"is timed on {SCIPY_WELLS} wells and scaled to the plate. The run fails unless the results agree.",
        peers,
        f"Mean and median of {TEXT_WELLS} wells from other formats, with our conversion to Parquet counted:",
        formats,
        "## From 1 to 10 plates",
        f"Plates of {len(WELLS)} wells, all 14 statistics, two threads, a fresh process each. A thread takes a "
        "plate, so one plate uses one. The plates are one file under ten names, read from the page cache; "
        "on a slow disk, reading 1.5 GB a plate will take longer than this.",
        scale.assign(Cells=scale["Cells"].map("{:,}".format)),
        f"At that rate the KCML paper's 110 million cells take {minutes:.1f} CPU minutes.",
    )


if __name__ == "__main__":
    main()
