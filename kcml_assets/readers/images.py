"""Microscope images: which files make up a field of view, their pixels, and CellProfiler's nuclei centres."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.readers.files import extension
from kcml_assets.readers.plate_columns import LeftOut, PlateKeys, key_columns, spellings
from kcml_assets.readers.plate_maps import well_name
from kcml_assets.readers.tables import RawTable, read_table

TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
USUAL_PATTERNS = (
    r"(?P<well>r\d\dc\d\d)f(?P<site>\d+)p\d+-(?P<channel>ch\d+)[^/]*$",  # Harmony
    # ImageXpress, which may put a GUID straight after the channel's digit.
    r"_(?P<well>[A-Za-z]{1,2}\d\d)(_s(?P<site>\d+))?_(?P<channel>w\d)(?!_thumb)[^/]*$",
)
FIELD = ["plate", "well", "site"]


@dataclass(frozen=True)
class Field:
    plate: str
    well: str
    site: str
    # By stain, in alphabetical order.
    images: dict[str, Path]


class UnreadableImage(InputError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.row: LeftOut = ("image", str(path), cause, 1)


def find_fields(
    paths: Sequence[Path], channels: Mapping[str, str], keys: PlateKeys, pattern: str | None = None
) -> tuple[list[Field], list[LeftOut]]:
    """Fields that have an image for every stain, sorted. `channels` gives each stain's channel."""
    stains = {_channel(channel): stain for stain, channel in channels.items()}
    found: dict[tuple[str, str, str], dict[str, Path]] = defaultdict(dict)
    other_channels: Counter[str] = Counter()
    left_out: list[LeftOut] = []
    for path in paths:
        listed = _listed(path, channels, keys) if extension(path) in TABLES else _named(path, pattern)
        if not (images := list(listed)):
            left_out.append(("image", str(path), "its name gives no well and channel", 1))
        for field, channel, image in images:
            if (stain := stains.get(_channel(channel))) is None:
                other_channels[channel] += 1
            elif (first := found[field].setdefault(stain, image)) != image:
                raise InputError(
                    f"{first} and {image} are both {stain} of plate {field[0]}, well {field[1]}, site {field[2]}. "
                    "Match one plane and time point in `images`, or tell them apart in `image_pattern`."
                )
    fields = []
    for field, files in sorted(found.items()):
        if absent := sorted(set(channels) - set(files)):
            left_out.append(("field", " ".join(field), f"no image of {', '.join(absent)}", 1))
        else:
            fields.append(Field(*field, dict(sorted(files.items()))))
    if not found and not other_channels:
        raise InputError(f"{paths[0]}: no image's name gives a well and a channel. Set `image_pattern`.")
    if not fields:
        seen = sorted({*other_channels, *(channels[stain] for files in found.values() for stain in files)})
        raise InputError(
            f"{paths[0]}: no field has all of {dict(channels)}. The images' channels are {seen}."
        )
    left_out += [("channel", channel, "not named in `channels`", n) for channel, n in other_channels.items()]
    return fields, left_out


def read_field(field: Field) -> np.ndarray:
    """Stains x height x width, in single precision."""
    images = [_read_image(path) for path in field.images.values()]
    for path, image in zip(field.images.values(), images, strict=True):
        if image.shape != images[0].shape:
            raise UnreadableImage(path, "its size differs from the field's other images")
    return np.stack(images)


def read_centres(table: RawTable, keys: PlateKeys, fields: Sequence[Field]) -> pd.DataFrame:
    """plate, well, site, x and y. A table needs only the columns that tell the fields apart."""
    axes = [table.require(f"Nuclei_Location_Center_{a}", f"Location_Center_{a}", a) for a in "XY"]
    centres = pd.DataFrame(table.numbers(axes), columns=["x", "y"])
    for role, key in zip(FIELD, (keys.plate, keys.well, "Metadata_Site"), strict=True):
        known = {getattr(field, role) for field in fields}
        if len(known) == 1 and not table.find(*spellings(key)):
            centres[role] = known.pop()
        else:
            centres[role] = table.text(table.require(*spellings(key)))
    return centres.assign(well=centres["well"].map(well_name), site=centres["site"].map(_site))


def _read_image(path: Path) -> np.ndarray:
    from PIL import Image

    try:
        with Image.open(path) as image:
            planes, pixels = getattr(image, "n_frames", 1), np.asarray(image, np.float32)
    except Exception as error:  # Decoders raise all manner of errors on damaged files.
        raise UnreadableImage(path, f"unreadable ({error})") from None
    if planes > 1 or pixels.ndim != 2:
        raise UnreadableImage(path, "it has several planes or colours; save one grey image a file")
    if not np.isfinite(pixels).all():
        raise UnreadableImage(path, "some pixels are not numbers")
    return pixels


def _named(path: Path, pattern: str | None) -> Iterator[tuple[tuple[str, str, str], str, Path]]:
    matches = (re.search(each, path.as_posix()) for each in ([pattern] if pattern else USUAL_PATTERNS))
    if match := next(filter(None, matches), None):
        parts = match.groupdict()
        # Harmony keeps a plate's files in <plate>/Images, and ImageXpress in <plate>/TimePoint_1.
        folder = path.parent.parent if path.parent.name in ("Images", "TimePoint_1") else path.parent
        well = parts.get("well") or ("r{row}c{column}" if parts["row"].isdigit() else "{row}{column}").format(
            **parts
        )
        field = (parts.get("plate") or folder.name, well_name(well), _site(parts.get("site") or "1"))
        yield field, parts["channel"], path


def _listed(
    path: Path, channels: Mapping[str, str], keys: PlateKeys
) -> Iterator[tuple[tuple[str, str, str], str, Path]]:
    """The images in a LoadData table. Relative folders start from the table's own."""
    table = read_table(path)
    columns, site = key_columns(table, keys), table.find(*spellings("Metadata_Site"))
    sites = table.text(site).map(_site) if site else ["1"] * len(table)
    fields = list(
        zip(table.text(columns["plate"]), table.text(columns["well"]).map(well_name), sites, strict=True)
    )
    for channel in channels.values():
        names = table.text(table.require(f"FileName_{channel}", f"Image_FileName_{channel}"))
        column = table.find(f"PathName_{channel}", f"Image_PathName_{channel}")
        folders = table.text(column) if column else [""] * len(table)
        for row, (field, folder, name) in enumerate(zip(fields, folders, names, strict=True)):
            if not all(field[:2]):
                raise table.fault(row, columns["well"], "the row names no plate or no well. Fill it in.")
            yield field, channel, path.parent / folder / name


def _site(text: str) -> str:
    return str(int(text)) if text.isdecimal() else text


def _channel(text: str) -> str:
    """`ch5`, `w5` and `5` are one channel."""
    return re.sub(r"^(ch|w)?0*(?=\d+$)", "", text.casefold())
