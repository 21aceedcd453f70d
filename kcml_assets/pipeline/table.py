"""A table's one declaration. Its checks, Dagster metadata, DuckDB comments and reference page come from it."""

from collections.abc import Mapping
from dataclasses import dataclass

# The name of the check that holds each table to its declaration.
TABLE_CHECK = "declared_rules"


@dataclass(frozen=True)
class Column:
    """Values must be present unless `nullable`, and numbers must always be finite."""

    name: str
    type: str
    meaning: str
    nullable: bool = False
    between: tuple[float | None, float | None] | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    meaning: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    # False for a table that only later steps read; it stays in Parquet under .kcml.
    published: bool = True
    # The column that a step's partition fills in.
    snapshot_column: str = "snapshot"

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.columns]

    def constants(self, labels: Mapping[str, str], snapshot: str) -> dict[str, str | None]:
        """The columns that are the same in all of one build's rows, and so tell them from other builds' rows."""
        known: dict[str, str | None] = {**labels}
        if snapshot or "step" in self.column_names:
            known[self.snapshot_column] = snapshot or None
        return {name: value for name, value in known.items() if name in self.column_names}


def text(name: str, meaning: str, *, nullable: bool = False, pattern: str | None = None) -> Column:
    return Column(name, "VARCHAR", meaning, nullable, pattern=pattern)


def count(name: str, meaning: str, *, nullable: bool = False) -> Column:
    return Column(name, "INTEGER", meaning, nullable, (0, None))


def number(name: str, meaning: str, *, nullable: bool = False) -> Column:
    return Column(name, "DOUBLE", meaning, nullable)


def single(name: str, meaning: str, *, nullable: bool = False) -> Column:
    """A single-precision number, for the tables with millions of rows."""
    return Column(name, "FLOAT", meaning, nullable)


def share(name: str, meaning: str, *, nullable: bool = False) -> Column:
    """A number from 0 to 1, such as a rate or a p-value."""
    return Column(name, "DOUBLE", meaning, nullable, (0, 1))


def flag(name: str, meaning: str, *, nullable: bool = False) -> Column:
    return Column(name, "BOOLEAN", meaning, nullable)
