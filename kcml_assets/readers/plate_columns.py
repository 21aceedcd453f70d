"""The columns of a table of wells or cells: which ones identify a row, and which are measurements."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.readers.profiles import is_metadata
from kcml_assets.readers.tables import RawTable

# How a well was treated or an object numbered, and where a cell lies in its image: none is a phenotype.
BOOKKEEPING = re.compile(
    r"dose|concentration|time(point)?|day|field|seed|(table|image|object)number|(?-i:.*([a-z]|RNA)I[Dd])"
    r"|image_metadata_.*|(.*_)?(number_object_number|parent_.*|location_.*_[xyz](_.*)?|\w+closestobjectnumber_.*"
    r"|areashape_(center|boundingboxm(in|ax)imum)_[xyz])|.*_(image|object)number",
    re.IGNORECASE,
)
PREFIXES = re.compile(r"^(image_)?(metadata_)?", re.IGNORECASE)

# Something that was not used: its kind, itself, the reason, and its number of rows.
LeftOut = tuple[str, str, str, int]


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


def spellings(key: str) -> tuple[str, ...]:
    bare = PREFIXES.sub("", key)
    return tuple(dict.fromkeys([key, f"Metadata_{bare}", f"Image_Metadata_{bare}", bare]))


def label_columns(table: RawTable, keys: PlateKeys) -> dict[str, str]:
    """The table's columns for `perturbation` and `control`, where it has them: a plate map may instead."""
    wanted = {"perturbation": keys.perturbation, "control": keys.control}
    return {role: column for role, key in wanted.items() if key and (column := table.find(*spellings(key)))}


def key_columns(table: RawTable, keys: PlateKeys) -> dict[str, str]:
    """The table's columns for `plate` and `well`, and its label columns."""
    found = {}
    for role, key in (("plate", keys.plate), ("well", keys.well)):
        try:
            found[role] = table.require(*spellings(key))
        except InputError as error:
            raise InputError(f"{error} Set `{role}` to the column that names the {role}.") from None
    return found | label_columns(table, keys)


def feature_columns(
    table: RawTable, keys: PlateKeys, taken: Iterable[str]
) -> tuple[list[str], dict[str, str]]:
    """The measurements, and why each other column of numbers is not one. `taken` columns have other uses."""
    taken = {*taken, *(table.require(name) for name in keys.metadata)}
    patterns = [pattern.casefold() for pattern in keys.features]
    features, others = [], {}
    for column in table.columns:
        name = column.casefold()
        if column in taken or (name.startswith("metadata_") and name not in patterns):
            continue
        if name in patterns:
            features.append(column)
        elif not table.is_numeric(column):
            others[column] = "text, not a measurement"
        elif is_metadata(column) or BOOKKEEPING.fullmatch(column) or column == "column 1":
            others[column] = "an identifier or a position by its name; list it in `features` to use it"
        elif not patterns or any(fnmatchcase(name, pattern) for pattern in patterns):
            features.append(column)
    if not features:
        cause = "matches `features`" if patterns else "holds measurements"
        raise InputError(f"{table.path}: no column {cause}. Its columns include {table.columns[:8]}.")
    return features, others


def left_out_rows(rows: Iterable[LeftOut]) -> pd.DataFrame:
    """Rows of the `left_out` table, adding up repeats."""
    frame = pd.DataFrame(list(rows), columns=["kind", "item", "reason", "n_rows"])
    return frame.groupby(["kind", "item", "reason"], as_index=False)["n_rows"].sum()
