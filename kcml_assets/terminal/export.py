"""`kcml export`: the ranked candidates, or any table or SQL model, as a file."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import duckdb

from kcml_assets.answers import answering, genes
from kcml_assets.errors import InputError
from kcml_assets.pipeline.sql import quoted
from kcml_assets.pipeline.store import write_atomically
from kcml_assets.terminal.lookup import look_up
from kcml_assets.terminal.output import FORMS, write_result
from kcml_assets.terminal.sources import keep_sources

ENDINGS = (*FORMS, "gmt")
TOP = 50
# Each term from its first ranking, and the terms whose best candidate is likeliest to hold first.
CANDIDATES = f"""
SELECT * EXCLUDE ranking FROM ({genes.CANDIDATES.sql})
WHERE ranking IN (SELECT min(ranking) FROM rankings WHERE $terms = [] OR term_id IN $terms GROUP BY term_id)
QUALIFY $top = 0 OR row_number() OVER (PARTITION BY ranking ORDER BY rank) <= $top
ORDER BY max(expected_precision) OVER (PARTITION BY ranking) DESC, term_id, rank
"""
# The columns that can name a gene set, and those that can tell apart two sets of one name.
SET_NAMES = ("term_id", "pathway", "gene_set")
SET_SOURCES = ("collection", "cohort", "screen", "model", "snapshot", "trained_on", "earlier", "change")


def export(
    folder: Path,
    output: Path | None = None,
    *,
    table: str | None = None,
    terms: Sequence[str] = (),
    screen: str | None = None,
    model: str | None = None,
    top: int | None = None,
) -> str:
    """Write the file, and say what it holds. `top` is the candidates of each term; 0 is all."""
    if output and output.suffix.lower().lstrip(".") not in ENDINGS:
        raise InputError(f"{output}: end the name in one of .{', .'.join(ENDINGS)}.")
    if table and top is not None:
        raise InputError("--top applies only to the candidate list. To cut a table, use `kcml sql`.")
    with answering(folder) as db:
        term_ids = [look_up(db, "term", typed) for typed in terms]
        if table:
            table = _table_named(db, table)
            rows = _filtered(db, table, term_id=term_ids, screen=[screen], model=[model])
        else:
            if not db.sql("FROM rankings LIMIT 1").fetchall():
                raise InputError("No classifier has been trained: see `kcml status`, or choose a --table.")
            keep_sources(db, screen, model)
            top = TOP if top is None else top
            db.execute(f"CREATE TEMP TABLE chosen AS {CANDIDATES}", {"terms": term_ids, "top": top})
            rows = db.table("chosen")
        output = (
            output
            or (folder.parent if folder.is_file() else folder) / "exports" / f"{table or 'candidates'}.csv"
        )
        output.parent.mkdir(parents=True, exist_ok=True)
        if output.suffix.lower() == ".gmt":
            _write_gmt(db, rows, output)
        else:
            write_result(rows, None, output)
        [(size,)] = rows.count("*").fetchall()
        if table:
            return f"Wrote {size:,} rows of {table} to {output}"
        if not size:
            return f"Wrote no candidates to {output}: no chosen term is classifiable. `kcml term` says why."
        [(n_terms,)] = rows.aggregate("count(DISTINCT term_id)").fetchall()
        cut = f"\nThese are the best {top:,} of each term; --top 0 writes all." if top else ""
        return f"Wrote {size:,} candidates for {n_terms:,} term{'s' * (n_terms > 1)} to {output}{cut}"


def _table_named(db: duckdb.DuckDBPyConnection, typed: str) -> str:
    published = "table_schema = 'main' AND table_catalog = current_database()"
    rows = db.sql(f"SELECT table_name FROM information_schema.tables WHERE {published}").fetchall()
    names = {name.lower(): name for (name,) in rows}
    if typed.lower() not in names:
        close = "".join(f" Did you mean {name}?" for name in get_close_matches(typed.lower(), names, n=1))
        raise InputError(f"There is no table {typed!r}.{close} `kcml sql DIR` lists them.")
    return names[typed.lower()]


def _filtered(
    db: duckdb.DuckDBPyConnection, table: str, **wanted: Sequence[str | None]
) -> duckdb.DuckDBPyRelation:
    rows = db.sql(f"FROM {quoted(table)}")
    whole = rows
    for column, values in wanted.items():
        if not (given := [value for value in values if value is not None]):
            continue
        if column not in rows.columns:
            raise InputError(f"{table} has no column {column} to filter by.")
        held = {name.lower(): name for (name,) in whole.select(column).distinct().fetchall() if name}
        # Terms have been looked up. A mistyped screen or model would otherwise give an empty file.
        if column != "term_id":
            if given[0].lower() not in held:
                raise InputError(
                    f"{table} has no {column} {given[0]!r}. It has: {', '.join(sorted(held)) or 'none'}."
                )
            given = [held[given[0].lower()]]
        rows = rows.filter(duckdb.ColumnExpression(column).isin(*map(duckdb.ConstantExpression, given)))
    return rows


def _write_gmt(db: duckdb.DuckDBPyConnection, rows: duckdb.DuckDBPyRelation, output: Path) -> None:
    """A line a set: its name, a description and its genes, best first where they are ranked."""
    name = next((column for column in SET_NAMES if column in rows.columns), None)
    if name is None or "gene" not in rows.columns:
        raise InputError(f"GMT needs the column gene, and one of {', '.join(SET_NAMES)}. Write CSV instead.")
    sources = [column for column in SET_SOURCES if column in rows.columns]
    description = "any_value(term_name)" if "term_name" in rows.columns else "'na'"
    order = "rank, gene" if "rank" in rows.columns else "gene"
    source = f"concat_ws('|', {', '.join([name, *sources])})"
    sets = db.sql(
        f"""
        SELECT if(count(*) OVER (PARTITION BY {name}) > 1, {source}, {name}), {description}, list(gene ORDER BY {order})
        FROM ({rows.sql_query()})
        WHERE {name} IS NOT NULL AND gene IS NOT NULL GROUP BY {", ".join([name, *sources])} ORDER BY 1
        """,
    ).fetchall()
    lines = (
        "\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in (title, about, *dict.fromkeys(members))) + "\n"
        for title, about, members in sets
    )
    write_atomically(output, "".join(lines).encode())
