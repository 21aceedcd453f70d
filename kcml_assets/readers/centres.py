"""Nuclei centres from CellProfiler, matched to fields of view."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut
from kcml_assets.readers.cell_exports import find_exports
from kcml_assets.readers.cellprofiler import convert_export
from kcml_assets.readers.cells import columns_of
from kcml_assets.readers.images import Field, site_name
from kcml_assets.readers.plate_keys import PlateKeys, spellings
from kcml_assets.readers.plate_maps import well_name
from kcml_assets.readers.tables import RawTable

FIELD = ["plate", "well", "site"]


def read_centres(
    paths: Sequence[Path], keys: PlateKeys, fields: Sequence[Field], scratch: Path
) -> tuple[list[np.ndarray], list[LeftOut]]:
    """The x and y of each field's nuclei. A table needs only the columns that tell the fields apart."""
    frames, left_out = [], []
    for export in find_exports(paths):
        file = export.path
        if not export.is_parquet:
            left_out += convert_export(export, keys, file := scratch / "centres.parquet")
        frames.append(_read(file, export.path, keys, fields))
    centres = pd.concat(frames).sort_values(["y", "x"])
    by_field = {key: rows[["x", "y"]].to_numpy() for key, rows in centres.groupby(FIELD)}
    if not any(field.key in by_field for field in fields):
        raise InputError(
            f"{paths[0]}: no centre is in an imaged field. Its plate, well and site start with "
            f"{next(iter(by_field))}, and the images' with {fields[0].key}. Make them agree."
        )
    found = [by_field.pop(field.key, np.empty((0, 2))) for field in fields]
    left_out += [
        ("cells", " ".join(key), "their field has no images", len(xy)) for key, xy in by_field.items()
    ]
    return found, left_out


def _read(file: Path, source: Path, keys: PlateKeys, fields: Sequence[Field]) -> pd.DataFrame:
    header = columns_of(file, source)
    axes = [header.require(f"Nuclei_Location_Center_{a}", f"Location_Center_{a}", a) for a in "XY"]
    columns, implied = {}, keys.plate_of(source)
    for role, key in zip(FIELD, (keys.plate, keys.well, "Metadata_Site"), strict=True):
        imaged = {getattr(field, role) for field in fields}
        if role in implied:
            continue
        if len(imaged) == 1 and not header.find(*spellings(key)):
            implied[role] = imaged.pop()
        else:
            columns[role] = header.require(*spellings(key))
    cells = pq.read_table(file, columns=[*axes, *columns.values()])
    table = RawTable(source, cells, np.arange(cells.num_rows) + 1)
    centres = pd.DataFrame(table.numbers(axes), columns=["x", "y"])
    centres = centres.assign(**implied, **{role: table.text(column) for role, column in columns.items()})
    for role, tidy in (("well", well_name), ("site", site_name)):
        centres[role] = centres[role].map({name: tidy(name) for name in centres[role].unique()})
    return centres
