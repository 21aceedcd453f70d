"""Building one slot: run the step, write its tables, audit them, and keep them only if they pass."""

import time
from dataclasses import replace
from datetime import UTC, datetime

import duckdb

from kcml_assets.errors import InputError
from kcml_assets.pipeline.audit import judge, measured_findings, table_findings
from kcml_assets.pipeline.context import Context
from kcml_assets.pipeline.parquet import write_parquet
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.sql import duckdb_config, parquet_source
from kcml_assets.pipeline.step import Step
from kcml_assets.pipeline.store import Build, CheckResult, slot_name
from kcml_assets.pipeline.table import TABLE_CHECK
from kcml_assets.progress import duration, log


def build_slot(plan: Plan, step: Step, snapshot: str, run_id: str) -> Build:
    """The slot's build, reused if it is fresh. One with `faults` was not kept, and the last good one stands."""
    upstream = plan.upstream(step, snapshot)
    if upstream is None:
        needs = ", ".join(need.name for need in step.needs)
        raise InputError(f"{slot_name(step.name, snapshot)} needs {needs}. Materialise those first.")
    build = plan.wanted(step, snapshot, upstream)
    if (current := plan.current(step, snapshot)) and current.fingerprint == build.fingerprint:
        plan.store.forget_failure(build.slot)
        return current

    build = replace(build, run_id=run_id, built_at=datetime.now(UTC).isoformat(timespec="seconds"))
    staging = plan.store.staging(build)
    try:
        build = _write_and_audit(Context(plan, step, build, staging))
        if plan.wanted(step, snapshot, upstream).fingerprint != build.fingerprint:
            raise InputError("an input file changed while it was being read. Run again.")
    except Exception as error:
        expected = isinstance(error, InputError | OSError | duckdb.IOException)
        if not expected:
            log.exception("%s met a fault in kcml itself", build.slot)
        detail = str(error) if expected else f"{type(error).__name__}: {error}"
        failed = CheckResult(
            step.tables[0].name, TABLE_CHECK, "the table can be built", False, True, None, detail
        )
        build = replace(build, checks=[failed])

    if build.faults:
        plan.store.reject(build, staging)
        return build
    plan.store.accept(build, staging)
    if filled := next((name for name, rows in build.rows.items() if rows), None):
        log.info(
            "%s: %s rows of %s in %s", build.slot, f"{build.rows[filled]:,}", filled, duration(build.seconds)
        )
    for check in build.checks:
        if not check.passed:
            log.warning("%s: %s", build.slot, check.detail)
    return build


def _write_and_audit(context: Context) -> Build:
    step, build, staging = context.step, context.build, context.output
    start = time.monotonic()
    result = step.run(context)
    if undeclared := [table.name for table in result.tables if table not in step.tables]:
        raise LookupError(f"{step.name} must declare {undeclared}")
    stored = {
        table: [c for c in table.columns if c.name not in table.constants(build.labels, build.snapshot)]
        for table in step.tables
    }
    paths = {table: staging / f"{table.name}.parquet" for table in stored}
    rows = {
        table.name: write_parquet(paths[table], stored[table], result.tables.get(table, ()))
        for table in stored
    }
    for table, figure in result.plots.items():
        figure.savefig(staging / f"{table.name}.png", dpi=80)
    for name, content in result.exports.items():
        (staging / "exports").mkdir(exist_ok=True)
        (staging / "exports" / name).write_bytes(content)
    seconds = time.monotonic() - start

    with duckdb.connect(config=duckdb_config(context.plan.study.private, context.compute.cores())) as db:
        findings = [
            f
            for table in stored
            for f in table_findings(db, parquet_source(paths[table]), table, stored[table])
        ]
    checks = judge(findings + measured_findings(step.checks, result.measures))
    return replace(build, rows=rows, seconds=seconds, checks=checks)
