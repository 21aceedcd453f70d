"""What a study calls the columns that identify wells and cells."""

import re
from dataclasses import dataclass
from pathlib import Path

PREFIXES = re.compile(r"^(image_)?(metadata_)?", re.IGNORECASE)
LABELS = ("perturbation", "control", "gene")


@dataclass(frozen=True)
class PlateKeys:
    """The study's names for columns. Each matches with or without `Image_` and `Metadata_` before it."""

    plate: str = "Metadata_Plate"
    well: str = "Metadata_Well"
    perturbation: str = "Metadata_Gene"
    control: str | None = None
    cell_count: str | None = None
    states: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    metadata: tuple[str, ...] = ()
    # "column"; or "file" or "folder", whose name is then the plate's.
    plate_from: str = "column"
    # The gene, where the perturbation is something finer.
    gene: str | None = None

    def text_columns(self) -> list[str]:
        """The `bare` names of the columns that stay text, however much they look like numbers."""
        keys = (self.plate, self.well, self.perturbation, self.control, self.gene, *self.states)
        return sorted({bare(key) for key in keys if key})

    def plate_of(self, path: Path) -> dict[str, str]:
        """The `plate` of all the file's rows, or nothing if a column gives it."""
        names = {"file": Path(path.name.removesuffix(".gz")).stem, "folder": path.parent.name}
        return {"plate": names[self.plate_from]} if self.plate_from in names else {}


def spellings(key: str) -> tuple[str, ...]:
    stem = PREFIXES.sub("", key)
    return tuple(dict.fromkeys([key, f"Metadata_{stem}", f"Image_Metadata_{stem}", stem]))


def bare(column: str) -> str:
    """What all spellings of a column have in common."""
    return PREFIXES.sub("", column).casefold().replace(" ", "_")
