"""Downloads, from a server on loopback."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import dagster as dg
import pytest

from kcml_assets.definitions import build_definitions
from kcml_assets.study.load import load_study
from kcml_assets_tests.studies import NEW, TinyStudy

CURRENT = "2026-07-01"
GAF = "/current/annotations/gaf/HUMAN-uniprot.gaf.gz"


@pytest.fixture
def upstream(finished, monkeypatch):
    """A dict of path to answers. Each answer is used once, but the last is used for good."""
    gaf, obo = (
        gzip.compress(finished.gaf(NEW).read_bytes()),
        finished.gaf(NEW).with_suffix(".obo").read_bytes(),
    )
    answers = {
        "/current/metadata/release-date.json": [b"{\n date: " + CURRENT.encode() + b"\n}"],
        GAF: [gaf],
        "/current/ontology/go-basic.obo": [obo],
        "/releases/2020-01-01/annotations/goa_human.gaf.gz": [gaf],
        "/releases/2020-01-01/ontology/go-basic.obo": ["/current/ontology/go-basic.obo"],
        "/hgnc": [(finished.folder / "data" / "simulated_genes.tsv").read_bytes()],
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            queue = answers.get(self.path, [404])
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            body = answer if isinstance(answer, bytes) else b""
            self.send_response({int: answer, str: 302}.get(type(answer), 200))
            self.send_header("Location", str(answer)[:80] if isinstance(answer, str) else "/")
            # None stands for a connection that drops before the promised bytes.
            self.send_header("Content-Length", str(999 if answer is None else len(body)))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setattr("kcml_assets.study.fetch.PAUSES_SECONDS", (0, 0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        answers["settings"] = {name: f"{base}/{name}" for name in ("current", "releases", "hgnc")}
        yield answers
        server.shutdown()


@pytest.fixture
def fresh(tmp_path, upstream):
    study = TinyStudy(tmp_path)
    study.kcml("init")
    with (tmp_path / "kcml.yaml").open("a") as file:
        file.write(f"upstream: {upstream['settings']}\n")
    return study


def test_the_current_release_survives_a_503_and_a_dropped_connection(fresh, upstream, finished):
    upstream[GAF][:0] = [503, None]
    assert fresh.kcml("fetch")[0] == 0
    study = load_study(fresh.folder)
    assert (study.snapshots(), study.genes.name) == ([CURRENT], "hgnc_complete_set.txt.gz")
    assert (
        gzip.decompress((study.snapshot_folder(CURRENT) / "goa_human.gaf.gz").read_bytes())
        == finished.gaf(NEW).read_bytes()
    )
    upstream[GAF] = [404]
    assert fresh.kcml("fetch")[0] == 0


def test_a_dated_release_follows_a_redirect(fresh):
    assert fresh.kcml("fetch", "--date", "2020-01-01")[0] == 0
    assert b"[Term]" in gzip.decompress((fresh.folder / "snapshots/2020-01-01/go-basic.obo.gz").read_bytes())


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (404, "answered 404"),
        (503, "answered 503"),
        (None, "connection failed"),
        (b"<html>Sorry</html>", "HTML page"),
        (gzip.compress(b"[Term]\n" * 999, mtime=0)[:30], "cut short"),
    ],
)
def test_a_failed_download_is_named_and_leaves_nothing(fresh, upstream, answer, cause):
    upstream["/current/ontology/go-basic.obo"] = [answer]
    status, printed = fresh.kcml("fetch")
    assert status == 1
    assert cause in printed.splitlines()[-1]
    assert not list((fresh.folder / "snapshots").iterdir())


def test_the_schedule_fetches_and_then_refreshes(study, upstream):
    study.configure(upstream=upstream["settings"], schedule={"cron": "30 2 1 * *", "fetch": True})
    definitions = build_definitions(load_study(study.folder))
    schedule = definitions.resolve_schedule_def("regular_refresh")
    (request,) = schedule.evaluate_tick(dg.build_schedule_context()).run_requests
    assert schedule.cron_schedule == "30 2 1 * *"
    assert definitions.resolve_job_def("refresh").execute_in_process(request.run_config).success
    assert study.column("SELECT DISTINCT snapshot FROM latest_predictions") == [CURRENT]
