"""CellProfiler's CSV and SQLite exports, joined into one Parquet table with a row a cell.

A cell is a cytoplasm with its parent cell and nucleus, or as many of the three as were exported.
"""

import gzip
import re
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut
from kcml_assets.readers.cell_batches import (
    IsText,
    convert_table,
    group_starts,
    sqlite_batches,
    take_rows,
    write_batches,
)
from kcml_assets.readers.cell_exports import COMPARTMENTS, Export
from kcml_assets.readers.plate_keys import PlateKeys, bare

IMAGE_KEYS = ("TableNumber", "ImageNumber")
TEXT_COLUMNS = re.compile(r"TableNumber|(Image_)?(FileName|PathName|URL|MD5Digest)_")
HOUSEKEEPING = re.compile(r".*(experiment|relationship|sqlite_).*", re.IGNORECASE)


def convert_export(export: Export, keys: PlateKeys, target: Path) -> list[LeftOut]:
    """Write the export's cells to `target`, in memory that does not grow with it. Says what was left out."""
    named = keys.text_columns()

    def is_text(column: str) -> bool:
        return (
            "metadata_" in column.casefold()
            or TEXT_COLUMNS.match(column) is not None
            or bare(column) in named
        )

    with TemporaryDirectory(dir=target.parent) as temporary:
        stage = _stage_database if export.is_database else _stage_files
        tables, unused = stage(export, is_text, Path(temporary))
        left_out = [("table", name, "not a table of cells, nuclei or cytoplasm", 1) for name in unused]
        image = tables.pop("Image", None)
        if not tables:
            raise InputError(
                f"{export.path}: no cells in it. Export objects named {', '.join(COMPARTMENTS)}."
            )
        if image is None and len(tables) == 1:
            next(iter(tables.values())).rename(target)
            return left_out
        rows = _match_rows(export.path, tables)
        for name, path in tables.items():
            if lost := pq.read_metadata(path).num_rows - len(np.unique(rows[name])):
                left_out.append(("cells", f"{export.path}: {name}", "not part of a whole cell", lost))
        files = {name: pq.ParquetFile(path) for name, path in tables.items()}
        labels = _image_labels(export.path, image, rows, is_text) if image else None
        if not write_batches(_joined(files, rows, labels), target):
            raise InputError(
                f"{export.path}: no object in {' matches one in '.join(tables)}. Check the export."
            )
    return left_out


def _stage_files(export: Export, is_text: IsText, folder: Path) -> tuple[dict[str, Path], list[str]]:
    tables = {name: folder / f"{name}.parquet" for name in export.tables}
    for name, path in export.tables.items():
        convert_table(path, is_text, tables[name])
    return tables, [path.name for path in export.unused]


def _stage_database(export: Export, is_text: IsText, folder: Path) -> tuple[dict[str, Path], list[str]]:
    path = export.path
    try:
        if path.suffix.lower() == ".gz":
            with gzip.open(export.path) as packed, (path := folder / "database").open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            listed = database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
            names = {
                re.sub(r"(?i)^.*Per_", "", name).capitalize(): name
                for (name,) in listed.fetchall()
                if not HOUSEKEEPING.fullmatch(name)
            }
            objects = [name for name in COMPARTMENTS if name in names]
            if not objects and len(others := [name for name in names if name != "Image"]) == 1:
                objects = others
            tables = {}
            for number, name in enumerate(name for name in (*objects, "Image") if name in names):
                batches = sqlite_batches(export.path, database, names.pop(name), is_text)
                if write_batches(batches, staged := folder / f"{number}.parquet"):
                    tables[name] = staged
    except (sqlite3.Error, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{export.path}: not a whole SQLite database ({error}). Copy it again.") from None
    # Per_Object repeats the other tables when it stands beside them.
    return tables, [table for name, table in names.items() if name != "Object"]


def _match_rows(source: Path, tables: Mapping[str, Path]) -> pd.DataFrame:
    """A row a cell: its image's keys, and its row in each table."""
    (first, rows), *others = ((name, _identifiers(source, name, path)) for name, path in tables.items())
    for name, parents in others:
        if "number" not in rows or "number" not in parents:
            raise InputError(f"{source}: {first} and {name} need an ObjectNumber column to be joined.")
        link = f"parent_{name}" if f"parent_{name}" in rows else "number"
        on = [key for key in IMAGE_KEYS if key in rows]
        if parents.duplicated([*on, "number"]).any():
            raise InputError(f"{source}: {name} numbers two objects alike. Give each export as its own file.")
        parents = parents.rename(columns={"number": link})
        parents = parents[[c for c in parents if c not in rows or c in (*on, link)]]
        rows = rows.merge(parents, on=[*on, link])
    return rows


def _identifiers(source: Path, name: str, path: Path) -> pd.DataFrame:
    columns = pq.read_schema(path).names
    if "ImageNumber" not in columns:
        raise InputError(f"{source}: the {name} table has no ImageNumber, which links it to the others.")
    wanted = {key: [key] for key in IMAGE_KEYS}
    wanted["number"] = ["ObjectNumber", f"{name}_Number_Object_Number", "Number_Object_Number"]
    wanted |= {f"parent_{other}": [f"{name}_Parent_{other}", f"Parent_{other}"] for other in COMPARTMENTS}
    found = {
        role: column for role, names in wanted.items() for column in reversed(names) if column in columns
    }
    frame = pq.read_table(path, columns=list(found.values())).to_pandas().set_axis(list(found), axis=1)
    return frame.assign(**{name: np.arange(len(frame))})


def _image_labels(source: Path, image: Path, rows: pd.DataFrame, is_text: IsText) -> pa.Table:
    """Each cell's image's metadata. A cell whose image is not listed has none, and is counted later."""
    columns = pq.read_schema(image).names
    on = [key for key in IMAGE_KEYS if key in rows and key in columns]
    images = pq.read_table(
        image, columns=[c for c in columns if c in on or (is_text(c) and not TEXT_COLUMNS.match(c))]
    )
    index = images.select(on).to_pandas().assign(row=np.arange(images.num_rows))
    if not on or index.duplicated(on).any():
        raise InputError(f"{source}: the Image table needs one row for each ImageNumber. Check the export.")
    positions = rows[on].merge(index, how="left")["row"]
    # Dictionaries keep millions of repeated labels small.
    labels = {name: images[name].dictionary_encode() for name in images.column_names if name not in on}
    return pa.table(labels or {"ImageNumber": images["ImageNumber"]}).take(pa.array(positions, pa.int64()))


def _joined(
    files: Mapping[str, pq.ParquetFile], rows: pd.DataFrame, labels: pa.Table | None
) -> Iterator[pa.Table]:
    size = int(min(np.diff(group_starts(file)).max() for file in files.values()))
    for start in range(0, len(rows), size):
        columns: dict[str, pa.ChunkedArray] = {}
        for name, file in files.items():
            part = take_rows(file, rows[name].to_numpy()[start : start + size])
            columns |= {_qualified(name, column): part[column] for column in part.column_names}
        if labels is not None:
            part = labels.slice(start, size)
            columns |= {column: part[column].cast(pa.string()) for column in part.column_names}
        yield pa.table(columns)


def _qualified(table: str, column: str) -> str:
    """CSV exports name a measurement `AreaShape_Area` in every table; databases, `Cells_AreaShape_Area`."""
    shared = column in (*IMAGE_KEYS, "ObjectNumber") or column.startswith(("Metadata_", f"{table}_"))
    return column if shared or table not in COMPARTMENTS else f"{table}_{column}"
