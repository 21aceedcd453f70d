"""Digests of the things that staleness follows: file content, settings and code."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from kcml_assets.pipeline.store import write_atomically

PACKAGE = Path(__file__).resolve().parents[1]
IMPORT = re.compile(r"^\s*from kcml_assets([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# These decide when and where work runs, or how it is drawn, but not what its tables hold.
NOT_SCIENCE = ("plots", "pipeline", "study", "compute", "progress", "errors")


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(plain(value), sort_keys=True).encode()).hexdigest()[:16]


def plain(value: Any) -> Any:
    """Settings as JSON holds them. A path keeps only its name, so that a study can be moved."""

    def convert(item: Any) -> Any:
        if isinstance(item, BaseModel):
            return item.model_dump()
        if is_dataclass(item) and not isinstance(item, type):
            return asdict(item)
        return item.name if isinstance(item, Path) else sorted(item)

    return json.loads(json.dumps(value, default=convert))


class FileHashes:
    """SHA-256 of files, read again only when a file's size, times or inode change."""

    def __init__(self, cache_file: Path) -> None:
        self.cache_file = cache_file
        self.known: dict[str, list[str]] = json.loads(cache_file.read_text()) if cache_file.exists() else {}

    def of(self, paths: Sequence[Path]) -> list[str]:
        stamps = {str(path): file_stamp(path) for path in paths}
        unknown = [name for name, stamp in stamps.items() if self.known.get(name, [""])[0] != stamp]
        for name in unknown:
            self.known[name] = [stamps[name], _sha256(Path(name))]
        if unknown:
            with suppress(OSError):  # A read-only study or a full disk only costs the cache.
                write_atomically(self.cache_file, json.dumps(self.known).encode())
        return [self.known[str(path)][1] for path in paths]


def file_stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return "unreadable"
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"  # The step that reads it says why, and other steps go on.


def code_digest(function: Callable[..., Any]) -> str:
    """Covers the function's module and all of ours that it imports, so that unrelated edits retrain nothing."""
    module = getattr(function, "func", function).__module__
    return _module_digest(module.removeprefix("kcml_assets"))


@cache
def _module_digest(start: str) -> str:
    sources: dict[str, str] = {}
    waiting = [start]
    while waiting:
        module = waiting.pop()
        if module not in sources and (found := _source(module)):
            sources[module], imports = found
            waiting += imports
    return digest(sources)


@cache
def _source(module: str) -> tuple[str, list[str]] | None:
    parts = module.strip(".").split(".")
    base = PACKAGE.joinpath(*parts)
    file = next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)
    if file is None or parts[0] in NOT_SCIENCE:
        return None
    text = file.read_text(encoding="utf-8")
    imports = [
        name
        for parent, names in IMPORT.findall(text)
        for name in (parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names)))
    ]
    return hashlib.sha256(text.encode()).hexdigest(), imports
