"""Which files of single cells belong together. Only names are looked at, so a study can be loaded quickly."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kcml_assets.readers.files import PARQUET, extension

# Children before their parents.
COMPARTMENTS = ("Cytoplasm", "Cells", "Nuclei")
SQLITE = (".sqlite", ".sqlite3", ".db")
TABLE_FILE = re.compile(r"(?P<prefix>.*_)?(?P<table>[^_.]+)(?P<suffix>\..+)")


@dataclass(frozen=True)
class Export:
    """One file, or the CSV files of one CellProfiler run, by the name of their table."""

    tables: dict[str, Path]
    unused: tuple[Path, ...] = ()

    @property
    def path(self) -> Path:
        return next(iter(self.tables.values()))

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.tables.values(), *self.unused)

    @property
    def is_parquet(self) -> bool:
        return extension(self.path) in PARQUET

    @property
    def is_database(self) -> bool:
        return extension(self.path) in SQLITE


def find_exports(paths: Sequence[Path]) -> list[Export]:
    """Group `Cells.csv`, `Nuclei.csv` and the like with the `Image.csv` beside them, named or not."""
    exports = []
    runs: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in paths:
        parts = None if extension(path) in (*PARQUET, *SQLITE) else TABLE_FILE.fullmatch(path.name)
        image = path.with_name(f"{parts['prefix'] or ''}Image{parts['suffix']}") if parts else path
        if parts and (parts["table"] in COMPARTMENTS or image.is_file()):
            runs[image][parts["table"]] = path
        else:
            exports.append(Export({"Object": path}))
    for image, named in runs.items():
        named.pop("Image", None)
        named.pop("Experiment", None)
        tables = {name: named.pop(name) for name in COMPARTMENTS if name in named}
        if not tables and len(named) == 1:
            tables["Object"] = named.popitem()[1]
        exports.append(Export(tables | ({"Image": image} if image.is_file() else {}), tuple(named.values())))
    return exports
