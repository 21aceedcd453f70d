"""What is in each well: well names, plate maps and the roles of controls."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.readers.plate_columns import label_columns
from kcml_assets.readers.plate_keys import LABELS, PlateKeys, spellings
from kcml_assets.readers.tables import read_table

LETTERED = re.compile(r"([A-Z]{1,2})[ _-]*(\d{1,3})")
NUMBERED = re.compile(r"R(\d{1,2})C(\d{1,2})")
WELL = ["plate", "well"]


def well_position(name: str) -> tuple[int, int] | None:
    """Row and column, from 1, of a name such as `A1`, `af48` or `r03c03`."""
    name = name.strip().upper()
    if found := NUMBERED.fullmatch(name):
        return int(found[1]), int(found[2])
    if found := LETTERED.fullmatch(name):
        *first, last = (ord(letter) - 64 for letter in found[1])
        return 26 * sum(first) + last, int(found[2])
    return None


def well_name(name: str) -> str:
    """One spelling for each well, such as `A01`. A name that gives no position stays as typed."""
    if (position := well_position(name)) is None:
        return name.strip()
    first, last = divmod(position[0] - 1, 26)
    return f"{chr(64 + first) if first > 0 else ''}{chr(65 + last)}{position[1]:02d}"


def describe_wells(
    wells: pd.DataFrame,
    maps: Sequence[Path],
    keys: PlateKeys,
    negative: Sequence[str],
    positive: Sequence[str],
) -> pd.DataFrame:
    """`wells` in their order with labels, roles and positions; then the mapped wells that have no data."""
    wells = wells.assign(measured=True)
    wells = _label_wells(wells, maps, keys) if maps else wells
    for label, key in (("perturbation", keys.perturbation), ("control", keys.control)):
        if key and (label not in wells or wells[label][wells["measured"]].isna().any()):
            raise InputError(
                f"Neither the data nor a `plate_map` has the column {key!r} for every plate. "
                "Name the right column, or add a plate map."
            )
    wells = wells.fillna({label: "" for label in LABELS if label in wells})
    positions = {name: well_position(name) or (np.nan, np.nan) for name in wells["well"].unique()}
    wells[["plate_row", "plate_column"]] = [positions[name] for name in wells["well"]]
    return wells.assign(role=_roles(wells, negative, positive))


def _label_wells(wells: pd.DataFrame, maps: Sequence[Path], keys: PlateKeys) -> pd.DataFrame:
    mapped = pd.concat([_read_map(path, keys, wells["plate"].unique()) for path in maps]).fillna("")
    labels = [label for label in LABELS if label in mapped]
    mapped = mapped.drop_duplicates([*WELL, *labels])
    if len(twice := mapped[mapped.duplicated(WELL, keep=False)].sort_values(WELL)):
        first, second = twice.iloc[0], twice.iloc[1]
        raise InputError(
            f"{first['origin']} and {second['origin']} give well {first['well']} of plate {first['plate']} "
            f"different contents. Keep one, or add the plate column {keys.plate!r} to the map."
        )
    joined = wells.merge(mapped, on=WELL, how="left", suffixes=("_in_data", ""))
    if len(unmatched := joined[joined["origin"].isna()]):
        raise InputError(
            f"{', '.join(map(str, maps[:3]))}: the plate map lacks {len(unmatched)} of {len(wells)} wells, such as "
            f"{_examples(unmatched)}. It has {_examples(mapped)}. Add them, with a blank label for unused wells."
        )
    for label in (label for label in labels if label in wells):
        own = joined.pop(f"{label}_in_data").fillna("")
        differs = (own != "") & (joined[label] != "") & (own.str.casefold() != joined[label].str.casefold())
        if differs.any():
            row = joined[differs].iloc[0]
            raise InputError(
                f"{row['origin']} has {row[label]!r} in well {row['well']} of plate {row['plate']}, but the data "
                f"has {own[differs].iloc[0]!r}. Correct the map, or do without it."
            )
        joined[label] = joined[label].where(joined[label] != "", own)
    absent = ~mapped.set_index(WELL).index.isin(wells.set_index(WELL).index)
    return pd.concat([joined, mapped[absent].assign(measured=False)], ignore_index=True).drop(
        columns="origin"
    )


def _roles(wells: pd.DataFrame, negative: Sequence[str], positive: Sequence[str]) -> np.ndarray:
    """Each well's role: negative, positive, sample or unlabelled."""
    marks = wells["control" if "control" in wells else "perturbation"]
    folded = marks.map({mark: _folded(mark) for mark in marks.unique()})
    # A misspelt control would pass for a sample, and the plates would be compared with too few controls.
    if unseen := [name for name in (*negative, *positive) if not (folded == _folded(name)).any()]:
        raise InputError(
            f"No well is marked {unseen[0]!r}, which `controls` names. The commonest marks are "
            f"{marks.value_counts().index[:6].tolist()}. Correct the name, or set `controls.column`."
        )
    return np.select(
        [
            folded.isin([_folded(name) for name in negative]),
            folded.isin([_folded(name) for name in positive]),
            wells["perturbation"] != "",
        ],
        ["negative", "positive", "sample"],
        "unlabelled",
    )


def _folded(mark: str) -> str:
    """A control typed with another case, width or a full stop is still that control."""
    return unicodedata.normalize("NFKC", mark).casefold().rstrip(".")


def _read_map(path: Path, keys: PlateKeys, plates: Sequence[str]) -> pd.DataFrame:
    table = read_table(path)
    if not (labels := label_columns(table, keys)):
        table.require(*spellings(keys.perturbation))
    well = table.require(*spellings(keys.well), *spellings("well_position"), "well")
    mapped = pd.DataFrame({role: table.text(column) for role, column in labels.items()})
    mapped["well"] = table.text(well).map(well_name)
    mapped["origin"] = [f"{path}, line {line}" for line in table.lines]
    if plate := table.find(*spellings(keys.plate), "Assay_Plate_Barcode", "barcode", "plate"):
        mapped["plate"] = table.text(plate)
    if (blank := (mapped.filter(WELL) == "").any(axis=1)).any():
        raise table.fault(
            int(blank.argmax()), well, "the row names no plate or no well. Fill it in or delete it."
        )
    return mapped if plate else mapped.merge(pd.DataFrame({"plate": plates}), how="cross")


def _examples(wells: pd.DataFrame) -> str:
    return ", ".join(f"{row.well} of plate {row.plate!r}" for row in wells.head(3).itertuples())
