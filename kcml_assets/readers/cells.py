"""Single cells in Parquet: what a file holds, and a plate's cells well by well, a few features at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut
from kcml_assets.readers.cell_batches import group_starts, take_rows
from kcml_assets.readers.plate_columns import feature_columns, key_columns
from kcml_assets.readers.plate_keys import PlateKeys, spellings
from kcml_assets.readers.plate_maps import WELL, well_name
from kcml_assets.readers.tables import RawTable

BLOCK_BYTES = 2**26
# A wide file's footer is slow to parse, so it is kept, unless the plate is scattered over many small files.
FOOTERS_KEPT = 32
HEAD_ROWS = 200


@dataclass(frozen=True)
class CellIndex:
    features: list[str]
    # Cells (`n`) by row group, plate, well, the labels that the file holds, and each state column.
    counts: pd.DataFrame
    left_out: list[LeftOut]


@dataclass(frozen=True)
class CellFile:
    """The row groups of one file that hold a plate's cells."""

    path: Path
    groups: tuple[int, ...]


def index_cells(path: Path, keys: PlateKeys, source: Path | None = None) -> CellIndex:
    """Read the identifying columns only. Messages name `source`, if the file was converted from one."""
    source, n_cells = source or path, count_cells(path)
    with _opened(path) as file:
        head = _head(file, source)
        columns = key_columns(head, keys)
        columns |= {f"state:{state}": head.require(*spellings(state)) for state in keys.states}
        # CytoTable repeats each image's own measurements on all its cells.
        of_image = [name for name in head.columns if name.startswith("Image_") and name not in keys.features]
        features, others = feature_columns(head, keys, [*columns.values(), *of_image])
        groups = range(file.num_row_groups)
        counts = pd.concat([_distinct(file, group, columns)[0].assign(group=group) for group in groups])
        counts = counts.assign(**keys.plate_of(source))
    left_out = [("column", name, reason, n_cells) for name, reason in others.items()]
    placed = (counts[WELL] != "").all(axis=1)
    if not placed.all():
        left_out.append(("cells", str(source), "no plate or no well", int(counts["n"][~placed].sum())))
    return CellIndex(features, counts[placed], left_out)


def count_cells(path: Path) -> int:
    with _opened(path) as file:
        if not file.metadata.num_rows:
            raise InputError(f"{path}: the file has no cells. Remove it from `cells`.")
        return int(file.metadata.num_rows)


def columns_of(path: Path, source: Path) -> RawTable:
    """A Parquet file's columns, without rows."""
    with _opened(path) as file:
        return RawTable(source, file.schema_arrow.empty_table(), np.arange(0))


class PlateCells:
    """The cells of some wells of one plate. Memory holds their positions and one block of features."""

    def __init__(self, files: Sequence[CellFile], keys: PlateKeys, plate: str, wells: Sequence[str]) -> None:
        # Each row group's file, number, and rows that belong to these wells.
        self._parts: list[tuple[Path, int, np.ndarray]] = []
        well_of_cell = []
        self._footers: dict[Path, pq.FileMetaData] = {}
        index = pd.Index(wells)
        for cell_file in files:
            columns = key_columns(columns_of(cell_file.path, cell_file.path), keys)
            with _opened(cell_file.path) as file:
                if len(files) <= FOOTERS_KEPT:
                    self._footers[cell_file.path] = file.metadata
                for group in cell_file.groups:
                    distinct, codes = _distinct(
                        file, group, {role: columns[role] for role in WELL if role in columns}
                    )
                    found = np.where(
                        distinct.get("plate", plate) == plate, index.get_indexer(distinct["well"]), -1
                    )[codes]
                    self._parts.append((cell_file.path, group, rows := np.flatnonzero(found >= 0)))
                    well_of_cell.append(found[rows])
        self._well_of_cell = np.concatenate(well_of_cell)
        self.counts = np.bincount(self._well_of_cell, minlength=len(wells))

    def blocks(self, features: Sequence[str]) -> Iterator[np.ndarray]:
        """Features x cells for one run of `features` after another, the cells in the order of their wells."""
        n_cells = len(self._well_of_cell)
        places = np.empty(n_cells, np.intp)
        places[np.argsort(self._well_of_cell, kind="stable")] = np.arange(n_cells)
        dtype = np.float32 if self._single_precision(features) else np.float64
        width = max(1, BLOCK_BYTES // (np.dtype(dtype).itemsize * max(n_cells, 1)))
        # One buffer serves every block: fresh pages cost as much as filling them.
        buffer = np.empty((min(width, len(features)), n_cells), dtype)
        for first in range(0, len(features), width):
            names = features[first : first + width]
            self._fill(buffer[: len(names)], names, places)
            yield buffer[: len(names)]

    def take(self, cells: np.ndarray, features: Sequence[str]) -> np.ndarray:
        """Cells x features for cells numbered well by well, as in `blocks`."""
        wanted = np.argsort(self._well_of_cell, kind="stable")[cells]
        values = np.full((len(cells), len(features)), np.nan, np.float32)
        done = 0
        for path, group, rows in self._parts:
            here = np.flatnonzero((wanted >= done) & (wanted < done + len(rows)))
            if len(here):
                with _opened(path, self._footers.get(path)) as file:
                    present = np.flatnonzero(pd.Index(features).isin(file.schema_arrow.names))
                    names = [features[position] for position in present.tolist()]
                    lines = rows[wanted[here] - done] + group_starts(file)[group]
                    table = take_rows(file, lines, names)
                values[np.ix_(here, present)] = np.column_stack(
                    [_numbers(path, table, n, lines) for n in names]
                )
            done += len(rows)
        values[np.isinf(values)] = np.nan
        return values

    def _single_precision(self, features: Sequence[str]) -> bool:
        wanted = set(features)
        schemas = (pq.read_schema(path) for path in {path for path, _, _ in self._parts})
        return all(
            field.type == pa.float32() for schema in schemas for field in schema if field.name in wanted
        )

    def _fill(self, block: np.ndarray, names: Sequence[str], places: np.ndarray) -> None:
        done = 0
        for path, parts in groupby(self._parts, key=lambda part: part[0]):
            with _opened(path, self._footers.get(path)) as file:
                present, starts = set(file.schema_arrow.names), group_starts(file)
                for _, group, rows in parts:
                    table = file.read_row_group(group, [n for n in names if n in present], use_threads=False)
                    lines = np.arange(starts[group], starts[group + 1])
                    source, target = _as_slice(rows), _as_slice(places[done : done + len(rows)])
                    for row, name in zip(block, names, strict=True):
                        row[target] = (
                            _numbers(path, table, name, lines)[source] if name in present else np.nan
                        )
                    done += len(rows)


@contextmanager
def _opened(path: Path, footer: pq.FileMetaData | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, metadata=footer) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a whole Parquet file ({error}). Write or copy it again.") from None


def _head(file: pq.ParquetFile, source: Path) -> RawTable:
    """Only text columns need rows to show what they are."""
    text = [
        f.name for f in file.schema_arrow if not (pa.types.is_floating(f.type) or pa.types.is_integer(f.type))
    ]
    first = pa.table(*islice(file.iter_batches(HEAD_ROWS, columns=text, use_threads=False), 1))
    columns = {
        field.name: first[field.name] if field.name in text else pa.nulls(first.num_rows, field.type)
        for field in file.schema_arrow
        if not (field.name.startswith("__index_level_") or pa.types.is_nested(field.type))
    }
    return RawTable(source, pa.table(columns), np.arange(first.num_rows) + 1)


def _distinct(file: pq.ParquetFile, group: int, columns: dict[str, str]) -> tuple[pd.DataFrame, np.ndarray]:
    """A row group's distinct combinations of `columns`, as text with their counts, and each cell's one."""
    table = file.read_row_group(group, sorted(set(columns.values())), use_threads=False)
    codes = np.zeros(table.num_rows, np.int64)
    for column in table.columns:
        encoded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
        codes = pd.factorize(codes * len(encoded.dictionary) + encoded.indices.to_numpy())[0]
    example = np.empty(codes.max(initial=-1) + 1, np.intp)
    example[codes] = np.arange(len(codes))
    examples = RawTable(Path(), table.take(example), example)
    distinct = pd.DataFrame({role: examples.text(column) for role, column in columns.items()})
    return distinct.assign(well=distinct["well"].map(well_name), n=np.bincount(codes)), codes


def _numbers(path: Path, table: pa.Table, name: str, rows: np.ndarray) -> np.ndarray:
    column = table[name]
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return column.to_numpy()
    return RawTable(path, table.select([name]), rows + 1).numbers([name])[:, 0]


def _as_slice(positions: np.ndarray) -> np.ndarray | slice:
    """Most files are already in well order, and then a copy needs no lookup."""
    in_a_run = len(positions) and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if in_a_run else positions
