"""The database's layout, made from the table declarations, and the way to it from each earlier format."""

import duckdb

from kcml_assets.pipeline.sql import literal, quoted
from kcml_assets.pipeline.table import Table
from kcml_assets.tables import published_tables
from kcml_assets.tables.classifiers import GENE_SCORES
from kcml_assets.warehouse import scores
from kcml_assets.warehouse.connect import VERSION, format_version

BOOKKEEPING = """
CREATE SCHEMA internal;
-- The record of each published build, and which of its tables are loaded.
CREATE TABLE internal.builds (slot VARCHAR, record VARCHAR, loaded VARCHAR[]);
CREATE TABLE internal.sql_models (name VARCHAR)
"""
# From each format version to the next.
MIGRATIONS = {
    1: f"""
    ALTER TABLE gene_scores RENAME TO scores_by_name;
    {scores.LAYOUT};
    INSERT INTO internal.score_terms SELECT row_number() OVER (ORDER BY screen, snapshot, model, term_id) - 1, *
    FROM (SELECT DISTINCT screen, snapshot, model, term_id FROM scores_by_name);
    INSERT INTO internal.score_genes SELECT row_number() OVER (ORDER BY gene) - 1, gene
    FROM (SELECT DISTINCT gene FROM scores_by_name);
    INSERT INTO internal.scores SELECT term_key, gene_key, score
    FROM scores_by_name JOIN internal.score_terms USING (screen, snapshot, model, term_id)
    JOIN internal.score_genes USING (gene);
    DROP TABLE scores_by_name
    """,
}


def create_schema(db: duckdb.DuckDBPyConnection) -> None:
    """Bring an empty or older database to today's layout. No row or column is lost."""
    if found := format_version(db):
        statements = [MIGRATIONS[version] for version in range(found, VERSION)]
    else:
        statements = [BOOKKEEPING, scores.LAYOUT]
    for statement in statements:
        db.execute(statement)
    columns = "SELECT table_name, column_name, comment FROM duckdb_columns() WHERE schema_name = 'main'"
    comments = {(table, column): comment for table, column, comment in db.sql(columns).fetchall()}
    statements = [line for table in published_tables().values() for line in _changes(table, comments)]
    statements += ["DELETE FROM format_version", f"INSERT INTO format_version VALUES ({VERSION})"]
    db.execute(";".join(statements))


def _changes(table: Table, comments: dict[tuple[str, str], str | None]) -> list[str]:
    """What gives the table its declared columns and meanings. `comments` has every column that exists."""
    name = quoted(table.name)
    missing = [f"{quoted(c.name)} {c.type}" for c in table.columns if (table.name, c.name) not in comments]
    if len(missing) == len(table.columns):
        statements = [f"CREATE TABLE {name} ({', '.join(missing)})"]
    else:
        statements = [f"ALTER TABLE {name} ADD COLUMN {definition}" for definition in missing]
    if reworded := [c for c in table.columns if comments.get((table.name, c.name)) != c.meaning]:
        kind = "VIEW" if table is GENE_SCORES else "TABLE"
        statements.append(f"COMMENT ON {kind} {name} IS {literal(table.meaning)}")
        statements += [f"COMMENT ON COLUMN {name}.{quoted(c.name)} IS {literal(c.meaning)}" for c in reworded]
    return statements
