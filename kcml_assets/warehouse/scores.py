"""`gene_scores`: a view of whole-number keys and scores, which load in a third of the time that names take."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from kcml_assets.pipeline.parquet import read_matrix

LAYOUT = """
CREATE TABLE internal.score_terms (
    term_key INTEGER, screen VARCHAR, snapshot VARCHAR, model VARCHAR, term_id VARCHAR
);
CREATE TABLE internal.score_genes (gene_key INTEGER, gene VARCHAR);
CREATE TABLE internal.scores (term_key INTEGER, gene_key INTEGER, score FLOAT);
CREATE VIEW gene_scores AS
SELECT screen, snapshot, model, term_id, gene, score
FROM internal.scores JOIN internal.score_terms USING (term_key) JOIN internal.score_genes USING (gene_key)
"""
# Scores lie in bands of this many terms, gene by gene. A query for one term or one gene then skips most row groups.
BAND = 128
ROW_GROUP = 122_880


def insert_scores(db: duckdb.DuckDBPyConnection, parquet: Path, source: Mapping[str, str | None]) -> None:
    """Add one build's scores. `source` is its screen, snapshot and model."""
    scores = read_matrix(parquet, "term_id", "gene", "score")
    if scores.empty:
        return
    [(first,)] = db.sql("SELECT coalesce(max(term_key) + 1, 0) FROM internal.score_terms").fetchall()
    terms = pd.DataFrame({"term_key": first + np.arange(len(scores)), **source, "term_id": scores.index})
    db.from_df(terms[["term_key", "screen", "snapshot", "model", "term_id"]]).insert_into(
        "internal.score_terms"
    )
    bands = _bands(scores.to_numpy(), terms["term_key"].to_numpy(np.int32), _gene_keys(db, scores.columns))
    for band in bands:
        db.from_arrow(band).insert_into("internal.scores")


def delete_scores(db: duckdb.DuckDBPyConnection, where: str, values: list[str | None]) -> None:
    """`where` tests the screen, snapshot and model."""
    keys = f"SELECT term_key FROM internal.score_terms WHERE {where}"
    db.execute(f"DELETE FROM internal.scores WHERE term_key IN ({keys})", values)
    db.execute(f"DELETE FROM internal.score_terms WHERE {where}", values)


def _gene_keys(db: duckdb.DuckDBPyConnection, genes: pd.Index) -> np.ndarray:
    known = pd.Index(
        db.sql("SELECT gene FROM internal.score_genes ORDER BY gene_key").df()["gene"], dtype="str"
    )
    every = known.append(genes.difference(known))
    new = pd.DataFrame({"gene_key": range(len(every)), "gene": every})[len(known) :]
    db.from_df(new).insert_into("internal.score_genes")
    return every.get_indexer(genes).astype(np.int32)


def _bands(scores: np.ndarray, term_keys: np.ndarray, gene_keys: np.ndarray) -> Iterator[pa.Table]:
    order = np.argsort(gene_keys)
    for start in range(0, len(scores), BAND):
        band, keys = scores[start : start + BAND], term_keys[start : start + BAND]
        columns = {
            "term_key": np.tile(keys, len(order)),
            "gene_key": gene_keys[order].repeat(len(keys)),
            "score": band.T[order].ravel(),
        }
        # DuckDB gives each batch to a thread.
        yield pa.Table.from_batches(pa.table(columns).to_batches(2 * ROW_GROUP))
