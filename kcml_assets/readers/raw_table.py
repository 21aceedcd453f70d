"""A user's table before anything is assumed about it: columns found by name, read as text or as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kcml_assets.errors import AbsentColumnError, InputError

MISSING = pa.array(
    ["", "na", "n/a", "nan", "-nan", "#n/a", "null", "none", "<na>", "#div/0!", "#num!", "#value!"]
)
NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
COMMA_NUMBER = r"^[+-]?\d*,\d+(e[+-]?\d+)?$"
COULD_BE_THOUSANDS = r"^[+-]?[1-9]\d{0,2}[,.]\d{3}$"
# Also as accountants write them, so that such a column is refused and not passed over as text.
LIKE_A_NUMBER = r"^[(+<>-]?[\d,. '\x{a0}]*\d(e[+-]?\d+)?[%)-]?$"


@dataclass(frozen=True)
class RawTable:
    path: Path
    # Text files give text columns; Parquet keeps its types.
    cells: pa.Table
    # Each row's line in the file, for messages.
    lines: np.ndarray
    separator: str = ""

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.column_names

    def __len__(self) -> int:
        return self.cells.num_rows

    def find(self, *names: str) -> str | None:
        """The first of `names` that is a column, in any letter case, and with spaces or underscores."""
        for name in names:
            if name in self.columns:
                return name
            matches = [column for column in self.columns if _fold(column) == _fold(name)]
            if len(matches) > 1:
                raise InputError(f"{self.path}: columns {matches} could each be {name!r}. Rename one.")
            if matches:
                return matches[0]
        return None

    def require(self, *names: str) -> str:
        if (found := self.find(*names)) is not None:
            return found
        shown = list(dict.fromkeys(get_close_matches(names[0], self.columns, 3) + self.columns[:8]))
        raise AbsentColumnError(
            f"{self.path}: no column {' or '.join(map(repr, names))}. "
            f"Its {len(self.columns)} columns include {', '.join(map(repr, shown))}."
        )

    def text(self, name: str) -> pd.Series:
        """A column as trimmed text. Only a blank cell is missing, as "": `NA` and `00123` stay as typed."""
        return _as_text(self.cells[self.require(name)]).to_pandas().rename(name)

    def numbers(self, names: Sequence[str], dtype: type = np.float64) -> np.ndarray:
        """Rows x `names`. Blanks, `nan`, `#N/A` and infinities are NaN; other text is an error naming its cell."""
        values: np.ndarray = np.empty((len(self), len(names)), dtype, order="F")
        known = set(self.columns)
        for position, name in enumerate(names):
            with np.errstate(over="ignore"):
                values[:, position] = self._numbers(name if name in known else self.require(name))
        values[np.isinf(values)] = np.nan
        return values

    def is_numeric(self, name: str) -> bool:
        """Whether most filled cells are numbers, so that a stray word does not turn a feature into metadata."""
        column = self.cells[self.require(name)]
        if _holds_numbers(column):
            return True
        filled = _number_text(column).drop_null()
        numeric = pc.match_substring_regex(filled, f"{NUMBER}|{LIKE_A_NUMBER}")
        return 2 * (pc.sum(numeric).as_py() or 0) >= len(filled)

    def fault(self, row: int, column: str, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}, column {column!r}: {cause}")

    def _numbers(self, name: str) -> np.ndarray:
        column = self.cells[name]
        if _holds_numbers(column):
            return pc.cast(column, pa.float64(), safe=False).to_numpy()
        if self.separator == ";" and not self._decimal_comma:
            self._refuse_grouped_thousands(name)
        if not self._decimal_comma:
            try:
                return pc.cast(column, pa.float64()).to_numpy()
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                pass  # Something in it is not a plain number; the slower path below finds out what.
        text = _number_text(column)
        if self._decimal_comma:
            # Beside decimal commas a point may group thousands, so it is refused rather than guessed at.
            text = pc.replace_substring(pc.replace_substring(text, ".", "point"), ",", ".")
        wrong = pc.index(pc.match_substring_regex(text, NUMBER), False).as_py()
        if wrong >= 0:
            mark = "comma" if self._decimal_comma else "point"
            cure = f"Correct or clear the cell: this file's numbers have a decimal {mark}, and no units or grouping."
            raise self.fault(wrong, name, f"{column[wrong].as_py()!r} is not a number. {cure}")
        return pc.cast(text, pa.float64()).to_numpy()

    def _refuse_grouped_thousands(self, name: str) -> None:
        """Where files have semicolons, `1.200` is usually twelve hundred; a cell like `0.5` shows that it is not."""
        row = pc.index(pc.match_substring_regex(_as_text(self.cells[name]), COULD_BE_THOUSANDS), True).as_py()
        if row >= 0 and not self._shows_decimal_point:
            cause = "may have a decimal point or group thousands. Save it with commas between fields, and no grouping."
            raise self.fault(row, name, f"{self.cells[name][row].as_py()!r} {cause}")

    @cached_property
    def _shows_decimal_point(self) -> bool:
        proof = r"^[+-]?(0?\.\d+|\d+\.(\d\d?|\d{4,})|\d{4,}\.\d+)([eE].*)?$"
        return any(
            pc.any(pc.match_substring_regex(_as_text(column), proof)).as_py() for column in self.cells.columns
        )

    @cached_property
    def _decimal_comma(self) -> bool:
        """`1,234` alone proves a decimal comma only between semicolons; elsewhere it takes a cell like `0,5`."""
        rows = self.cells if self.separator == ";" else self.cells.slice(0, 200)
        for column in rows.columns:
            if pa.types.is_string(column.type) and pc.any(pc.match_substring(column, ",")).as_py():
                text = _number_text(column).drop_null()
                commas = text.filter(pc.match_substring_regex(text, COMMA_NUMBER))
                if self.separator != ";":
                    commas = commas.filter(pc.invert(pc.match_substring_regex(commas, COULD_BE_THOUSANDS)))
                # A list of two identifiers, `123,456`, is rare in its column; decimal commas are not.
                if 10 * len(commas) > len(text):
                    return True
        return False


def _fold(name: str) -> str:
    return name.casefold().replace(" ", "_")


def _holds_numbers(column: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(pc.cast(column, pa.string())).fill_null("")


def _number_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.replace_substring(pc.utf8_lower(_as_text(column)), "\N{MINUS SIGN}", "-")
    return pc.if_else(pc.is_in(text, MISSING), None, text)
