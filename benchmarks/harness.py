"""What every benchmark shares: the real data, a clock, and the page that holds its figures."""

import platform
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pandas as pd

from kcml_assets.compute import Compute

T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"


def timed(work: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    """Seconds that `work` took, and its result."""
    start = clock()
    result = work()
    return clock() - start, result


def typical(work: Callable[[], T], clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    """The median of three runs, for work so short that one run's time is mostly noise."""
    return sorted((timed(work, clock) for _ in range(3)), key=lambda run: run[0])[1]


def write_page(name: str, title: str, *parts: str | pd.DataFrame) -> None:
    """Print a benchmark's method and tables, and save them as docs/benchmarks/<name>.md."""
    gpu = "a GPU" if Compute().torch_device() == "cuda" else "no GPU"
    machine = f"{Compute().cores()} {platform.machine()} cores, {gpu}, Python {platform.python_version()}"
    blocks = [p if isinstance(p, str) else p.to_markdown(index=False, floatfmt=".4g") for p in parts]
    page = "\n\n".join([f"# {title}", f"Written by `python -m benchmarks.{name}` on {machine}.", *blocks])
    print(page)
    (ROOT / "docs" / "benchmarks" / f"{name}.md").write_text(page + "\n")
