"""Settings that screens and variant experiments share when they start from wells, cells or images."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from kcml_assets.profiles.statistic_names import STATISTICS
from kcml_assets.study.base import Settings, StudyFile, StudyFiles, Words, study_path

WEIGHT_FILES = ("*.safetensors", "*.bin", "*.pth")
# A setting that would be ignored is a mistake to report.
APPLIES_TO = {
    "plate_map": ("wells", "cells", "images"),
    "cell_count": ("wells",),
    "statistics": ("cells", "images"),
    "states": ("cells",),
    "channels": ("images",),
    "image_pattern": ("images",),
    "centres": ("images",),
    "weights": ("images",),
}


class Controls(Settings):
    """Which wells are controls. A plain list stands for `negative`."""

    short_for = "negative"

    column: str | None = None
    """The column that marks controls. By default, the gene or allele column."""
    negative: Words = ()
    """Its values in wells with no perturbation, such as `scrambled` or `EMPTY`."""
    positive: Words = ()
    """Its values in wells with a known strong effect. They are shown in checks and kept out of profiles."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if both := {v.casefold() for v in self.negative} & {v.casefold() for v in self.positive}:
            raise ValueError(f"{min(both)!r} is both a negative and a positive control")
        return self


class PlateSource(Settings):
    """Data on plates: one of `wells`, `cells` and `images`, and how to read it."""

    wells: StudyFiles = ()
    """Tables with a row a well."""
    cells: StudyFiles = ()
    """Files with a row a cell: Parquet, CSV, or CellProfiler's CSV or SQLite export."""
    images: StudyFiles = ()
    """Image files, such as TIFF or PNG, with one channel each."""
    plate_map: StudyFiles = ()
    """Tables that say what is in each well. One without a plate column applies to every plate."""

    plate: str = "Metadata_Plate"
    """The column that names the physical plate."""
    plate_from: Literal["column", "file", "folder"] = "column"
    """Where tables have no plate column: `file` or `folder`, whose name is then the plate's."""
    well: str = "Metadata_Well"
    """The column that names the well. `A1`, `a01` and `r01c01` are the same well."""
    gene: str | None = None
    """The column that names the gene; for plates, `Metadata_Gene` by default."""
    allele: str = "Metadata_Allele"
    """The column that names the allele, in a variant experiment."""
    controls: Controls = Controls()
    """The negative controls' values in the gene or allele column, or `column`, `negative` and `positive`."""
    features: Words = ()
    """Names or patterns, such as `Nuclei_*`, of the columns to use. By default, every measurement."""
    metadata: Words = ()
    """Columns of numbers that are not measurements, beyond those recognised by name."""
    cell_count: str | None = None
    """The column of `wells` that counts cells. By default, `Metadata_Object_Count` or `Metadata_Count_Cells`."""
    min_cells: int | None = Field(None, ge=0)
    """Wells with fewer cells are left out of profiles. By default, a tenth of the median well's count."""

    statistics: Words = ()
    """What summarises a well's cells. By default all statistics for a screen from `cells`, else `mean`."""
    states: Words = ()
    """Columns of `cells` that give each cell's state, as a label or as 0 and 1. Each state's share is a feature."""

    channels: dict[str, str] = Field(default_factory=dict)
    """Each stain's channel in the images' names, such as `{DNA: ch5, ER: ch2}`."""
    image_pattern: str | None = None
    """A regular expression for image paths, with groups `channel`, `well` (or `row` and `column`), and
    optionally `plate` and `site`. Harmony and ImageXpress names need none."""
    centres: StudyFiles = ()
    """CellProfiler's nuclei, with `Location_Center_X` and `_Y`. Without them, nuclei are found in the images."""
    nuclei_channel: str = "DNA"
    """The stain in which to find nuclei."""
    nucleus_diameter: float | None = Field(None, ge=4)
    """A typical nucleus's diameter in pixels. By default it is measured on each plate."""
    weights: StudyFile | None = None
    """EfficientNet-B0's weights, or a folder that holds them. By default they come from the model hub."""

    @property
    def level(self) -> str | None:
        """Where the data starts: "wells", "cells" or "images"; None if it is not on plates."""
        return next((name for name in ("wells", "cells", "images") if getattr(self, name)), None)

    @field_validator("weights", mode="before")
    @classmethod
    def _file_in_folder(cls, value: Any, info: ValidationInfo) -> Any:
        if value is None or not (folder := study_path(Path(value), info)).is_dir():
            return value
        found = [file for pattern in WEIGHT_FILES for file in sorted(folder.glob(pattern))]
        if not found:
            raise ValueError(f"{folder} holds no {' or '.join(WEIGHT_FILES)} file")
        return found[0].absolute()

    @field_validator("statistics")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := set(names) - set(STATISTICS):
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(STATISTICS)}")
        return tuple(name for name in STATISTICS if name in names)

    @field_validator("image_pattern")
    @classmethod
    def _has_groups(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        try:
            groups = set(re.compile(pattern).groupindex)
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        if not ({"channel", "well"} <= groups or {"channel", "row", "column"} <= groups):
            raise ValueError("it needs the groups (?P<channel>...) and (?P<well>...), or row and column")
        return pattern

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(map(bool, (self.wells, self.cells, self.images))) > 1:
            raise ValueError("give only one of `wells`, `cells` and `images`")
        for key, levels in APPLIES_TO.items():
            if getattr(self, key) and self.level not in levels:
                raise ValueError(f"`{key}` applies only with `{'` or `'.join(levels)}`")
        if {"ks", "ranksum"} & set(self.statistics) and not self.controls.negative:
            raise ValueError("the statistics ks and ranksum need negative `controls`")
        if self.images and not self.channels:
            raise ValueError("name each stain's channel, as in `channels: {DNA: ch5, ER: ch2}`")
        if len({channel.casefold() for channel in self.channels.values()}) < len(self.channels):
            raise ValueError("two stains in `channels` have the same channel")
        if self.images and not self.centres and self.nuclei_channel not in self.channels:
            raise ValueError(f"set `nuclei_channel` to one of {', '.join(self.channels)}, or give `centres`")
        return self
