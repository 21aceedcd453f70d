"""The study's own Dagster instance, which `kcml run` and `kcml ui` share."""

import json
import shutil
from pathlib import Path

import dagster as dg

from kcml_assets.pipeline.store import Store, write_atomically
from kcml_assets.study import Study

SETTINGS = """\
# Written by kcml on each start; changes here are lost.
telemetry: {enabled: false}
nux: {enabled: false}
event_log_storage:
  module: kcml_assets.defs.event_log
  class: EventLog
  config: {base_dir: %s}
# Steps log to the event log; capturing their output as well would cost two more processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# The study's lock orders the runs. A limit here would be used up for good by runs that were killed.
concurrency:
  runs: {max_concurrent_runs: -1}
"""


def dagster_home(study: Study) -> Path:
    home = study.private / "dagster"
    if not home.exists():
        with Store(study.private).lock():
            if not home.exists():
                _create(home)
    _configure(home)
    return home


def open_instance(study: Study) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(study)))


def _create(home: Path) -> None:
    """Made aside and renamed: Dagster cannot open databases whose creation was interrupted."""
    partial = home.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    _configure(partial)
    with dg.DagsterInstance.from_config(str(partial)) as instance:
        _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
    partial.rename(home)


def _configure(home: Path) -> None:
    """The settings hold an absolute path, which a study that has been moved must not keep."""
    file, settings = home / "dagster.yaml", (SETTINGS % json.dumps(str(home / "history"))).encode()
    if not file.exists() or file.read_bytes() != settings:
        write_atomically(file, settings)
