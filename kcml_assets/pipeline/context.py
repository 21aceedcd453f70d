"""What a running step may read: its upstream tables, the gene table, and the study's seed and compute."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from kcml_assets.compute import Compute
from kcml_assets.genes import GeneTable
from kcml_assets.pipeline.parquet import read_matrix
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.step import Step
from kcml_assets.pipeline.store import Build, slot_name
from kcml_assets.pipeline.table import Table


@dataclass(frozen=True)
class Context:
    plan: Plan
    step: Step
    build: Build
    # Files that the step puts here stay with its build; later steps find them with `folder`.
    output: Path

    @property
    def snapshot(self) -> str:
        """The partition; for a step without one, the newest snapshot of the steps that it needs."""
        return self.plan.snapshot_read(self.step, self.build.snapshot)

    @property
    def seed(self) -> int:
        return self.plan.study.seed

    @property
    def compute(self) -> Compute:
        return Compute(**self.plan.study.compute.model_dump())

    @property
    def scratch(self) -> Path:
        """A folder for finished parts. It survives an interruption for as long as the inputs stay the same."""
        folder = self.plan.store.scratch(self.build)
        folder.mkdir(exist_ok=True)
        return folder

    def genes(self) -> GeneTable:
        if not self.step.maps_genes:
            raise LookupError(f"{self.step.name} must declare maps_genes")
        return _gene_table(self.plan.study.genes, self.build.parts["gene table"])

    def earlier(self) -> list[str]:
        """The earlier snapshots for which every step in `needs_earlier` has a build, oldest first."""
        return [
            snapshot
            for snapshot in self.plan.snapshots
            if snapshot < self.snapshot
            and all(self.plan.current(n, snapshot) for n in self.step.needs_earlier)
        ]

    def folder(self, step: Step, snapshot: str | None = None) -> Path:
        """What was an upstream step's `output`."""
        slot = slot_name(step.name, (snapshot or self.snapshot) if step.by_snapshot else "")
        build = self.plan.store.current(slot)
        if build is None or slot not in self.build.upstream:
            raise LookupError(f"{self.step.name} must declare that it needs {step.name}")
        return self.plan.store.folder(build)

    def path(self, step: Step, table: Table, snapshot: str | None = None) -> Path:
        """An upstream table's Parquet file. It lacks the columns that the step's labels and snapshot fill in."""
        return self.folder(step, snapshot) / f"{table.name}.parquet"

    def read(
        self, step: Step, table: Table, columns: Sequence[str] | None = None, snapshot: str | None = None
    ) -> pd.DataFrame:
        return pd.read_parquet(self.path(step, table, snapshot), columns=columns and list(columns))

    def matrix(self, step: Step, table: Table, snapshot: str | None = None) -> pd.DataFrame:
        """A table that was written by `long_form`; its last three columns are the row, the column and the value."""
        return read_matrix(self.path(step, table, snapshot), *table.column_names[-3:])


@lru_cache(maxsize=1)
def _gene_table(path: Path | None, content: str) -> GeneTable:
    """`content` is there to key the cache."""
    return GeneTable(path)
