import duckdb
import openpyxl
import pandas as pd
import pytest

from kcml_assets_tests.studies import TinyStudy

NAMES = ["=cmd()", "{=1+1}", "<script>", "x'; --", "00123", "é"]


@pytest.fixture
def study(tmp_path):
    with duckdb.connect(tmp_path / "kcml.duckdb") as db:
        db.execute("CREATE TABLE t AS SELECT unnest(?) AS gene, -1.5::DOUBLE AS score", [NAMES])
    return TinyStudy(tmp_path)


def test_users_text_stays_text_in_every_format(study):
    for form in ("parquet", "xlsx", "csv"):
        assert study.kcml("sql", "FROM t", "-o", study.folder / f"t.{form}") == (0, "")
    assert pd.read_parquet(study.folder / "t.parquet")["gene"].tolist() == NAMES
    cells = list(openpyxl.load_workbook(study.folder / "t.xlsx").active["A"])[1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(name, "s") for name in NAMES]
    printed = study.kcml("sql", "FROM t", "--format", "csv")[1]
    assert printed == (study.folder / "t.csv").read_text(encoding="utf-8")
    assert printed.splitlines()[:2] == ["gene,score", "'=cmd(),-1.5"]
    assert "<script>" in study.kcml("sql", "FROM t")[1]


@pytest.mark.parametrize(
    ("query", "cause"), [("DROP TABLE t", "read-only"), ("FROM absent", "does not exist")]
)
def test_a_bad_query_is_a_message_and_changes_nothing(study, query, cause):
    status, printed = study.kcml("sql", query, "-o", study.folder / "out.csv")
    assert (status, cause in printed) == (1, True)
    assert [path.name for path in study.folder.iterdir()] == ["kcml.duckdb"]
    assert len(study.sql("FROM t")) == len(NAMES)
