"""`kcml ui`, with the real web server and daemon."""

import shutil
import signal
import socket
import subprocess
import sys
import time

import dagster as dg
import requests

from kcml_assets.definitions import build_definitions
from kcml_assets.study.load import load_study
from kcml_assets_tests.studies import NEW, OLD

THIRD = "2026-01-01"
TICKS = """{ sensorOrError(sensorSelector: {repositoryLocationName: "kcml_assets.definitions:defs",
    repositoryName: "__repository__", sensorName: "new_snapshots"}) {
    ... on Sensor { sensorState { ticks(limit: 1) { skipReason } } } } }"""


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(1)


def test_copying_in_a_snapshot_refreshes_the_study_with_no_command(study):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(query):
        try:
            return requests.post(f"http://127.0.0.1:{port}/graphql", json={"query": query}, timeout=30).text
        except requests.RequestException:
            return ""

    study.gaf(THIRD).parent.mkdir()
    shutil.copy(study.gaf(NEW), study.gaf(THIRD))
    server = subprocess.Popen([sys.executable, "-m", "kcml_assets", "ui", study.folder, "--port", str(port)])
    try:
        wait_until(lambda: "no ontology yet" in ask(TICKS))
        assert "SUCCESS" in ask("{ runsOrError { ... on Runs { results { status } } } }")
        shutil.copy(study.gaf(NEW).with_suffix(".obo"), study.gaf(THIRD).parent)
        graded = "SELECT DISTINCT trained_on FROM temporal_validation WHERE validated_on = ? ORDER BY 1"
        wait_until(lambda: study.column(graded, THIRD) == [OLD, NEW])
    finally:
        server.send_signal(signal.SIGTERM)
        assert server.wait(120) == 0
    assert study.column("SELECT DISTINCT snapshot FROM latest_predictions") == [THIRD]
    assert study.column("SELECT count(*) FROM prediction_history") == [0]
    assert not ask("{ version }")


def test_every_asset_is_described_and_sql_lineage_comes_from_refs(finished):
    definitions = build_definitions(load_study(finished.folder))
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    assert all(spec.description and spec.group_name for spec in specs.values())
    parents = {dep.asset_key.to_user_string() for dep in specs["sql/term_candidates"].deps}
    assert parents == {"sql/latest_predictions"}
    assert "two/kcml/predictions" in {
        dep.asset_key.to_user_string() for dep in specs["sql/latest_predictions"].deps
    }

    instance = dg.DagsterInstance.from_config(str(finished.folder / ".kcml" / "dagster"))
    assert not instance.telemetry_enabled
    shown = instance.get_latest_materialization_event(
        specs["one/kcml/term_classifiers"].key
    ).asset_materialization
    assert shown.metadata["dagster/row_count"].value == 4
    assert {"preview", "plot"} <= set(shown.metadata)
