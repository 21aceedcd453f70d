"""Real processes: killed, doubled, out of disk, and beside open SQL sessions."""

import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import time

import duckdb
import numpy as np
import pytest

from kcml_assets import cli
from kcml_assets.classifiers import batches
from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.kcml import prepare
from kcml_assets.compute import Compute
from kcml_assets_tests.studies import NEW, OLD, WORLD, TinyStudy, phenotypes

# Forks of a process that has done its imports, so that kills land in the work.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    ["great_expectations", "kcml_assets.definitions", "kcml_assets.pipeline.build", "kcml_assets.plots.functions",
     "kcml_assets.classifiers.batches", "kcml_assets.validation.temporal"]
)  # fmt: skip


def start_run(study):
    process = FORKS.Process(target=cli.main, args=(["run", str(study.folder)],))
    process.start()
    return process


def test_kill_9_at_twenty_moments_leaves_the_old_state_or_the_new(tmp_path):
    study = TinyStudy.write(tmp_path / "study")
    states = []
    for seed in (1, 2):
        study.write_screen("one", seed)
        start = time.monotonic()
        start_run(study).join()
        seconds = time.monotonic() - start
        states.append(study.results())
    assert states[0] != states[1]

    moments, kills = random.Random(0), 0
    while kills < 20:
        study.write_screen("one", seed=2 if study.results() == states[0] else 1)
        process = start_run(study)
        process.join(moments.uniform(0, seconds * 0.6))
        process.kill()
        process.join()
        kills += process.exitcode != 0
        assert study.results() in states
    study.write_screen("one", seed=1)
    study.run()
    assert study.results() == states[0]
    assert not list(study.folder.glob("kcml.edited*"))


def test_training_resumes_from_the_last_finished_batch(tmp_path, monkeypatch):
    profiles = phenotypes(WORLD, range(3), 5, 0).astype(np.float32)
    problem = Problem(profiles, WORLD.truth[:6], np.arange(len(profiles)) % 3 == 0, WORLD.term_ids[:6], 0)
    fit, fitted = batches.fit_terms, []

    def dies_once(prepared, rows):
        fitted.append(rows[0])
        if fitted == [0, 2, 4]:
            raise KeyboardInterrupt
        return fit(prepared, rows)

    monkeypatch.setattr(batches, "BATCH", 2)
    monkeypatch.setattr(batches, "fit_terms", dies_once)
    with pytest.raises(KeyboardInterrupt):
        batches.fit_in_batches(prepare(problem), Compute(workers=1), tmp_path, "terms")
    resumed = batches.fit_in_batches(prepare(problem), Compute(workers=1), tmp_path, "terms")
    assert fitted == [0, 2, 4, 4]
    assert np.array_equal(resumed.scores, fit(prepare(problem), range(6)).scores)


def test_two_runs_at_once_do_the_work_once(study, finished):
    shutil.rmtree(study.folder / ".kcml")
    (study.folder / "kcml.duckdb").unlink()
    for process in [start_run(study), start_run(study)]:
        process.join()
    assert study.results() == finished.results()
    assert study.column("SELECT count(*) FROM prediction_history") == [0]
    assert not study.run()


@pytest.mark.parametrize("read_only", [True, False])
def test_an_open_sql_session_neither_blocks_nor_breaks_a_run(study, read_only):
    before = study.results()
    (study.folder / "kcml.duckdb").chmod(0o644)
    script = f"""import duckdb, sys
db = duckdb.connect(sys.argv[1], read_only={read_only})
{read_only} or db.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
input("open\\n")
print(db.sql("SELECT count(*) FROM terms").fetchall()[0][0])"""
    command = [sys.executable, "-c", script, study.folder / "kcml.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
        assert session.stdout.readline() == "open\n"
        study.write_screen("one", seed=7)
        status, printed = study.kcml("run")
        after = study.results()
        assert session.communicate("\n")[0] == "8\n"
    assert status == 0
    assert before != after == study.results()
    aside = list(study.folder.glob("kcml.edited-*.duckdb"))
    assert len(aside) == (not read_only)
    if aside:
        assert aside[0].name in printed
        assert duckdb.connect(aside[0], read_only=True).sql("FROM notes").fetchall() == [("mine",)]


def test_a_full_disk_is_named_and_needs_no_cleaning_up(finished, tmp_path):
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", tmp_path], capture_output=True
    ).returncode:
        pytest.skip("a small disk cannot be mounted here")
    try:
        study = TinyStudy(shutil.copytree(finished.folder, tmp_path / "study"))
        study.write_screen("one", seed=7)
        size = (study.folder / "kcml.duckdb").stat().st_size
        for spare in (0, 300_000, size // 2, size):
            with (tmp_path / "filler").open("wb") as filler:
                os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(tmp_path).free - spare)
            status, printed = study.kcml("run")
            assert (status, "Traceback" in printed) == (1, False)
            assert "space" in printed or "disk is full" in printed
            assert study.results() == finished.results()
        (tmp_path / "filler").unlink()
        study.run()
        assert study.column("SELECT DISTINCT snapshot FROM prediction_history ORDER BY 1") == [OLD, NEW]
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_database_that_is_not_ours_is_never_overwritten(tmp_path):
    study = TinyStudy.write(tmp_path, models=[])
    with duckdb.connect(tmp_path / "kcml.duckdb") as db:
        db.execute("CREATE TABLE notes AS SELECT 'mine' AS note")
    study.run()
    (aside,) = tmp_path.glob("kcml.edited-*.duckdb")
    assert duckdb.connect(aside, read_only=True).sql("FROM notes").fetchall() == [("mine",)]
