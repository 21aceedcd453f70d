"""Bulk tables of single cells as streams of typed Arrow batches, and those streams as Parquet."""

import csv
import io
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from kcml_assets.errors import InputError
from kcml_assets.pipeline.sql import quoted
from kcml_assets.readers.files import extension
from kcml_assets.readers.tables import RawTable, read_head, read_table

BATCH_VALUES = 2**21
GROUP_BYTES = 2**27
WHOLE_FILE_BYTES = 2**24
PLAIN_ROWS, PLAIN_BYTES = 20, 2**23
# Loose on purpose: a column that starts like numbers and is not goes to the careful reader.
PLAIN_NUMBER = re.compile(r"\s*([-+.\d].*|nan|inf|#?n/?a|null|)", re.IGNORECASE)

# Whether a column, by its name, must stay text although it may look like numbers.
IsText = Callable[[str], bool]


def convert_table(path: Path, is_text: IsText, target: Path) -> None:
    """A CSV or any other user table as Parquet. Its first rows decide which columns are numbers."""
    try:
        write_batches(_plain_csv_batches(path, is_text), target)
    except (ValueError, OSError, EOFError, csv.Error, zlib.error):
        # Four times as slow, but it reads every layout, and names the line of a real fault.
        write_batches(_any_table_batches(path, is_text), target)


def sqlite_batches(
    path: Path, database: sqlite3.Connection, name: str, is_text: IsText
) -> Iterator[pa.Table]:
    """One table of a database. A column is numbers unless it is declared as text."""
    declared = database.execute("SELECT name, upper(type) FROM pragma_table_info(?)", [name]).fetchall()
    kinds = {column: kind for column, kind in declared if "BLOB" not in kind}
    text = [column for column, kind in kinds.items() if is_text(column) or "TEXT" in kind or "CHAR" in kind]
    numeric = [column for column in kinds if column not in text]
    selected = [*map(quoted, numeric), *(f"CAST({quoted(column)} AS TEXT)" for column in text)]
    rows = enumerate(database.execute(f"SELECT {', '.join(selected)} FROM {quoted(name)}"), start=1)
    width, size = len(numeric), max(1, BATCH_VALUES // len(kinds))
    while True:
        values, labels = np.empty((size, width)), []
        for out, (line, row) in zip(values, rows, strict=False):
            try:
                out[:] = row[:width]
            except ValueError:  # SQLite lets any column hold text.
                cells = pa.table([[str(value)] for value in row[:width]], names=numeric)
                out[:] = RawTable(path, cells, np.array([line])).numbers(numeric)
            labels.append(row[width:])
        if not labels:
            return
        words = [pa.array(column, pa.string()) for column in zip(*labels, strict=True)]
        yield pa.table([*values[: len(labels)].T.copy(), *words], names=[*numeric, *text])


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


def _plain_csv_batches(path: Path, is_text: IsText) -> Iterator[pa.Table]:
    """A CSV file as programs write it: commas, one header line, bare numbers. Anything else is a ValueError."""
    with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig", newline="") as stream:
        names, *rows = islice(csv.reader(stream), PLAIN_ROWS)
    if (
        extension(path) != ".csv"
        or not rows
        or len({name.strip() for name in names} - {""}) < max(3, len(names))
    ):
        raise ValueError
    types = {
        name: pa.float64() if not is_text(name) and any(map(PLAIN_NUMBER.fullmatch, cells)) else pa.string()
        for name, cells in zip(map(str.strip, names), zip(*rows, strict=True), strict=True)
    }
    for batch in arrow_csv.open_csv(
        path,
        arrow_csv.ReadOptions(
            column_names=list(types), skip_rows=1, block_size=PLAIN_BYTES, use_threads=False
        ),
        convert_options=arrow_csv.ConvertOptions(column_types=types),
    ):
        yield pa.table(batch)


def _any_table_batches(path: Path, is_text: IsText) -> Iterator[pa.Table]:
    numeric: list[str] | None = None
    for table in _raw_batches(path):
        if numeric is None:
            numeric = [name for name in table.columns if not is_text(name) and table.is_numeric(name)]
        numbers = dict(zip(numeric, table.numbers(numeric).T, strict=True))
        yield pa.table({name: numbers.get(name, table.cells[name]) for name in table.columns})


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
