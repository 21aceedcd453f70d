"""The columns of a table of wells or cells: which ones identify a row, and which are measurements."""

import re
from collections.abc import Iterable

from kcml_assets.errors import AbsentColumnError, InputError
from kcml_assets.readers.plate_keys import PlateKeys, spellings
from kcml_assets.readers.profiles import is_metadata, matching
from kcml_assets.readers.tables import RawTable

# How a well was treated or an object numbered, and where a cell lies in its image: none is a phenotype.
BOOKKEEPING = re.compile(
    r"dose|concentration|time(point)?|day|field|seed|(table|image|object)number|(?-i:.*([a-z]|RNA)I[Dd])"
    r"|image_metadata_.*|(.*_)?(number_object_number|parent_.*|location_.*_[xyz](_.*)?|\w+closestobjectnumber_.*"
    r"|areashape_(center|boundingboxm(in|ax)imum)_[xyz])|.*_(image|object)number",
    re.IGNORECASE,
)


def label_columns(table: RawTable, keys: PlateKeys) -> dict[str, str]:
    """The table's columns for each of LABELS, where it has them: a plate map may instead."""
    wanted = {"perturbation": keys.perturbation, "control": keys.control, "gene": keys.gene}
    return {role: column for role, key in wanted.items() if key and (column := table.find(*spellings(key)))}


def key_columns(table: RawTable, keys: PlateKeys) -> dict[str, str]:
    """The table's columns for `plate` and `well`, and its label columns."""
    found = {}
    for role in ("plate", "well") if keys.plate_from == "column" else ("well",):
        try:
            found[role] = table.require(*spellings(getattr(keys, role)))
        except AbsentColumnError as error:
            otherwise = ", or `plate_from` to file or folder" if role == "plate" else ""
            raise AbsentColumnError(
                f"{error} Set `{role}` to the column that names the {role}{otherwise}."
            ) from None
    return found | label_columns(table, keys)


def feature_columns(
    table: RawTable, keys: PlateKeys, taken: Iterable[str]
) -> tuple[list[str], dict[str, str]]:
    """The measurements, and why each other column of numbers is not one. `taken` columns have other uses."""
    taken = {*taken, *(table.require(name) for name in keys.metadata)}
    named = {pattern.casefold() for pattern in keys.features}
    features, others = [], {}
    for column in table.columns:
        name = column.casefold()
        if column in taken or (name.startswith("metadata_") and name not in named):
            continue
        if name in named:
            features.append(column)
        elif not table.is_numeric(column):
            others[column] = "text, not a measurement"
        elif is_metadata(column) or BOOKKEEPING.fullmatch(column) or column == "column 1":
            others[column] = "an identifier or a position by its name; list it in `features` to use it"
        else:
            features.append(column)
    if not features:
        raise InputError(
            f"{table.path}: no column holds measurements. Its columns include {table.columns[:8]}."
        )
    try:
        features = matching(features, keys.features)
    except InputError as error:
        raise InputError(f"{table.path}: {error}") from None
    return features, others
