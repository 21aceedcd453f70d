"""The published file: a copy of the working database, swapped in whole so that no SQL session is in the way."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb

from kcml_assets.pipeline.digests import digest
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.sql import OFFLINE
from kcml_assets.pipeline.store import Build, slot_name, sync, write_atomically
from kcml_assets.progress import log
from kcml_assets.study import Study
from kcml_assets.warehouse.connect import VERSION, require_known_format
from kcml_assets.warehouse.sql_models import SqlModel

# DuckDB's three header blocks, which every checkpoint rewrites.
HEADER_BYTES = 3 * 4096


def working_database(study: Study) -> Path:
    return study.private / "working.duckdb"


def state_of(plan: Plan, models: Sequence[SqlModel]) -> str:
    """A digest of all that publishing depends on."""
    slots = [slot_name(step.name, snapshot) for step, snapshot in plan.slots()]
    builds = {slot: (plan.store.current(slot), plan.store.failure(slot)) for slot in slots}
    seen = {slot: [good and good.fingerprint, bad and bad.faults] for slot, (good, bad) in builds.items()}
    queries = [(model.name, model.sql, model.materialized, model.key) for model in models]
    return digest([VERSION, seen, queries, plan.study.publish])


def is_published(study: Study, state: str) -> bool:
    record = _record(study)
    return (
        record["state"] == state
        and _stamp(study.database) in record["stamps"]
        and not _wal(study.database).exists()
    )


def check_format(study: Study) -> None:
    """Refuse a study that a newer kcml has written."""
    for path in filter(Path.exists, (study.database, working_database(study))):
        # A file that will not open now is dealt with when publishing.
        with suppress(duckdb.Error), duckdb.connect(path, read_only=True, config=OFFLINE) as db:
            require_known_format(db, path)


def restore_working_database(study: Study) -> None:
    """If .kcml was deleted, carry on from the published file, which holds the history."""
    if study.database.exists() and not working_database(study).exists():
        with suppress(duckdb.Error), duckdb.connect(study.database, read_only=True, config=OFFLINE) as db:
            db.sql("FROM internal.builds")
            _wal(working_database(study)).unlink(missing_ok=True)
            _write_record(study, "", _record(study)["stamps"] or [_stamp(study.database)])
            _copy(study, study.database).replace(working_database(study))


def swap_in(study: Study, state: str) -> None:
    """Publish the working database, which must be checkpointed and closed."""
    known = _record(study)["stamps"]
    wal = _wal(study.database)
    if wal.exists() or _stamp(study.database) not in [*known, None]:
        _move_aside(study)
    copy = _copy(study, working_database(study))
    copy.chmod(0o444)
    # Recorded first, so that after a crash either file is known to be ours.
    _write_record(study, "", [_stamp(study.database), _stamp(copy)])
    copy.replace(study.database)
    _write_record(study, state, [_stamp(study.database)])


def publish_exports(plan: Plan, builds: Mapping[str, Build]) -> None:
    """Copy the builds' files for other programs to exports/, and remove those of ours that no build has now."""
    root, listing = plan.study.folder / "exports", plan.study.private / "exports.json"
    ours = json.loads(listing.read_text()) if listing.exists() else {}
    for slot in ours.keys() - builds.keys():
        for name in ours.pop(slot):
            (root / name).unlink(missing_ok=True)
    for slot, build in builds.items():
        for file in sorted(plan.store.folder(build).glob("exports/*")):
            name = str(Path(build.step).parent / build.snapshot / file.name)
            write_atomically(root / name, file.read_bytes())
            ours[slot] = sorted({*ours.get(slot, []), name})
    write_atomically(listing, json.dumps(ours).encode())


def _move_aside(study: Study) -> None:
    """Someone wrote to the published file. Their .wal would break the next one, and their work must not be lost."""
    aside = study.folder / f"kcml.edited-{datetime.now(UTC):%Y%m%d-%H%M%S}.duckdb"
    if study.database.exists():
        _copy(study, study.database).replace(aside)
    with suppress(FileNotFoundError):
        _wal(study.database).replace(_wal(aside))
    log.warning(
        "kcml.duckdb had been written to or replaced. That version is kept as %s; open the published one read-only.",
        aside.name,
    )


def _copy(study: Study, source: Path) -> Path:
    copy = study.private / "copy.partial"
    copy.unlink(missing_ok=True)
    try:
        shutil.copyfile(source, copy)
        sync(copy)
    except OSError:
        copy.unlink(missing_ok=True)
        raise
    return copy


def _wal(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def _stamp(database: Path) -> str | None:
    """Changes when the database is written to, but not when the study is copied or moved."""
    try:
        with database.open("rb") as file:
            return f"{os.fstat(file.fileno()).st_size} {hashlib.sha256(file.read(HEADER_BYTES)).hexdigest()}"
    except FileNotFoundError:
        return None


def _record(study: Study) -> dict[str, Any]:
    file = study.private / "published.json"
    return json.loads(file.read_text()) if file.exists() else {"state": "", "stamps": []}


def _write_record(study: Study, state: str, stamps: list[str | None]) -> None:
    write_atomically(
        study.private / "published.json", json.dumps({"state": state, "stamps": stamps}).encode()
    )
