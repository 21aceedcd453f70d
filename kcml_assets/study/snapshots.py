"""A study's snapshot folders, the files in each, and whether they have finished arriving."""

import re
import time
from pathlib import Path

from kcml_assets.errors import InputError

DATED = re.compile(r"\d{4}-\d\d-\d\d")
# Notes, and the names that browsers, editors and copying tools give to files that are not ready or not data.
NOT_DATA = re.compile(
    r"[.~].*|readme.*|thumbs\.db|desktop\.ini|.*\.(part|partial|crdownload|download|tmp|md|md5)", re.I
)
QUIET_SECONDS = 2.0


def snapshot_folders(root: Path) -> list[Path]:
    return sorted(path for path in root.glob("[!.]*") if path.is_dir())


def snapshot_files(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.glob("*") if not path.is_dir() and not NOT_DATA.fullmatch(path.name)
    )


def annotations_and_ontology(folder: Path) -> tuple[Path, Path | None]:
    files = snapshot_files(folder)
    ontologies = [path for path in files if path.name.lower().endswith((".obo", ".obo.gz"))]
    annotations = [path for path in files if path not in ontologies]
    if len(annotations) != 1 or len(ontologies) > 1:
        found = ", ".join(path.name for path in files) or "nothing"
        raise InputError(
            f"{folder} must hold one annotation file and at most one .obo file, but holds {found}."
        )
    return annotations[0], ontologies[0] if ontologies else None


def is_quiet(folder: Path) -> bool:
    """Copies can keep a file's old modification time, but not its change time."""
    try:
        changed = max((path.stat().st_ctime for path in snapshot_files(folder) if path.exists()), default=0.0)
    except FileNotFoundError:
        return False
    # A file server's clock may be ahead of ours.
    return abs(time.time() - changed) > QUIET_SECONDS
