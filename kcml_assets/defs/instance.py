"""The study's own Dagster instance, which `kcml run` and `kcml ui` share."""

import shutil
from pathlib import Path

import dagster as dg

from kcml_assets.pipeline.store import Store
from kcml_assets.study import Study

SETTINGS = """\
telemetry:
  enabled: false
# Steps log to the run's event log; capturing their output as well costs two processes a run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# The study's lock orders the runs. A limit here would be used up for good by runs that were killed.
concurrency:
  runs:
    max_concurrent_runs: -1
"""


def dagster_home(study: Study) -> Path:
    home = study.private / "dagster"
    if home.exists():
        return home
    with Store(study.private).lock():
        if not home.exists():
            # Made aside and renamed: Dagster cannot open databases whose creation was interrupted.
            partial = home.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            (partial / "dagster.yaml").write_text(SETTINGS)
            with dg.DagsterInstance.from_config(str(partial)) as instance:
                _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
            partial.rename(home)
    return home


def open_instance(study: Study) -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home(study)))
