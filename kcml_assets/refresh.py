"""Bringing a study up to date. `kcml run`, the sensor and the schedule all come here."""

from __future__ import annotations

import time
from collections.abc import Collection
from contextlib import ExitStack
from functools import cache
from typing import TYPE_CHECKING

from filelock import Timeout

from kcml_assets.compute import Compute
from kcml_assets.errors import AbsentColumnError, InputError
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.store import Store, slot_name
from kcml_assets.progress import log
from kcml_assets.report import is_stale, report_path
from kcml_assets.steps import study_steps
from kcml_assets.study import Study
from kcml_assets.study.snapshots import DATED, is_quiet, snapshot_files, snapshot_folders
from kcml_assets.warehouse.publish import check_format, is_published, state_of
from kcml_assets.warehouse.sql_models import sql_models

if TYPE_CHECKING:
    from dagster import DagsterInstance

    from kcml_assets.defs.runs import Runner


def refresh(
    study: Study,
    *,
    all_snapshots: bool = False,
    leave: Collection[str] = (),
    instance: DagsterInstance | None = None,
) -> list[str]:
    """Materialise what is missing or stale, as Dagster runs, and publish. Returns what failed, in words.

    `all_snapshots` brings new code or a new gene table to older snapshots too.
    The snapshots in `leave` are still arriving, and are not read.
    """
    lock = Store(study.private).lock()
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Waiting for another run of this study to finish.")
        lock.acquire()
    try:
        with ExitStack() as resources:
            return _refresh(study, all_snapshots, leave, instance, resources)
    finally:
        lock.release()


def _refresh(
    study: Study, strict: bool, leave: Collection[str], instance: DagsterInstance | None, resources: ExitStack
) -> list[str]:
    check_format(study)
    models = sql_models(study.folder)
    _wait_for_copies(study, leave)
    plan = Plan(study, study_steps(study))
    _preflight(plan)

    @cache
    def runner() -> Runner:
        # Dagster takes seconds to import, which a study that is up to date is spared.
        from kcml_assets.defs.runs import runner_for

        return resources.enter_context(runner_for(study, plan.steps, instance))

    faults = _misplaced_snapshots(study)
    failed = {slot_name(step.name, name) for step in plan.steps if step.reads_snapshot for name in leave}
    for steps, snapshot in plan.stages():
        # After a failure Dagster skips what is downstream; the next pass runs that on the last good build.
        while todo := plan.todo(steps, snapshot, failed, strict):
            slots = [slot_name(step.name, snapshot) for step in todo]
            for slot in slots:
                plan.store.forget_failure(slot)
            errors = runner().steps(todo, snapshot)
            rejected = [build for slot in slots if (build := plan.store.failure(slot))]
            faults += [f"{build.slot}: {fault}" for build in rejected for fault in build.faults] or errors
            if not rejected:
                break
            failed.update(build.slot for build in rejected)
    for step, snapshot in plan.slots():
        if (slot := slot_name(step.name, snapshot)) not in failed:
            plan.store.forget_failure(slot)

    if not is_published(study, state_of(plan, models)):
        log.info("Publishing %s", study.database)
        faults += runner().op("publish")
    if study.database.exists() and is_stale(report_path(study.folder), study.database):
        faults += runner().op("report")
    if not runner.cache_info().currsize:
        log.info("Everything is up to date.")
    return faults


def _wait_for_copies(study: Study, leave: Collection[str]) -> None:
    for snapshot in set(study.snapshots()) - set(leave):
        waited = 0
        while not is_quiet(study.snapshot_folder(snapshot)):
            if (waited := waited + 1) == 25:
                log.info("Waiting for the files of snapshot %s to stop changing.", snapshot)
            time.sleep(0.2)


def _preflight(plan: Plan) -> None:
    """Say at once that a setting names a column that its file lacks, not after an hour of other work."""
    for step in plan.steps:
        # Settings that once worked are not at fault: there the file is, which must not hold up the other steps.
        if step.preflight and plan.why_stale(step, "") in ("never built", "settings changed"):
            try:
                step.preflight()
            except AbsentColumnError:
                raise
            except InputError:
                continue  # Its step will say so.
    if any(plan.why_stale(step, snapshot) for step, snapshot in plan.slots()):
        Compute(**plan.study.compute.model_dump()).check()


def _misplaced_snapshots(study: Study) -> list[str]:
    root = study.snapshot_folder()
    undated = [path for path in snapshot_folders(root) if not DATED.fullmatch(path.name)]
    faults = [
        f"{path} is not used: a snapshot is a folder named by its date, such as {root / '2024-01-17'}."
        for path in undated + snapshot_files(root)
    ]
    if study.screens and study.models and not study.snapshots() and not faults:
        log.warning("There is no snapshot in %s, so nothing is trained. Get one with `kcml fetch`.", root)
    return faults
