"""A step: one piece of work that writes some tables. Each of its tables is a Dagster asset."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kcml_assets.pipeline.table import Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from kcml_assets.pipeline.context import Context


@dataclass(frozen=True)
class Check:
    """Bounds on a figure that the step measures. A blocking check that fails keeps the build unpublished."""

    name: str
    table: Table
    meaning: str
    at_least: float | None = None
    at_most: float | None = None
    blocking: bool = False


@dataclass(frozen=True)
class Measure:
    """A check's figure, and what to tell the user if it fails. None means that the check does not apply."""

    value: float | None
    detail: str = ""


@dataclass
class Result:
    """What a step gives back.

    A table is a frame, or an iterable of frames when it is too large to hold; one that is left out is empty.
    Frames need no column that the step's labels or snapshot fill in. NaN is stored as NULL.
    """

    tables: Mapping[Table, pd.DataFrame | Iterable[pd.DataFrame]]
    measures: Mapping[Check, Measure] = field(default_factory=dict)
    plots: Mapping[Table, Figure] = field(default_factory=dict)
    # Files for other programs, by name. They are published under the study's exports/.
    exports: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Step:
    """Declaring a step reads no file and imports nothing heavy: that waits for `run`."""

    # Such as ("aml", "kcml"). The asset key of a table is the prefix and the table's name.
    prefix: tuple[str, ...]
    # What the step does, such as "classifiers". Unique within the prefix.
    job: str
    # The screen, experiment or cohort that it belongs to. A unit is published whole, and is a group in the UI.
    unit: str
    tables: tuple[Table, ...]
    run: Callable[[Context], Result]
    needs: tuple[Step, ...] = ()
    # Constant columns, such as {"screen": "aml"}. With the snapshot, they tell this step's rows from others'.
    labels: Mapping[str, str] = field(default_factory=dict)
    # Everything besides `needs` that shapes the result: input files, and settings that JSON can hold.
    files: tuple[Path, ...] = ()
    settings: Any = None
    # Whether it calls `context.genes()`, so that a new gene table makes it stale.
    maps_genes: bool = False
    checks: tuple[Check, ...] = ()
    # A quick look at the files' headers, made before any work. It raises InputError for an absent column.
    preflight: Callable[[], object] | None = None
    # One partition a GO snapshot. A step without partitions reads the newest of those that it needs.
    by_snapshot: bool = False
    # Whether it reads the files in its snapshot's folder.
    reads_snapshot: bool = False
    # Steps whose builds for earlier snapshots it reads, where they exist.
    needs_earlier: tuple[Step, ...] = ()

    @property
    def name(self) -> str:
        return "/".join((*self.prefix, self.job))

    @property
    def follows_snapshots(self) -> bool:
        """Whether it has no partitions, yet must wait for steps that do."""
        return not self.by_snapshot and any(n.by_snapshot or n.follows_snapshots for n in self.needs)


def in_order(steps: Iterable[Step]) -> list[Step]:
    """The steps and all that they need, each after its needs."""
    ordered: dict[str, Step] = {}

    def visit(step: Step) -> None:
        if step.name not in ordered:
            for need in (*step.needs, *step.needs_earlier):
                visit(need)
            ordered[step.name] = step

    for step in steps:
        visit(step)
    return list(ordered.values())
