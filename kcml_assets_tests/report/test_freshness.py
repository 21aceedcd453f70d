import os
import shutil

from kcml_assets.report import is_stale, report_path
from kcml_assets_tests.studies import TinyStudy


def test_a_lost_page_is_written_again_with_no_other_work(demo, tmp_path):
    study = TinyStudy(shutil.copytree(demo.folder, tmp_path / "demo"))
    page = report_path(study.folder)
    assert study.kcml("run") == (0, f"Everything is up to date.\nOpen {page} in a browser.\n")
    page.unlink()
    assert study.kcml("run") == (0, f"Open {page} in a browser.\n")
    assert page.read_text(encoding="utf-8").endswith("</html>")


def test_a_page_is_stale_if_older_than_the_database_or_the_code(tmp_path):
    page, database = tmp_path / "index.html", tmp_path / "kcml.duckdb"
    database.touch()
    page.touch()
    assert not is_stale(page, database)
    os.utime(database, (0, page.stat().st_mtime + 1))
    assert is_stale(page, database)
    os.utime(database, (0, 0))
    os.utime(page, (0, 1))
    assert is_stale(page, database)
