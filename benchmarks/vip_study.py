"""A large variant experiment through `kcml run`, from its Parquet file to the published database.

Give the number of variants as an argument; the default is 10,000, which takes 2.5 GB of disk.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.harness import write_page
from benchmarks.studies import kcml, query, write_study
from kcml_assets.demo.variants import plate_table
from kcml_assets.vip.simulate import Design, simulate

LARGE = Design(features=6400, variants_a_gene=20, controls_a_plate=4, layout="shuffled")


def write_wells(path: Path, variants: int) -> pd.DataFrame:
    wells, pairs = simulate(["NT", "GOF", "LOF", "COF"] * (variants // 4), LARGE, 0)
    plate_table(wells, "feature").to_parquet(path, use_dictionary=False, compression=None)
    return pairs


def main() -> None:
    variants = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with tempfile.TemporaryDirectory() as name:
        folder = write_study(
            Path(name), [], variants={"large": {"wells": "wells.parquet", "controls": ["EMPTY"]}}
        )
        with ProcessPoolExecutor(1) as pool:  # Its memory is gone before the run starts.
            pairs = pool.submit(write_wells, folder / "wells.parquet", variants).result()
        usage = kcml("run", folder)
        calls = query(folder, "SELECT variant, call FROM vip_calls").merge(pairs)
    row = {
        "variants": f"{len(calls):,}",
        "wall, s": usage.seconds,
        "CPU, s": usage.cpu_seconds,
        "peak GB": usage.peak_gb,
        "called as planted": f"{(calls['call'] == calls['truth']).mean():.1%}",
    }
    write_page(
        "vip_study",
        "A large variant study",
        "One `kcml run` on simulated wells of 6,400 features and 8 replicates an allele: imports, reading, calls, "
        "checks, allele profiles and maps, audits and publishing. The calls alone are in [speed](vip_speed.md).",
        pd.DataFrame([row]),
    )


if __name__ == "__main__":
    main()
