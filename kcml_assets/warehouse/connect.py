"""Opening a published database, if its format is one that this code knows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from kcml_assets.errors import InputError
from kcml_assets.pipeline.sql import OFFLINE

VERSION = 2


@contextmanager
def published(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only session on a study's published database, or on a copy of that file."""
    path = folder if folder.is_file() else folder / "kcml.duckdb"
    if not path.exists():
        raise InputError(f"{folder} holds no kcml.duckdb yet. Make it with `kcml run`.")
    try:
        db = duckdb.connect(path, read_only=True, config=OFFLINE)
    except duckdb.Error as error:
        raise InputError(
            f"{path} will not open: {error}\nClose any session that has it open for writing, then `kcml run`."
        ) from None
    with db:
        require_known_format(db, path)
        yield db


def format_version(db: duckdb.DuckDBPyConnection) -> int:
    """0 for a database that kcml has not written to."""
    if not db.sql("FROM duckdb_tables() WHERE table_name = 'format_version'").fetchall():
        return 0
    return db.sql("SELECT max(version) FROM format_version").fetchall()[0][0] or 0


def require_known_format(db: duckdb.DuckDBPyConnection, path: Path) -> None:
    if (found := format_version(db)) > VERSION:
        raise InputError(
            f"{path} has format version {found}, but this kcml knows only up to {VERSION}. "
            "Upgrade kcml. Nothing was changed."
        )
