"""The one factory from a study to Dagster definitions, for the UI, the daemon and `kcml run` alike."""

import os
from collections.abc import Sequence
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource

from kcml_assets.compute import Compute
from kcml_assets.defs.assets import step_asset
from kcml_assets.defs.automation import refresh_job, refresh_schedule, snapshot_sensor
from kcml_assets.defs.report import report_asset
from kcml_assets.defs.warehouse import warehouse_asset
from kcml_assets.pipeline.sql import duckdb_config
from kcml_assets.pipeline.step import Step
from kcml_assets.steps import study_steps
from kcml_assets.study import Study
from kcml_assets.study.load import load_study
from kcml_assets.warehouse.publish import working_database
from kcml_assets.warehouse.sql_models import sql_models


def build_definitions(study: Study, steps: Sequence[Step] | None = None) -> dg.Definitions:
    steps = study_steps(study) if steps is None else steps
    config = duckdb_config(study.private, Compute(workers=study.compute.workers).cores())
    job = refresh_job(study.folder)
    return dg.Definitions(
        jobs=[job],
        sensors=[snapshot_sensor(study, job)],
        schedules=[refresh_schedule(study, job)],
        assets=[
            *(step_asset(study, steps, step) for step in steps),
            warehouse_asset(study, steps, sql_models(study.folder)),
            report_asset(study),
        ],
        resources={
            "working": DuckDBResource(database=str(working_database(study)), connection_config=config)
        },
        # A step in a new process would spend longer importing than most spend working.
        executor=dg.in_process_executor,
    )


def defs() -> dg.Definitions:
    """What workspace.yaml loads: the study that KCML_STUDY names, else the demo."""
    if named := os.environ.get("KCML_STUDY"):
        return build_definitions(load_study(Path(named)))
    from kcml_assets.demo import write_demo

    return build_definitions(load_study(write_demo(Path("demo"))))
