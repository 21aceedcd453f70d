"""Writing a study and running `kcml` on it as a user would, in a process of its own."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from benchmarks.harness import DATA, timed
from kcml_assets.warehouse.connect import published

HGNC = str(DATA / "genes" / "hgnc_complete_set.txt.gz")


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    peak_gb: float


def kcml(*arguments: str | Path) -> Usage:
    process = subprocess.Popen([sys.executable, "-m", "kcml_assets", *arguments], stdout=subprocess.DEVNULL)
    seconds, (_, status, usage) = timed(lambda: os.wait4(process.pid, 0))
    if status:
        raise SystemExit(f"kcml {arguments[0]} failed")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)


def real_screens(*names: str) -> dict[str, Any]:
    return {name: {"profiles": str(next((DATA / "screens").glob(f"{name}.*")))} for name in names}


def write_study(folder: Path, snapshots: list[str], **settings: Any) -> Path:
    for snapshot in snapshots:
        (target := folder / "snapshots" / snapshot).mkdir(parents=True)
        for file in (DATA / "snapshots" / snapshot).iterdir():
            shutil.copyfile(file, target / file.name)
    folder.mkdir(exist_ok=True)
    (folder / "kcml.yaml").write_text(yaml.safe_dump(settings))
    return folder


def query(folder: Path, sql: str) -> pd.DataFrame:
    with published(folder) as db:
        return db.sql(sql).df()


def megabytes(path: Path) -> float:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 2**20
