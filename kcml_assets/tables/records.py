"""Tables that the warehouse keeps about its own content."""

from kcml_assets.pipeline.table import Column, Table, count, flag, number, text
from kcml_assets.tables.classifiers import PREDICTIONS
from kcml_assets.tables.common import STEP

SNAPSHOT = text("snapshot", "The GO snapshot, for a step that has one.", nullable=True)
ORIGIN = (
    text("build", "The fingerprint of all that shaped the rows."),
    text("run_id", "The Dagster run that built them."),
    Column("built_at", "TIMESTAMP", "When, in UTC."),
    count("seed", "The study's seed."),
    text("code_version", "The release, and a digest of the code that the step runs."),
    Column("settings", "JSON", "The settings of every step in the lineage, by step."),
    Column("input_files", "JSON", "The SHA-256 of every file in the lineage, by path."),
)

FORMAT_VERSION = Table(
    "format_version", "The version of this database's layout.", (count("version", "One row."),), key=()
)
PROVENANCE = Table(
    "provenance",
    "Where each step's published rows came from.",
    (
        STEP,
        SNAPSHOT,
        text("screen", "The screen, for a step that has one.", nullable=True),
        text("model", "The model, for a step that has one.", nullable=True),
        Column("tables", "VARCHAR[]", "The tables that it writes to."),
        *ORIGIN,
        number("seconds", "How long the step took, without its checks."),
    ),
    key=("step", "snapshot"),
)
CHECK_RESULTS = Table(
    "check_results",
    "Every expectation's result in each step's latest attempt, published even when its data is not.",
    (
        STEP,
        SNAPSHOT,
        text("table_name", "The table that was checked."),
        text("check_name", "The Dagster asset check."),
        text("expectation", "What should hold."),
        flag("passed", "Whether it does."),
        flag("blocking", "Whether a failure keeps the data from being published."),
        number(
            "observed", "The measured figure; for a declared rule, the rows that break it.", nullable=True
        ),
        text("detail", "What went wrong, and what to do.", nullable=True),
        text("run_id", "The Dagster run."),
    ),
    key=(),
)
PREDICTION_HISTORY = Table(
    "prediction_history",
    "Predictions that were once published, and have been replaced or removed.",
    (
        *PREDICTIONS.columns,
        Column("retired_at", "TIMESTAMP", "When they left `predictions`, in UTC."),
        text("retired_because", "`replaced` or `removed`."),
        *ORIGIN,
    ),
    key=(),
)
