"""Bulk tables of single cells as streams of typed Arrow batches, and those streams as Parquet."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from kcml_assets.errors import InputError
from kcml_assets.readers.files import extension
from kcml_assets.readers.tables import RawTable, read_head, read_table

BATCH_VALUES = 2**21
GROUP_BYTES = 2**27
WHOLE_FILE_BYTES = 2**24

# Whether a column, by its name, must stay text although it may look like numbers.
IsText = Callable[[str], bool]


def text_batches(path: Path, is_text: IsText) -> Iterator[pa.Table]:
    """A CSV or other user table. Its first rows decide which columns are numbers."""
    numeric: list[str] | None = None
    for table in _raw_batches(path):
        if numeric is None:
            numeric = [name for name in table.columns if not is_text(name) and table.is_numeric(name)]
        numbers = dict(zip(numeric, table.numbers(numeric).T, strict=True))
        yield pa.table({name: numbers.get(name, table.cells[name]) for name in table.columns})


def sqlite_batches(
    path: Path, database: sqlite3.Connection, name: str, is_text: IsText
) -> Iterator[pa.Table]:
    """One table of a database. A column is numbers unless it is declared as text."""
    declared = database.execute("SELECT name, upper(type) FROM pragma_table_info(?)", [name]).fetchall()
    text = {column for column, kind in declared if is_text(column) or "TEXT" in kind or "CHAR" in kind}
    columns = [column for column, kind in declared if "BLOB" not in kind]
    cursor = database.execute(f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(name)}")
    done = 0
    while rows := cursor.fetchmany(max(1, BATCH_VALUES // len(columns))):
        lines = np.arange(len(rows)) + done + 1
        yield pa.table(
            {
                column: _sqlite_column(path, column, values, column not in text, lines)
                for column, values in zip(columns, zip(*rows, strict=True), strict=True)
            }
        )
        done += len(rows)


def write_batches(batches: Iterable[pa.Table], path: Path) -> int:
    """Write a stream as Parquet in large row groups, and count its rows. An empty one leaves no file."""
    writer, rows = None, 0
    try:
        for group in _regrouped(batches):
            # Measurements hardly compress, and trying costs more than reading them does.
            text = [field.name for field in group.schema if pa.types.is_string(field.type)]
            writer = writer or pq.ParquetWriter(
                path, group.schema, compression="none", use_dictionary=text, write_statistics=False
            )
            writer.write_table(group)
            rows += group.num_rows
    finally:
        if writer:
            writer.close()
    return rows


def take_rows(file: pq.ParquetFile, rows: np.ndarray, columns: list[str] | None = None) -> pa.Table:
    """The given rows in the given order, holding one row group at a time and skipping those not needed."""
    starts = group_starts(file)
    groups = np.searchsorted(starts, rows, side="right") - 1
    parts = [
        file.read_row_group(group, columns, use_threads=False).take(rows[groups == group] - starts[group])
        for group in np.unique(groups).tolist()
    ]
    return pa.concat_tables(parts).take(np.argsort(np.argsort(groups, kind="stable")))


def group_starts(file: pq.ParquetFile) -> np.ndarray:
    return np.cumsum([0, *(file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))])


def _raw_batches(path: Path) -> Iterator[RawTable]:
    if path.stat().st_size <= WHOLE_FILE_BYTES or extension(path) not in (".csv", ".tsv", ".txt"):
        yield read_table(path)
        return
    head = read_head(path)
    line = int(head.lines[0])
    try:
        for batch in arrow_csv.open_csv(
            path,
            arrow_csv.ReadOptions(
                column_names=head.columns, skip_rows=line - 1, block_size=WHOLE_FILE_BYTES, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=head.separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(head.columns, pa.string())),
        ):
            yield RawTable(path, pa.table(batch), np.arange(batch.num_rows) + line, head.separator)
            line += batch.num_rows
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}, after line {line}: {str(error)[:200]}. Export or copy it again.") from None


def _sqlite_column(path: Path, name: str, values: tuple, numeric: bool, lines: np.ndarray) -> pa.Array:
    if numeric:
        try:
            return pa.array(values, pa.float64())
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            pass  # SQLite lets any column hold text, and CellProfiler writes "nan" as text.
    text = pa.array([None if value is None else str(value) for value in values], pa.string())
    return pa.array(RawTable(path, pa.table({name: text}), lines).numbers([name])[:, 0]) if numeric else text


def _regrouped(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        size += 8 * batch.num_rows * batch.num_columns
        if size >= GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if size:
        yield pa.concat_tables(waiting)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
