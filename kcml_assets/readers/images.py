"""Microscope images: which files make up a field of view, and their pixels."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut
from kcml_assets.readers.plate_maps import well_name

USUAL_PATTERNS = (
    r"(?P<well>r\d\dc\d\d)f(?P<site>\d+)p\d+-(?P<channel>ch\d+)[^/]*$",  # Harmony
    # ImageXpress, which may put a GUID straight after the channel's digit.
    r"_(?P<well>[A-Za-z]{1,2}\d\d)(_s(?P<site>\d+))?_(?P<channel>w\d)(?!_thumb)[^/]*$",
)


@dataclass(frozen=True)
class Field:
    plate: str
    well: str
    site: str
    # By stain, in alphabetical order.
    images: dict[str, Path]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.plate, self.well, self.site


class UnreadableImage(InputError):
    """Its arguments are the file and the cause."""


def find_fields(
    paths: Sequence[Path], channels: Mapping[str, str], pattern: str | None = None
) -> tuple[list[Field], list[LeftOut]]:
    """Fields that have an image for every stain, sorted. `channels` gives each stain's channel."""
    stains = {_channel(channel): stain for stain, channel in channels.items()}
    found: dict[tuple[str, str, str], dict[str, Path]] = defaultdict(dict)
    other_channels: Counter[str] = Counter()
    left_out: list[LeftOut] = []
    for path in paths:
        if (named := _named(path, pattern)) is None:
            left_out.append(("image", str(path), "its name gives no well and channel", 1))
            continue
        field, channel = named
        if (stain := stains.get(_channel(channel))) is None:
            other_channels[channel] += 1
        elif (first := found[field].setdefault(stain, path)) != path:
            raise InputError(
                f"{first} and {path} are both {stain} of plate {field[0]}, well {field[1]}, site {field[2]}. "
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


def site_name(text: str) -> str:
    return str(int(text)) if text.isdecimal() else text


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


def _named(path: Path, pattern: str | None) -> tuple[tuple[str, str, str], str] | None:
    """The field and channel that a file's path gives."""
    matches = (re.search(each, path.as_posix()) for each in ([pattern] if pattern else USUAL_PATTERNS))
    if (match := next(filter(None, matches), None)) is None:
        return None
    parts = match.groupdict("")
    # Harmony keeps a plate's files in <plate>/Images, and ImageXpress in <plate>/TimePoint_1.
    folder = path.parent.parent if path.parent.name in ("Images", "TimePoint_1") else path.parent
    row, column = parts.get("row", ""), parts.get("column", "")
    well = parts.get("well") or (f"r{row}c{column}" if row.isdecimal() else row + column)
    field = (parts.get("plate") or folder.name, well_name(well), site_name(parts.get("site") or "1"))
    return field, parts["channel"]


def _channel(text: str) -> str:
    """`ch5`, `w5` and `5` are one channel."""
    return re.sub(r"^(ch|w)?0*(?=\d+$)", "", text.casefold())
