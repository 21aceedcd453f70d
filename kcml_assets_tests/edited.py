"""Edited copies of the demo's database, for the cases that the demo lacks."""

import re
import shutil

import duckdb

from kcml_assets_tests.studies import TinyStudy

TERM, VARIANT = "GO:9000001", "SIM1_p.A1V"
MARKUP = "</script><img src=x onerror=alert(1)><a href='https://example.invalid'>b</a>"
FORMULA = "=cmd()|x'; --\"&#"


def edited(demo, folder, *statements, emptied="", renamed=None):
    """`emptied` is a pattern of table names, and `renamed` maps text to what replaces it in every column."""
    folder.mkdir(exist_ok=True)
    shutil.copyfile(demo.folder / "kcml.duckdb", folder / "kcml.duckdb")
    with duckdb.connect(folder / "kcml.duckdb") as db:
        tables = db.execute(
            """
            SELECT table_name, list(column_name) FILTER (data_type = 'VARCHAR'), table_name SIMILAR TO ?
            FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid) WHERE schema_name = 'main' GROUP BY ALL
            """,
            [emptied],
        ).fetchall()
        for table, columns, empty in tables:
            if empty:
                db.execute(f"DELETE FROM {table}")
            elif renamed and columns:
                changes = ", ".join(
                    f'"{name}" = coalesce(MAP($old, $new)["{name}"], "{name}")' for name in columns
                )
                named = " OR ".join(f'"{name}" IN $old' for name in columns)
                names = {"old": list(renamed), "new": list(renamed.values())}
                db.execute(f"UPDATE {table} SET {changes} WHERE {named}", names)
        for statement in statements:
            db.execute(statement)
    return TinyStudy(folder)


def candidates(study, screen="all", model="joint", term=TERM):
    """A term's candidates, best first, by plain pandas."""
    rows = study.sql(
        "FROM latest_predictions WHERE screen = ? AND model = ? AND term_id = ?", screen, model, term
    )
    return rows[~rows["known"] & ~rows["off_target"].fillna(False)].sort_values("rank")


def with_hostile_names(demo, folder):
    """The term's name, a feature, a variant and a gene set are markup; the term's best candidate is a formula."""
    [name] = demo.column("SELECT DISTINCT term_name FROM terms WHERE term_id = ?", TERM)
    [feature] = demo.column(
        "SELECT feature FROM classifier_features WHERE term_id = ? AND selected LIMIT 1", TERM
    )
    renamed = dict.fromkeys([name, feature, VARIANT, "simulated stroma"], MARKUP)
    return edited(demo, folder, renamed=renamed | {candidates(demo)["gene"].iloc[0]: FORMULA})


def printed_rows(printed, title):
    """The cells of the table that the terminal printed under a title."""
    rule, *lines = printed.split(f"\n{title}")[1].split("\n\n")[0].split("\n  ─")[1].splitlines()
    spans = [found.span() for found in re.finditer("─+", f"  ─{rule}")]
    return [[line[start:end].strip() for start, end in spans] for line in lines]
