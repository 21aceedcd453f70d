"""Studies that earlier releases stored.

released/format_1.tar.xz is a simulated `TinyStudy` of two screens, run by kcml 0.1.0 before and after
one screen changed.
"""

import shutil
from pathlib import Path

import duckdb
import pytest

from kcml_assets.warehouse.connect import VERSION
from kcml_assets.warehouse.schema import create_schema
from kcml_assets_tests.studies import NEW, OLD, TinyStudy


@pytest.fixture(params=range(1, VERSION))
def stored(request, tmp_path):
    archive = Path(__file__).with_name("released") / f"format_{request.param}.tar.xz"
    shutil.unpack_archive(archive, tmp_path / "study", filter="data")
    shutil.copyfile(tmp_path / "study" / "kcml.duckdb", tmp_path / "study" / ".kcml" / "working.duckdb")
    return TinyStudy(tmp_path / "study")


def contents(db):
    names = db.sql("SELECT table_name FROM information_schema.tables WHERE table_schema = 'main'").fetchall()
    return {name: db.sql(f"FROM {name} ORDER BY ALL").fetchall() for (name,) in names}


def test_it_answers_as_it_is(stored):
    status, printed = stored.kcml("term", "ribosome")
    assert status == 0
    assert "SIM0" in printed


def test_migrating_keeps_every_row(stored):
    with duckdb.connect(stored.folder / ".kcml" / "working.duckdb") as db:
        before = contents(db)
        create_schema(db)
        assert before["gene_scores"]
        assert contents(db) == before | {"format_version": [(VERSION,)]}


def test_a_run_keeps_the_older_snapshot_and_the_history(stored):
    older, history = stored.results(f"t::VARCHAR NOT LIKE '%{NEW}%'"), "FROM prediction_history ORDER BY ALL"
    retired, replaced = stored.sql(history), stored.sql("FROM predictions WHERE snapshot = ?", NEW)
    n_scores = stored.column("SELECT count(*) FROM gene_scores")
    assert not any(slot.endswith(OLD) for slot in stored.run())
    assert stored.results(f"t::VARCHAR NOT LIKE '%{NEW}%'") == older
    assert stored.column("SELECT count(*) FROM gene_scores") == n_scores
    assert len(stored.sql(history).merge(retired)) == len(retired) > 0
    assert len(stored.sql(history)) == len(retired) + len(replaced)
    assert stored.column("FROM format_version") == [VERSION]
    assert not list(stored.folder.glob("kcml.edited*"))
