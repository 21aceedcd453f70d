from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data; tests that ask for it skip where it is absent."""
    if not DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return DATA


@pytest.fixture(scope="session")
def demo(tmp_path_factory, worker_id):
    """The finished demo study, built once for all workers. Not to be changed."""
    from kcml_assets_tests.studies import TinyStudy

    shared = tmp_path_factory.getbasetemp()
    shared = shared if worker_id == "master" else shared.parent
    study = TinyStudy(shared / "demo")
    with FileLock(shared / "demo.lock"):
        status, printed = study.kcml("demo")
    assert status == 0, printed
    return study
