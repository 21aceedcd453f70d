"""A real scheduler and two worker processes, on loopback."""

import socket
import subprocess
import sys
import threading

import pytest

from kcml_assets_tests.studies import TinyStudy

distributed = pytest.importorskip("distributed")


def test_tables_equal_the_local_run_when_a_worker_is_killed(finished, tmp_path, monkeypatch):
    monkeypatch.setattr("kcml_assets.classifiers.batches.BATCH", 1)
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp"
    ) as cluster:
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            "--no-nanny",
        ]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard", "--name"]
        workers = {name: subprocess.Popen([*command, name], stderr=subprocess.DEVNULL) for name in ("a", "b")}
        killed, done = [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not done.wait(0.005):
                for worker in list(cluster.scheduler.workers.values()):
                    if not killed and any("fit_terms" in str(task.key) for task in list(worker.processing)):
                        workers[worker.name].kill()
                        killed.append(worker.name)

        try:
            cluster.wait_for_workers(2, timeout=120)
            threading.Thread(target=kill_a_busy_worker).start()
            study = TinyStudy.write(tmp_path, compute={"dask": cluster.scheduler_address})
            study.run()
        finally:
            done.set()
            for process in workers.values():
                process.kill()
                process.wait()
    assert killed
    assert study.results() == finished.results("screen = 'one'")


def test_an_unreachable_scheduler_is_named_and_tried_only_once(study, monkeypatch):
    monkeypatch.setattr("kcml_assets.compute.CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        study.configure(compute={"dask": f"tcp://127.0.0.1:{closed.getsockname()[1]}"}, seed=1)
        status, printed = study.kcml("run")
    assert (status, len(printed.splitlines())) == (1, 1)
    assert "No Dask scheduler answers at tcp://127.0.0.1" in printed
