"""The one way that users' tables are read: CSV, TSV, semicolons, gzip, Parquet, xlsx and GCT."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
import pyarrow.parquet as pq

from kcml_assets.errors import InputError
from kcml_assets.readers.files import PARQUET, WORKBOOK, extension, read_text
from kcml_assets.readers.raw_table import RawTable

__all__ = ["RawTable", "read_head", "read_table"]

MAX_COLUMNS = 100_000
HEAD_BYTES = 2**22
HEAD_ROWS = 60


def read_table(path: Path, *, header: bool = True) -> RawTable:
    """Read a table, past any title and blank rows. Without `header`, columns are "column 1", "column 2"...

    A GCT file comes back with a row a sample: `Metadata_id`, its other `Metadata_` fields, then the data.
    """
    table = _read(path, header, first=None)
    if not len(table):
        raise InputError(f"{path}: the table has no rows under its header.")
    return table


def read_head(path: Path) -> RawTable:
    """The table's columns and at least its first rows, quickly, to check settings before any work."""
    return _read(path, header=True, first=HEAD_BYTES)


def _read(path: Path, header: bool, first: int | None) -> RawTable:
    kind = extension(path)
    if kind in PARQUET:
        return _parquet(path, first)
    if kind in WORKBOOK:
        return _delimited(path, _sheet_as_text(path), header)
    if kind == ".gct":
        return _gct(path)
    return _delimited(path, read_text(path, first), header)


def _parquet(path: Path, first: int | None) -> RawTable:
    try:
        file = pq.ParquetFile(path, pre_buffer=False)
        cells = (
            pa.Table.from_batches(islice(file.iter_batches(HEAD_ROWS), 1), file.schema_arrow)
            if first
            else file.read()
        )
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a whole Parquet file ({error}). Write or copy it again.") from None
    # pandas writes its index last: a named or text one identifies the rows, and row numbers say nothing.
    index = [n for n in (cells.schema.pandas_metadata or {}).get("index_columns", []) if isinstance(n, str)]
    kept = [n for n in index if not (n.startswith("__index_level_") and pa.types.is_integer(cells[n].type))]
    order = [cells.column_names.index(n) for n in kept]
    order += [position for position, name in enumerate(cells.column_names) if name not in index]
    cells = cells.select(order)
    return _named(path, cells, cells.column_names, np.arange(1, cells.num_rows + 1))


def _sheet_as_text(path: Path) -> str:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(str(path))
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except (CalamineError, OSError) as error:
        raise InputError(f"{path}: not a readable workbook ({error}). Save it again as xlsx.") from None
    # A sheet of notes has one column, or a row or two.
    tables = [name for name, sheet in sheets.items() if sheet.width > 1 and sheet.height > 2]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {tables} each hold a table. Save the one to read as its own file."
        )
    sheet = sheets[tables[0]] if tables else max(sheets.values(), key=lambda s: s.width * s.height)
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    )
    return text.getvalue()


def _delimited(path: Path, text: str, header: bool) -> RawTable:
    head = text[:HEAD_BYTES].split("\n", HEAD_ROWS)
    head = head[:HEAD_ROWS] if len(text) <= HEAD_BYTES else head[:-1]
    separator, rows, width = _layout(path, head)
    start = _first_row(path, rows, width)
    names = rows[start] if header else []
    # R leaves the row names' column out of the header.
    names = [""] * (width - len(names)) + names
    skip = start + header
    cells = _parse(path, "".join(text.split("\n", skip)[skip:]), separator, width, skip)
    filled = np.zeros(cells.num_rows, dtype=bool)
    for column in cells.columns:
        filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        if filled.all():
            break
    lines = np.flatnonzero(filled) + skip + 1
    return _named(path, cells if filled.all() else cells.filter(filled), names, lines, separator)


def _layout(path: Path, head: list[str]) -> tuple[str, list[list[str]], int]:
    """The separator that splits the most lines into one number of fields, those lines, and that number."""
    best: tuple[float, str, list[list[str]], int] = (0, ",", [[line] for line in head], 1)
    for separator in "\t;,| ":
        try:
            rows = [next(csv.reader([line], delimiter=separator), []) for line in head]
        except csv.Error:
            continue  # With the wrong separator, a wide row is one field past the parser's limit.
        widths = Counter(len(row) for row in rows if _filled(row) and not row[0].startswith("# "))
        width, lines = max(widths.items(), key=lambda item: (item[1], item[0]), default=(0, 0))
        # Names hold spaces and decimal commas look like fields, so earlier separators have the advantage.
        if width > 1 and lines > 1.5 * best[0] and (separator != " " or lines == widths.total()):
            best = (lines, separator, rows, width)
    if best[3] > MAX_COLUMNS or not head:
        raise InputError(f"{path}: over the limit of {MAX_COLUMNS:,} columns or 4 MiB a line.")
    return best[1:]


def _first_row(path: Path, rows: list[list[str]], width: int) -> int:
    """Titles and notes above a table fill fewer cells than its header does, and have no numbers below them."""
    fullest = max((_filled(row) for row in rows if len(row) == width), default=0)
    for number, row in enumerate(rows):
        if row and row[0].startswith(("# ", "sep=")):
            continue
        below = next((later for later in rows[number + 1 :] if _filled(later)), [])
        if _filled(row) < _filled(below) and not any(
            re.fullmatch(r"[\d\s.,+-]+(e.?\d+)?", cell) for cell in below
        ):
            continue
        unnamed_first = fullest > 2 and _filled(row) == width - 1
        if unnamed_first or (len(row) == width and 2 * _filled(row) > fullest):
            return number
        if len(row) != width and _filled(row) > max(2, width / 2):
            raise InputError(
                f"{path}, line {number + 1}: the header has {len(row)} fields, but the rows have {width}. "
                "Give every column a name, and put quotes around cells that hold the separator."
            )
    raise InputError(f"{path}: no table starts in the first {HEAD_ROWS} lines.")


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _parse(path: Path, body: str, separator: str, width: int, lines_above: int) -> pa.Table:
    ragged: list[arrow_csv.InvalidRow] = []

    def on_ragged(row: arrow_csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(position) for position in range(width)]
    try:
        return arrow_csv.read_csv(
            pa.BufferReader((body or "\n").encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=2**26, use_threads=False),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path}: {error}") from None
        raise InputError(
            f"{path}, line {ragged[0].number + lines_above}: {ragged[0].actual_columns} fields where the table "
            f"has {width}: {ragged[0].text[:60]!r}. Complete or delete the line, or check its quotes."
        ) from None


def _named(
    path: Path, cells: pa.Table, names: Sequence[str], lines: np.ndarray, separator: str = ""
) -> RawTable:
    """Name the columns, dropping those with neither a name nor a value."""
    kept = {
        position: name.strip() or f"column {position + 1}"
        for position, name in enumerate(names)
        if name.strip() or pc.any(pc.not_equal(pc.cast(cells[position], pa.string()), "")).as_py()
    }
    if repeated := [name for name, times in Counter(kept.values()).items() if times > 1]:
        raise InputError(f"{path}: more than one column is named {repeated[0]!r}. Rename or delete one.")
    return RawTable(path, cells.select(list(kept)).rename_columns(list(kept.values())), lines, separator)


def _gct(path: Path) -> RawTable:
    rows = [line.split("\t") for line in read_text(path).split("\n") if line.strip()]
    try:
        n_rows, n_samples, *extra = (int(size) for size in rows[1] if size.strip())
        row_fields, sample_fields = extra or (1, 0)  # Version 1.2 has one, Description.
        grid = np.array(rows[2:], dtype=object)
        if grid.shape != (1 + sample_fields + n_rows, 1 + row_fields + n_samples):
            raise ValueError
    except (ValueError, IndexError):
        raise InputError(
            f"{path}: the rows and columns do not match the sizes on line 2 of this GCT file."
        ) from None
    names = ["Metadata_id", *(f"Metadata_{name}" for name in grid[1 : 1 + sample_fields, 0])]
    names += list(grid[1 + sample_fields :, 0])
    cells = pa.table([pa.array(row, pa.string()) for row in grid[:, 1 + row_fields :]], names=names)
    return _named(path, cells, names, np.full(n_samples, 3))
