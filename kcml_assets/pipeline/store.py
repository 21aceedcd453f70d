"""Builds on disk. A build is a folder of Parquet files that never changes, and a JSON record of what made it."""

import json
import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock


@dataclass(frozen=True)
class CheckResult:
    table: str
    check: str
    expectation: str
    passed: bool
    blocking: bool
    observed: float | None = None
    detail: str = ""


@dataclass(frozen=True)
class Build:
    step: str
    snapshot: str  # "" for a step without partitions
    unit: str
    labels: dict[str, str]
    # A digest of each thing that shaped it, by the name that `kcml status` gives a change in that thing.
    parts: dict[str, str]
    # `content` leaves out the code and the gene table, which do not make an older snapshot stale.
    content: str
    fingerprint: str
    upstream: dict[str, list[str]]  # slot: [content, fingerprint]
    # These two cover the whole lineage.
    input_files: dict[str, str]
    settings: dict[str, Any]
    seed: int
    code_version: str
    run_id: str = ""
    built_at: str = ""
    seconds: float = 0.0
    rows: dict[str, int] = field(default_factory=dict)
    checks: list[CheckResult] = field(default_factory=list)

    @property
    def slot(self) -> str:
        return slot_name(self.step, self.snapshot)

    @property
    def faults(self) -> list[str]:
        return [check.detail for check in self.checks if check.blocking and not check.passed]

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Build":
        fields = json.loads(text)
        return cls(**{**fields, "checks": [CheckResult(**check) for check in fields["checks"]]})


def slot_name(step: str, snapshot: str) -> str:
    """A step and partition: the place that one build holds at a time."""
    return f"{step}@{snapshot}" if snapshot else step


class Store:
    """For each slot, its last good build, and its last failure if that came later."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def lock(self) -> BaseFileLock:
        """Writers take turns by this. The system frees it when its holder dies; its holder may take it again."""
        self.root.mkdir(exist_ok=True)
        return FileLock(self.root / "writer.lock", is_singleton=True, thread_local=False)

    def current(self, slot: str) -> Build | None:
        return self._read(slot, "current.json")

    def failure(self, slot: str) -> Build | None:
        return self._read(slot, "failure.json")

    def folder(self, build: Build) -> Path:
        return self._slot_folder(build.slot) / build.fingerprint

    def path(self, build: Build, table: str) -> Path:
        return self.folder(build) / f"{table}.parquet"

    def scratch(self, build: Build) -> Path:
        """Where an interrupted attempt at this same build left its finished parts."""
        return self.folder(build).with_suffix(".scratch")

    def staging(self, build: Build) -> Path:
        """An empty folder to write into. What attempts at other fingerprints left behind goes."""
        parent = self._slot_folder(build.slot)
        for leftover in [*parent.glob("*.staging"), *parent.glob("*.scratch")]:
            if leftover != self.scratch(build):
                shutil.rmtree(leftover)
        staging = self.folder(build).with_suffix(".staging")
        staging.mkdir(parents=True)
        return staging

    def accept(self, build: Build, staging: Path) -> None:
        for file in filter(Path.is_file, staging.rglob("*")):
            sync(file)
        shutil.rmtree(self.folder(build), ignore_errors=True)
        staging.rename(self.folder(build))
        write_atomically(self._slot_folder(build.slot) / "current.json", build.to_json().encode())
        self.forget_failure(build.slot)
        for other in self._slot_folder(build.slot).iterdir():
            if other.is_dir() and other != self.folder(build):
                shutil.rmtree(other)

    def reject(self, build: Build, staging: Path) -> None:
        shutil.rmtree(staging, ignore_errors=True)
        write_atomically(self._slot_folder(build.slot) / "failure.json", build.to_json().encode())

    def forget_failure(self, slot: str) -> None:
        (self._slot_folder(slot) / "failure.json").unlink(missing_ok=True)

    def _slot_folder(self, slot: str) -> Path:
        return self.root / "builds" / slot.replace("/", ".")

    def _read(self, slot: str, name: str) -> Build | None:
        try:
            return Build.from_json((self._slot_folder(slot) / name).read_text())
        except FileNotFoundError:
            return None


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old content or the new, whenever the process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sync(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
