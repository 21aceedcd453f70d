"""The sensor that sees snapshots arrive, the schedule, and the job that both start."""

import json
from pathlib import Path

import dagster as dg

from kcml_assets.defs.assets import logging_to
from kcml_assets.defs.runs import sync_partitions
from kcml_assets.errors import InputError
from kcml_assets.study import Study
from kcml_assets.study.arrivals import snapshot_stamps, why_waiting
from kcml_assets.study.load import load_study

SENSOR_SECONDS = 5
_warnings_only = dg.colored_console_logger.configured({"log_level": "WARNING"})


class RefreshConfig(dg.Config):
    fetch: bool = False
    all_snapshots: bool = False


def refresh_job(folder: Path) -> dg.JobDefinition:
    @dg.op
    def refresh_study(context: dg.OpExecutionContext, config: RefreshConfig) -> None:
        """What `kcml run` does. Each stage of stale assets is a run of its own."""
        from kcml_assets.refresh import refresh
        from kcml_assets.study.fetch import fetch_snapshot

        # Read afresh, as kcml.yaml may have changed since the daemon started.
        study, faults = load_study(folder), []
        if config.fetch:
            try:
                with logging_to(context.log):
                    fetch_snapshot(study)
            except InputError as error:
                faults.append(str(error))  # Being offline is no reason to skip the rest.
        leave = [name for name in study.snapshots() if why_waiting(study, name)]
        try:
            faults += refresh(
                study, all_snapshots=config.all_snapshots, leave=leave, instance=context.instance
            )
        except InputError as error:
            faults.append(str(error))
        if faults:
            raise dg.Failure("\n".join(faults))

    @dg.job(name="refresh", executor_def=dg.in_process_executor, logger_defs={"console": _warnings_only})
    def job() -> None:
        """Materialise whatever is missing or stale, and publish."""
        refresh_study()

    return job


def snapshot_sensor(study: Study, job: dg.JobDefinition) -> dg.SensorDefinition:
    @dg.sensor(
        job=job, minimum_interval_seconds=SENSOR_SECONDS, default_status=dg.DefaultSensorStatus.RUNNING
    )
    def new_snapshots(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Refresh the study when a snapshot is added, changed or removed, once its files have stopped changing."""
        cursor = json.loads(context.cursor or '{"seen": {}, "handled": {}}')
        stamps, handled = snapshot_stamps(study), cursor["handled"]
        settled = {name: stamp for name, stamp in stamps.items() if cursor["seen"].get(name) == stamp}
        changed = {
            name: why_waiting(study, name) for name, stamp in settled.items() if handled.get(name) != stamp
        }
        ready = [name for name, reason in changed.items() if reason is None]
        removed = sorted(handled.keys() - stamps.keys())
        handled = {
            name: stamp for name, stamp in (handled | {n: stamps[n] for n in ready}).items() if name in stamps
        }
        context.update_cursor(json.dumps({"seen": stamps, "handled": handled}))
        if not ready and not removed:
            waits = [f"Waiting for {name}: {reason}." for name, reason in changed.items()]
            return dg.SkipReason(" ".join(waits) or "No snapshot has changed and settled.")
        sync_partitions(context.instance, sorted(stamps))
        return dg.RunRequest(tags={"kcml/snapshots": " ".join(ready + removed)})

    return new_snapshots


def refresh_schedule(study: Study, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    try:
        return dg.ScheduleDefinition(
            name="regular_refresh",
            description="Refresh whatever is stale; first look for a new GO release, if `schedule.fetch` is set.",
            job=job,
            cron_schedule=study.schedule.cron,
            execution_timezone=study.schedule.timezone,
            run_config=dg.RunConfig(ops={"refresh_study": RefreshConfig(fetch=study.schedule.fetch)}),
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
    except dg.DagsterInvalidDefinitionError:
        raise InputError(
            f"kcml.yaml: schedule.cron {study.schedule.cron!r} is not a cron expression."
        ) from None
