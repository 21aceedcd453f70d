import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcml_assets.pipeline.parquet import long_form, write_parquet
from kcml_assets.tables.classifiers import GENE_SCORES
from kcml_assets.warehouse import scores

NAMES = st.lists(st.sampled_from(["A", "a", "b'", "1", "01", "NA", "é"]), max_size=5, unique=True)


@pytest.fixture(autouse=True, scope="module")
def narrow_bands():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scores, "BAND", 2)
        yield


@given(st.lists(st.tuples(st.sampled_from("xyz"), NAMES, NAMES), max_size=5))
def test_the_view_holds_each_screens_last_matrix(tmp_path_factory, loads):
    file, db, expected = tmp_path_factory.getbasetemp() / "scores", duckdb.connect(), {}
    db.execute(f"CREATE SCHEMA internal; {scores.LAYOUT}")
    for number, (screen, terms, genes) in enumerate(loads):
        values = 100 * number + np.arange(len(terms) * len(genes)).reshape(len(terms), len(genes))
        matrix = pd.DataFrame(values, terms, genes)
        write_parquet(file, GENE_SCORES.columns[-3:], long_form(matrix, "term_id", "gene", "score"))
        scores.delete_scores(db, "screen = ?", [screen])
        scores.insert_scores(db, file, {"screen": screen, "model": "kcml", "snapshot": "2030-01-01"})
        expected[screen] = [
            (screen, "2030-01-01", "kcml", t, g, matrix.at[t, g]) for t in terms for g in genes
        ]
    rows = sorted(row for matrix in expected.values() for row in matrix)
    assert sorted(db.sql("FROM gene_scores").fetchall()) == rows
    assert db.sql("SELECT count(*) FROM internal.scores").fetchall() == [(len(rows),)]
