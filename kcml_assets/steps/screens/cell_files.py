"""The step that makes a screen's single cells Parquet files, whatever format they came in."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Result, Step
from kcml_assets.readers.cell_exports import Export, find_exports
from kcml_assets.readers.plate_keys import PlateKeys
from kcml_assets.study.plates import PlateSource
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.plates import CELL_FILES

if TYPE_CHECKING:
    from kcml_assets.left_out import LeftOut
    from kcml_assets.pipeline.context import Context

# Each conversion holds about 0.7 GB.
MOST_THREADS = 4


def cell_files_step(name: str, source: PlateSource, keys: PlateKeys) -> Step:
    exports = find_exports(source.cells)
    return Step(
        (name,),
        "cells",
        unit=name,
        tables=(CELL_FILES, LEFT_OUT),
        run=partial(_convert_all, exports, keys),
        labels={"screen": name},
        files=tuple(path for export in exports for path in export.files),
        settings={"text columns": keys.text_columns()},
    )


def parquet_files(exports: list[Export], folder: Path) -> dict[Path, Path]:
    """Each export's Parquet file, with the user's file that it came from. Parquet is read where it lies."""
    return {
        export.path if export.is_parquet else folder / f"cells_{number}.parquet": export.path
        for number, export in enumerate(exports, start=1)
    }


def _convert_all(exports: list[Export], keys: PlateKeys, context: Context) -> Result:
    import pandas as pd

    from kcml_assets.left_out import left_out_rows
    from kcml_assets.readers.cells import count_cells

    written = list(parquet_files(exports, context.output))
    tasks = [(export, file) for export, file in zip(exports, written, strict=True) if not export.is_parquet]
    compute = replace(context.compute, workers=min(context.compute.cores(), MOST_THREADS))
    left_out = [row for rows in compute.map(_convert, keys, tasks, "Converting cells") for row in rows]
    shown = context.plan.study.shown
    kept = parquet_files(exports, context.plan.store.folder(context.build))
    files = pd.DataFrame(
        [(shown(source), shown(path)) for path, source in kept.items()], columns=["source", "path"]
    ).assign(n_cells=[count_cells(file) for file in written])
    return Result({CELL_FILES: files, LEFT_OUT: left_out_rows(left_out)})


def _convert(keys: PlateKeys, task: tuple[Export, Path]) -> list[LeftOut]:
    from kcml_assets.readers.cellprofiler import convert_export

    return convert_export(task[0], keys, task[1])
