"""Launching Dagster runs in this process, for `refresh`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

import dagster as dg
from sqlalchemy.exc import OperationalError

from kcml_assets.defs.assets import SNAPSHOTS, asset_key
from kcml_assets.defs.instance import open_instance
from kcml_assets.pipeline.step import Step
from kcml_assets.study import Study

TAG = "kcml/refresh"
# The terminal gets our own progress lines; the run's event log still gets everything.
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@contextmanager
def runner_for(
    study: Study, steps: Sequence[Step], instance: dg.DagsterInstance | None
) -> Iterator["Runner"]:
    """On the caller's instance, or else on the study's own."""
    try:
        with nullcontext(instance) if instance else open_instance(study) as opened:
            yield Runner(study, steps, opened)
    except OperationalError as error:
        raise OSError(
            f"Dagster's records in {study.private} cannot be written: {error.orig}. Is there space?"
        ) from None


class Runner:
    """Must be made and used under the study's lock."""

    def __init__(self, study: Study, steps: Sequence[Step], instance: dg.DagsterInstance) -> None:
        from kcml_assets.definitions import build_definitions

        self.instance = instance
        self.definitions = build_definitions(study, steps)
        self.job = self.definitions.resolve_implicit_global_asset_job_def()
        sync_partitions(self.instance, study.snapshots())
        # We hold the lock, so any such run that has not ended was killed.
        unfinished = [dg.DagsterRunStatus.NOT_STARTED, dg.DagsterRunStatus.STARTED]
        for run in self.instance.get_runs(dg.RunsFilter(statuses=unfinished, tags={TAG: "true"})):
            self.instance.report_run_failed(
                run, "The process was stopped. The next run carries on from here."
            )

    def steps(self, steps: Sequence[Step], snapshot: str) -> list[str]:
        return self._run([asset_key(step, table) for step in steps for table in step.tables], snapshot)

    def op(self, name: str) -> list[str]:
        assets = (one for one in self.definitions.assets or () if isinstance(one, dg.AssetsDefinition))
        return self._run(list(next(one.keys for one in assets if one.op.name == name)), "")

    def _run(self, keys: list[dg.AssetKey], snapshot: str) -> list[str]:
        """The message of each step that failed."""
        result = self.job.execute_in_process(
            run_config=QUIET,
            instance=self.instance,
            partition_key=snapshot or None,
            asset_selection=keys,
            tags={TAG: "true"},
            raise_on_error=False,
        )
        failures = [event.step_failure_data.error for event in result.get_step_failure_events()]
        errors = [error.cause or error for error in failures if error]
        if any(
            error.cls_name in ("KeyboardInterrupt", "DagsterExecutionInterruptedError") for error in errors
        ):
            raise KeyboardInterrupt
        messages = [
            error.message.removeprefix("dagster._core.definitions.events.Failure: ").strip()
            for error in errors
        ]
        return messages or ([] if result.success else [f"Dagster run {result.run_id} failed."])


def sync_partitions(instance: dg.DagsterInstance, snapshots: Sequence[str]) -> None:
    name = str(SNAPSHOTS.name)
    for gone in set(instance.get_dynamic_partitions(name)) - set(snapshots):
        instance.delete_dynamic_partition(name, gone)
    instance.add_dynamic_partitions(name, list(snapshots))
