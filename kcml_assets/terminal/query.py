"""`kcml sql`: a query's result as a table, CSV, Parquet or a workbook."""

import sys
from pathlib import Path

import duckdb

from kcml_assets.errors import InputError
from kcml_assets.terminal.output import write_result
from kcml_assets.warehouse.connect import published

CONTENTS = """
SELECT table_name AS name, table_comment AS holds FROM information_schema.tables WHERE table_schema = 'main' ORDER BY 1
"""


def run_query(folder: Path, query: str | None, form: str | None, output: Path | None) -> None:
    with published(folder) as db:
        try:
            result = db.sql(sys.stdin.read() if query == "-" else query or CONTENTS)
            if result is not None:
                write_result(result, form, output)
        except duckdb.Error as error:
            raise InputError(str(error)) from None
