"""Bringing the working database into line with the builds to publish."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa

from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.release import releasable
from kcml_assets.pipeline.sql import parquet_source, quoted
from kcml_assets.pipeline.store import Build, CheckResult, slot_name
from kcml_assets.pipeline.table import Table
from kcml_assets.tables import published_tables
from kcml_assets.tables.classifiers import GENE_SCORES, PREDICTIONS
from kcml_assets.tables.records import ORIGIN
from kcml_assets.warehouse.schema import create_schema
from kcml_assets.warehouse.scores import delete_scores, insert_scores


def load(db: duckdb.DuckDBPyConnection, plan: Plan) -> dict[str, Build]:
    """Swap the rows of the builds that changed, in one transaction. Returns the builds now held, by slot."""
    db.begin()
    create_schema(db)
    records = db.sql("SELECT slot, record, loaded FROM internal.builds").fetchall()
    before = {slot: Build.from_json(record) for slot, record, _ in records}
    after = releasable(plan, before)
    held = {(slot, before[slot].fingerprint, table) for slot, _, tables in records for table in tables}
    wanted = _rows_to_hold(after, plan.study.publish.score_snapshots)
    # A build's files may be gone, as when .kcml was deleted; rows already loaded from them stay.
    wanted = {key for key in wanted if key in held or plan.store.path(after[key[0]], key[2]).exists()}
    tables = published_tables()

    for slot, _, name in sorted(held - wanted):
        if name == PREDICTIONS.name:
            _keep_history(db, before[slot], "replaced" if slot in after else "removed")
        _delete(db, tables[name], before[slot])
    for slot, _, name in sorted(wanted - held):
        _insert(db, tables[name], after[slot], plan.store.path(after[slot], name))

    loaded: dict[str, list[str]] = {slot: [] for slot in after}
    for slot, _, name in sorted(wanted):
        loaded[slot].append(name)
    _replace(
        db,
        "internal.builds",
        [{"slot": s, "record": b.to_json(), "loaded": loaded[s]} for s, b in after.items()],
    )
    _replace(db, "provenance", [_provenance(build) for build in after.values()])
    attempts = [
        plan.store.failure(slot_name(step.name, s)) or plan.current(step, s) for step, s in plan.slots()
    ]
    checks = [row for b in attempts if b for row in check_rows(b.checks, b.step, b.snapshot, b.run_id)]
    _replace(db, "check_results", checks)
    db.commit()
    return after


def _rows_to_hold(builds: Mapping[str, Build], score_snapshots: int) -> set[tuple[str, str, str]]:
    """Each slot, fingerprint and table; of the scores, only a step's newest snapshots."""
    tables = published_tables()
    wanted = set()
    for slot, build in builds.items():
        newer = sum(other.step == build.step and other.snapshot > build.snapshot for other in builds.values())
        for name in build.rows.keys() & tables.keys():
            if name != GENE_SCORES.name or newer < score_snapshots:
                wanted.add((slot, build.fingerprint, name))
    return wanted


def _delete(db: duckdb.DuckDBPyConnection, table: Table, build: Build) -> None:
    where, values = _rows_of(table, build)
    if table is GENE_SCORES:
        delete_scores(db, where, values)
    else:
        db.execute(f"DELETE FROM {quoted(table.name)} WHERE {where}", values)


def _insert(db: duckdb.DuckDBPyConnection, table: Table, build: Build, parquet: Path) -> None:
    constants = table.constants(build.labels, build.snapshot)
    if table is GENE_SCORES:
        insert_scores(db, parquet, constants)
    elif build.rows[table.name]:
        filled = "".join(f", ?::VARCHAR AS {quoted(column)}" for column in constants)
        rows = f"SELECT * {filled} FROM {parquet_source(parquet)}"
        db.execute(f"INSERT INTO {quoted(table.name)} BY NAME {rows}", list(constants.values()))


def _rows_of(table: Table, build: Build) -> tuple[str, list[str | None]]:
    constants = table.constants(build.labels, build.snapshot)
    tests = [
        f"{quoted(name)} {'IS NOT DISTINCT FROM' if value is None else '='} ?"
        for name, value in constants.items()
    ]
    return " AND ".join(tests) or "true", list(constants.values())


def _keep_history(db: duckdb.DuckDBPyConnection, build: Build, why: str) -> None:
    where, values = _rows_of(PREDICTIONS, build)
    origin = _provenance(build)
    filled = "".join(f", ?::{column.type} AS {column.name}" for column in ORIGIN)
    db.execute(
        "INSERT INTO prediction_history BY NAME SELECT *, timezone('UTC', now()) AS retired_at, "
        f"? AS retired_because {filled} FROM predictions WHERE {where}",
        [why, *(origin[column.name] for column in ORIGIN), *values],
    )


def _provenance(build: Build) -> dict[str, object]:
    return {
        "step": build.step,
        "snapshot": build.snapshot or None,
        "screen": build.labels.get("screen"),
        "model": build.labels.get("model"),
        "tables": [name for name in build.rows if name in published_tables()],
        "build": build.fingerprint,
        "run_id": build.run_id,
        "built_at": build.built_at,
        "seed": build.seed,
        "code_version": build.code_version,
        "settings": json.dumps(build.settings),
        "input_files": json.dumps(build.input_files),
        "seconds": build.seconds,
    }


def check_rows(
    checks: Sequence[CheckResult], step: str, snapshot: str, run_id: str
) -> list[dict[str, object]]:
    return [
        {
            "step": step,
            "snapshot": snapshot or None,
            "table_name": check.table,
            "check_name": check.check,
            "expectation": check.expectation,
            "passed": check.passed,
            "blocking": check.blocking,
            "observed": check.observed,
            "detail": check.detail or None,
            "run_id": run_id,
        }
        for check in checks
    ]


def _replace(db: duckdb.DuckDBPyConnection, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    db.execute(f"DELETE FROM {table}")
    insert_rows(db, table, rows)


def insert_rows(db: duckdb.DuckDBPyConnection, table: str, rows: Sequence[Mapping[str, object]]) -> None:
    if rows:
        db.register("new_rows", pa.Table.from_pylist(list(rows)))
        db.execute(f"INSERT INTO {table} BY NAME FROM new_rows")
        db.unregister("new_rows")
