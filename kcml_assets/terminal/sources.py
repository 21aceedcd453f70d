"""Choosing the screen and model that answer for a term."""

import duckdb

from kcml_assets.errors import InputError


def keep_sources(db: duckdb.DuckDBPyConnection, screen: str | None, model: str | None) -> None:
    """Narrow this session's `rankings` to a screen or model, or both, named in any letter case."""
    trained = db.sql("SELECT DISTINCT screen || '/' || model FROM rankings ORDER BY ALL").fetchall()
    for column, name in (("screen", screen), ("model", model)):
        if name is not None:
            db.execute(f"DELETE FROM rankings WHERE lower({column}) <> lower($name)", {"name": name})
            if not db.sql("FROM rankings LIMIT 1").fetchall():
                asked, known = "/".join(filter(None, (screen, model))), ", ".join(row[0] for row in trained)
                raise InputError(
                    f"Nothing was trained for {asked!r}. This study has: {known or 'no classifier'}."
                )
