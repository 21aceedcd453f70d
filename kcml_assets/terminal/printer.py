"""An answer as plain aligned text. Unlike `kcml sql`, it hides no column in a narrow terminal."""

import shutil
import sys
import textwrap
from typing import Any

import duckdb

from kcml_assets.answers import Answer

GAP = "  "
# These are cut to fit the terminal. Ids and figures never are.
WORDY = ("term_name", "lookalikes", "feature", "pathway", "gene_set", "meaning")
NARROWEST = 10


class Printer:
    def __init__(self, db: duckdb.DuckDBPyConnection, top: int = 0) -> None:
        """`top` is the rows to print of each table; 0 is all."""
        self.db, self.top = db, top

    def rows(
        self, answer: Answer, columns: str = "*", ending: str = "", **wanted: Any
    ) -> list[dict[str, Any]]:
        where = " AND ".join(f"{name} = ${name}" for name in wanted)
        query = f"SELECT {columns} FROM ({answer.rounded(self.db)}) WHERE {where} {ending or answer.order_by}"
        found = self.db.execute(query, wanted)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]

    def table(self, answer: Answer, columns: str = "", ending: str = "", **wanted: Any) -> int:
        """Print the first wanted rows, if there are any, and return how many there are."""
        rows = self.rows(answer, columns or f"* EXCLUDE ({', '.join(wanted)})", ending, **wanted)
        if shown := rows[: self.top or None]:
            cut = f" (the first {len(shown):,} of {len(rows):,})" if len(shown) < len(rows) else ""
            print(f"\n{answer.title}{cut}")
            say(answer.note)
            print(*_aligned(shown), sep="\n")
        return len(rows)


def say(text: str) -> None:
    for line in textwrap.wrap(printable(text), min(_width(), 110)):
        print(line)


def printable(text: str) -> str:
    """With escapes spelt out, so that a name cannot command the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def _aligned(rows: list[dict[str, Any]]) -> list[str]:
    names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    cells = [names, *([_cell(row[name]) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for _ in range(sum(widths) + len(GAP) * len(widths) - _width()):
        if wordy := [i for i, name in enumerate(names) if name in WORDY and widths[i] > NARROWEST]:
            widths[max(wordy, key=widths.__getitem__)] -= 1
    cells.insert(1, ["─" * width for width in widths])

    def fitted(cell: str, width: int) -> str:
        return f"{cell[: width - 1]}…" if len(cell) > width else cell.ljust(width)

    return [(GAP + GAP.join(map(fitted, line, widths))).rstrip() for line in cells]


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else printable(str(value))
