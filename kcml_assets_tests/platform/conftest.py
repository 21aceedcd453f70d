import shutil

import pytest

from kcml_assets_tests.studies import TinyStudy


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """Two screens on two snapshots, already run. Not to be changed."""
    study = TinyStudy.write(tmp_path_factory.mktemp("finished"), screens=("one", "two"))
    study.run()
    return study


@pytest.fixture
def study(finished, tmp_path):
    """A copy of `finished`, in a folder whose name is awkward for patterns and for SQL."""
    return TinyStudy(shutil.copytree(finished.folder, tmp_path / "it's [a] study=1"))


@pytest.fixture(autouse=True)
def no_wait_for_copies(monkeypatch):
    monkeypatch.setattr("kcml_assets.study.snapshots.QUIET_SECONDS", -1)
