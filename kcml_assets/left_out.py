"""What was read but not used, as rows of the `left_out` table."""

from collections.abc import Iterable

import pandas as pd

# Its kind, itself, the reason, and its number of rows.
LeftOut = tuple[str, str, str, int]


def left_out_rows(rows: Iterable[LeftOut]) -> pd.DataFrame:
    """Repeats are added up, and what concerns no row is dropped."""
    frame = pd.DataFrame([row for row in rows if row[3]], columns=["kind", "item", "reason", "n_rows"])
    return frame.groupby(["kind", "item", "reason"], as_index=False, sort=False)["n_rows"].sum()


def each_left_out(kind: str, items: Iterable[str], reason: str) -> list[LeftOut]:
    """A row for each item, or for each time that it occurs."""
    return [(kind, item, reason, 1) for item in items]
