"""The database's layout, made from the table declarations."""

import duckdb

from kcml_assets.pipeline.sql import literal, quoted
from kcml_assets.tables import published_tables
from kcml_assets.warehouse.connect import VERSION

BOOKKEEPING = """
CREATE SCHEMA IF NOT EXISTS internal;
-- The record of each published build, and which of its tables are loaded.
CREATE TABLE IF NOT EXISTS internal.builds (slot VARCHAR, record VARCHAR, loaded VARCHAR[]);
CREATE TABLE IF NOT EXISTS internal.sql_models (name VARCHAR);
"""


def create_schema(db: duckdb.DuckDBPyConnection) -> None:
    """Add the tables and columns that are missing. None is ever dropped."""
    db.execute(BOOKKEEPING)
    present = set(
        db.sql("SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = 'main'").fetchall()
    )
    statements = []
    for table in published_tables().values():
        name = quoted(table.name)
        missing = [column for column in table.columns if (table.name, column.name) not in present]
        definitions = [f"{quoted(column.name)} {column.type}" for column in missing]
        if len(missing) == len(table.columns):
            statements.append(f"CREATE TABLE {name} ({', '.join(definitions)})")
            statements.append(f"COMMENT ON TABLE {name} IS {literal(table.meaning)}")
        else:
            statements += [f"ALTER TABLE {name} ADD COLUMN {definition}" for definition in definitions]
        statements += [f"COMMENT ON COLUMN {name}.{quoted(c.name)} IS {literal(c.meaning)}" for c in missing]
    db.execute(
        ";".join([*statements, f"INSERT INTO format_version SELECT {VERSION} EXCEPT FROM format_version"])
    )
