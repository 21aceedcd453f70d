"""Writing a query's result, so that users' text stays text in a terminal and in a spreadsheet."""

import csv
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import duckdb

from kcml_assets.errors import InputError

FORMS = ("csv", "tsv", "parquet", "xlsx")
SHOWN_ROWS = 200
SHEET_ROWS = 1_048_575
# What a spreadsheet would run as a formula on opening a CSV file.
FORMULA = re.compile(r"[=+\-@\t\r]")


def write_result(result: duckdb.DuckDBPyRelation, form: str | None, output: Path | None) -> None:
    form = form or (output.suffix.lower().lstrip(".") if output else "table")
    if output is None and form in ("table", "csv", "tsv"):
        return show(result) if form == "table" else _delimited(result, form, sys.stdout)
    if output is None:
        raise InputError(f"{form} needs a file: add --output.")
    if form not in FORMS:
        raise InputError(f"{output}: end the name in .{', .'.join(FORMS)}, or give --format.")
    partial = output.with_name(f".{output.name}.partial")
    try:
        if form == "parquet":
            result.write_parquet(str(partial))
        elif form == "xlsx":
            _workbook(result, partial)
        else:
            with partial.open("w", newline="", encoding="utf-8") as file:
                _delimited(result, form, file)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
    return None


def show(result: duckdb.DuckDBPyRelation) -> None:
    """A terminal's width limits the table; a pipe's does not."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
    result.show(max_rows=SHOWN_ROWS, max_width=width, max_col_width=width)


def _delimited(result: duckdb.DuckDBPyRelation, form: str, file: Any) -> None:
    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value

    writer = csv.writer(file, delimiter="," if form == "csv" else "\t", lineterminator="\n")
    writer.writerow(map(inert, result.columns))
    writer.writerows(map(inert, row) for row in result.iter_rows(10_000))


def _workbook(result: duckdb.DuckDBPyRelation, path: Path) -> None:
    import xlsxwriter

    if (rows := result.count("*").fetchall()[0][0]) > SHEET_ROWS:
        raise InputError(f"{rows:,} rows are more than a sheet holds ({SHEET_ROWS:,}). Write CSV or Parquet.")
    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
    }
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        # Even with formulas off, the library reads "{=...}" as one.
        sheet.add_write_handler(
            str, lambda sheet, row, column, text, *_: sheet.write_string(row, column, text)
        )
        sheet.write_row(0, 0, result.columns)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(result.iter_rows(10_000), start=1):
            sheet.write_row(
                number, 0, [cell if isinstance(cell, int | float | None) else str(cell) for cell in row]
            )
