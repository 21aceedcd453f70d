"""Steps as Dagster assets: an asset a table, with its checks, lineage and metadata."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import dagster as dg

from kcml_assets.defs.metadata import check_results, column_schema, materialization_metadata
from kcml_assets.errors import InputError
from kcml_assets.pipeline.digests import code_digest
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.step import Step
from kcml_assets.pipeline.store import Store
from kcml_assets.pipeline.table import TABLE_CHECK, Table
from kcml_assets.progress import log
from kcml_assets.study import Study
from kcml_assets.tables.common import LEFT_OUT

SNAPSHOTS = dg.DynamicPartitionsDefinition(name="snapshot")
TABLE_CHECK_MEANING = (
    "A Great Expectations suite from the table's declaration: keys, nulls, finite values and ranges."
)


def asset_key(step: Step, table: Table) -> dg.AssetKey:
    # Most steps leave something out, so that table's key names the step too.
    return dg.AssetKey([*step.prefix, f"{step.job}_{table.name}" if table is LEFT_OUT else table.name])


def op_name(step: Step) -> str:
    return step.name.replace("/", "__")


def step_asset(study: Study, steps: Sequence[Step], step: Step) -> dg.AssetsDefinition:
    keys = {table.name: asset_key(step, table) for table in step.tables}
    checks = [
        dg.AssetCheckSpec(TABLE_CHECK, asset=key, description=TABLE_CHECK_MEANING, blocking=True)
        for key in keys.values()
    ]
    checks += [
        dg.AssetCheckSpec(
            check.name, asset=keys[check.table.name], description=check.meaning, blocking=check.blocking
        )
        for check in step.checks
    ]

    @dg.multi_asset(
        name=op_name(step),
        specs=[_spec(step, table) for table in step.tables],
        check_specs=checks,
        can_subset=True,
        partitions_def=SNAPSHOTS if step.by_snapshot else None,
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Any]:
        from kcml_assets.pipeline.build import build_slot

        with writing(study, context.log):
            plan = Plan(study, steps)
            build = build_slot(
                plan, step, context.partition_key if step.by_snapshot else "", context.run.run_id
            )
            results: list[dg.MaterializeResult[None]] = [
                dg.MaterializeResult(
                    asset_key=key,
                    metadata=materialization_metadata(plan.store.path(build, name), build.rows[name]),
                    data_version=dg.DataVersion(build.fingerprint),
                )
                for name, key in keys.items()
                if not build.faults and key in context.selected_asset_keys
            ]
        # Only now: if Dagster cannot record a result it abandons the generator, which would keep the lock.
        yield from results
        yield from check_results(context, keys, build.checks)
        if build.faults:
            raise dg.Failure(" ".join(build.faults))

    return materialize


def _spec(step: Step, table: Table) -> dg.AssetSpec:
    # A step's first table stands for it; an edge for every pair of tables would bury the lineage.
    deps = [dg.AssetDep(asset_key(need, need.tables[0])) for need in step.needs]
    deps += [
        dg.AssetDep(asset_key(need, need.tables[0]), partition_mapping=dg.AllPartitionMapping())
        for need in step.needs_earlier
        if need not in step.needs
    ]
    return dg.AssetSpec(
        asset_key(step, table),
        deps=deps,
        description=table.meaning,
        group_name=step.unit,
        code_version=code_digest(step.run),
        kinds={"duckdb" if table.published else "parquet"},
        metadata={"dagster/column_schema": column_schema(table.columns)}
        | ({"dagster/table_name": table.name} if table.published else {}),
    )


@contextmanager
def writing(study: Study, run_log: logging.Logger) -> Iterator[None]:
    """Hold the study's lock, send our progress to the run's log, and give users' faults no stack of ours."""
    with Store(study.private).lock(), logging_to(run_log):
        try:
            yield
        except InputError as error:
            raise dg.Failure(str(error)) from None


@contextmanager
def logging_to(run_log: logging.Logger) -> Iterator[None]:
    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            run_log.log(record.levelno, self.format(record))

    handler = Forward()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
