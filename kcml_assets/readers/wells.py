"""Tables with a row a well: a lab's own layout, pycytominer's, or GCT."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut
from kcml_assets.readers.plate_columns import feature_columns, key_columns
from kcml_assets.readers.plate_keys import PlateKeys, spellings
from kcml_assets.readers.plate_maps import WELL, well_name
from kcml_assets.readers.tables import RawTable, read_table

USUAL_COUNTS = ("Metadata_Object_Count", "Metadata_Count_Cells", "Metadata_cell_count", "cell_count")


@dataclass(frozen=True)
class Wells:
    # plate, well and cell_count (NaN if unknown), and the perturbation and control labels that the files hold.
    wells: pd.DataFrame
    # Wells x features, row for row, in single precision.
    values: pd.DataFrame
    left_out: list[LeftOut]


def read_wells(paths: Sequence[Path], keys: PlateKeys) -> Wells:
    """All files' wells, sorted. A feature that a file lacks is missing in its wells."""
    files = [_read_file(path, keys) for path in paths]
    pa.default_memory_pool().release_unused()  # Arrow would keep twice the files' size for later.
    wells = pd.concat([file.wells for file in files], ignore_index=True)
    placed = (wells[WELL] != "").all(axis=1)
    left_out = [row for file in files for row in file.left_out]
    left_out += [("row", origin, "no plate or no well", 1) for origin in wells["origin"][~placed]]
    wells = wells[placed].sort_values(WELL)
    if wells.empty:
        raise InputError(f"{paths[0]}: no row names both a plate and a well. Check `plate` and `well`.")
    if len(twice := wells[wells.duplicated(WELL, keep=False)]):
        first, second = twice.iloc[0], twice.iloc[1]
        raise InputError(
            f"{first['origin']} and {second['origin']} are both well {first['well']} of plate {first['plate']}. "
            "Set `plate` to the column that tells physical plates apart, or give rows of single cells as `cells`."
        )
    values = pd.concat([file.values for file in files], ignore_index=True)
    labels = [name for name in _numbers_that_are_labels(values, wells) if name not in keys.features]
    reason = "an identifier, equal in a gene's wells; list it in `features` to use it"
    left_out += [("column", name, reason, len(values)) for name in labels]
    values = values.drop(columns=labels).take(wells.index).reset_index(drop=True)
    return Wells(wells.drop(columns="origin").reset_index(drop=True), values, left_out)


def _read_file(path: Path, keys: PlateKeys) -> Wells:
    table = read_table(path)
    columns = key_columns(table, keys)
    features, others = feature_columns(table, keys, columns.values())
    wells = pd.DataFrame({role: table.text(column) for role, column in columns.items()} | keys.plate_of(path))
    count = table.require(*spellings(keys.cell_count)) if keys.cell_count else table.find(*USUAL_COUNTS)
    return Wells(
        wells.assign(
            well=wells["well"].map(well_name),
            cell_count=_counts(table, count) if count else np.nan,
            origin=[f"{path}, line {line}" for line in table.lines],
        ),
        pd.DataFrame(table.numbers(features, np.float32), columns=features, copy=False),
        [("column", name, reason, len(table)) for name, reason in others.items()],
    )


def _counts(table: RawTable, column: str) -> np.ndarray:
    counts = table.numbers([column])[:, 0]
    if (counts < 0).any():
        raise table.fault(int((counts < 0).argmax()), column, "a cell count is negative. Give raw counts.")
    return counts


def _numbers_that_are_labels(values: pd.DataFrame, wells: pd.DataFrame) -> list[str]:
    """Whole numbers that are distinct for each gene and equal in all its wells: identifiers under any name."""
    if "perturbation" not in wells:
        return []
    genes = wells["perturbation"][wells["perturbation"].fillna("") != ""]
    if genes.nunique() < 10 or genes.duplicated().sum() < 10:
        return []
    by_gene = values.loc[:, (values.head(100).fillna(0) % 1 == 0).all()].take(genes.index).groupby(genes)
    fixed = (by_gene.nunique() <= 1).all() & (by_gene.first().nunique() > genes.nunique() / 2)
    return fixed.index[fixed].tolist()
