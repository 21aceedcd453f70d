"""The report: one HTML file that holds its data, its code and its plotting library."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import duckdb
import jinja2

from kcml_assets.answers import Answer, answering, cohorts, genes, names, overview, terms, variants
from kcml_assets.pipeline.store import write_atomically
from kcml_assets.report.methods import methods
from kcml_assets.report.pack import Packer
from kcml_assets.tables import published_tables

WEB = Path(__file__).with_name("web")
SCRIPTS = (
    "data",
    "elements",
    "table",
    "plots",
    "overview",
    "gene",
    "term",
    "cohort",
    "variant",
    "search",
    "app",
)


@dataclass(frozen=True)
class Bulk:
    """An answer that can run to millions of rows. Past `most_rows`, every list in it is cut at the same depth."""

    answer: Answer
    columns: str
    depth: str
    most_rows: int
    cut: str


# Rows cost about 3, 1.3 and 5 bytes, which keeps the page under 50 MB.
BULK = (
    Bulk(
        genes.CANDIDATES,
        "ranking, rank, gene, expected_precision, precision_low, precision_high, lookalikes",
        "rank",
        8_000_000,
        "This page leaves out ranks beyond {:,}, to stay small. kcml gene and kcml export have them all.",
    ),
    Bulk(
        variants.SIMILARITIES,
        "*",
        "greatest(i, j) + 1",
        3_000_000,
        "This page shows the first {:,} replicates of each allele, to stay small.",
    ),
    Bulk(
        variants.CELL_MAP,
        "* EXCLUDE cell",
        "cell + 1",
        800_000,
        "This page maps {:,} cells of each allele, to stay small.",
    ),
)


def write_report(database: Path, page: Path, title: str, *, simulated: bool = False) -> None:
    packer = Packer()
    with answering(database) as db:
        answers = {}
        for module in (overview, genes, terms, cohorts, variants, names):
            for answer in module.ANSWERS:
                rows = db.sql(f"FROM ({answer.rounded(db)}) {answer.order_by}")
                answers[answer.name] = _described(answer, rows) | packer.pack(rows)
        for bulk in BULK:
            rows, cut = _within_size(db, bulk)
            answers[bulk.answer.name] = _described(bulk.answer, rows) | packer.pack(rows) | {"cut": cut}
        study = {"title": title, "methods": methods(db), "answers": answers}
    template = jinja2.Template(_read(WEB / "page.html"), autoescape=True)
    html = template.render(
        study=study,
        simulated=simulated,
        blobs=packer.blobs,
        style=_read(WEB / "style.css"),
        plotly=_read(_plotly()),
        scripts=[_read(WEB / f"{name}.js") for name in SCRIPTS],
    )
    write_atomically(page, html.encode())


def _within_size(db: duckdb.DuckDBPyConnection, bulk: Bulk) -> tuple[duckdb.DuckDBPyRelation, str]:
    """The rows that the page holds, and what it says about any others."""
    depths = f"SELECT {bulk.depth} AS depth, count(*) AS n FROM ({bulk.answer.sql}) GROUP BY ALL"
    totals = f"SELECT depth, sum(n) OVER (ORDER BY depth) AS total FROM ({depths})"
    [(deepest,)] = db.sql(f"SELECT min(depth) - 1 FROM ({totals}) WHERE total > {bulk.most_rows}").fetchall()
    rows = f"SELECT {bulk.columns} FROM ({bulk.answer.rounded(db)})"
    if deepest is None:
        return db.sql(rows), ""
    return db.sql(f"{rows} WHERE {bulk.depth} <= {deepest}"), bulk.cut.format(deepest)


def _described(answer: Answer, rows: duckdb.DuckDBPyRelation) -> dict[str, Any]:
    """With each column's meaning, from the first declared table that the query reads it from."""
    declared = published_tables()
    read = [
        declared[word]
        for word in re.findall(r"\w+", answer.sql.replace("rankings", "term_classifiers"))
        if word in declared
    ]
    meanings = {
        c.name: c.meaning for table in reversed(read) for c in table.columns if c.name in rows.columns
    }
    return {"title": answer.title, "note": answer.note, "meanings": meanings}


def _plotly() -> Path:
    """The JavaScript that plotly's Python package ships, found without importing it."""
    package = find_spec("plotly")
    assert package and package.origin
    return Path(package.origin).with_name("package_data") / "plotly.min.js"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")
