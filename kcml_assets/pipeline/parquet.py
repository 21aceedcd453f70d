"""Declared tables to and from Parquet."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from kcml_assets.pipeline.table import Column

TYPES = {
    # Dictionaries keep a gene's name from being spelled out for each of its thousand scores.
    "VARCHAR": pa.dictionary(pa.int32(), pa.string()),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "DOUBLE": pa.float64(),
    "FLOAT": pa.float32(),
    "BOOLEAN": pa.bool_(),
}
CELLS_A_FRAME = 2**20


def write_parquet(
    path: Path, columns: Sequence[Column], frames: pd.DataFrame | Iterable[pd.DataFrame]
) -> int:
    """Write the declared columns, as their declared types, and return the number of rows."""
    schema = pa.schema([(column.name, TYPES[column.type]) for column in columns])
    text = [column.name for column in columns if column.type == "VARCHAR"]
    rows = 0
    with pq.ParquetWriter(
        path, schema, store_schema=False, use_dictionary=text, write_statistics=False
    ) as writer:
        for frame in [frames] if isinstance(frames, pd.DataFrame) else frames:
            if len(frame):
                writer.write_table(pa.table([_array(frame, column) for column in columns], schema=schema))
                rows += len(frame)
    return rows


def _array(frame: pd.DataFrame, column: Column) -> pa.Array:
    kind = TYPES[column.type]
    if column.nullable and column.name not in frame:
        return pa.nulls(len(frame), kind)
    values = pa.array(frame[column.name], from_pandas=True)
    if values.null_count == len(values):
        return pa.nulls(len(frame), kind)
    if column.type == "VARCHAR" and not pa.types.is_dictionary(values.type):
        values = values.cast(pa.string()).dictionary_encode()
    return values.cast(kind, safe=column.type != "FLOAT")


def long_form(matrix: pd.DataFrame, row: str, column: str, value: str) -> Iterable[pd.DataFrame]:
    """A matrix as frames with one row a cell, a piece at a time. `read_matrix` turns it back."""
    # With the shorter axis repeating, each block of rows holds few names, and DuckDB stores it in a third the space.
    if matrix.shape[1] > matrix.shape[0] > 1:
        matrix, row, column = matrix.T, column, row
    values, width = matrix.to_numpy(), matrix.shape[1]
    step = max(1, CELLS_A_FRAME // max(1, width))
    for start in range(0, len(matrix), step):
        block, names = values[start : start + step], matrix.index[start : start + step]
        yield pd.DataFrame(
            {
                row: pd.Categorical.from_codes(np.arange(len(block)).repeat(width), categories=names),
                column: pd.Categorical.from_codes(
                    np.tile(np.arange(width), len(block)), categories=matrix.columns
                ),
                value: block.ravel(),
            }
        )


def read_matrix(path: Path, row: str, column: str, value: str) -> pd.DataFrame:
    """The matrix that `long_form` was given."""
    file = pq.ParquetFile(path)
    if not file.metadata.num_rows:
        return pd.DataFrame(dtype=np.float32)
    first_two = next(file.iter_batches(2, columns=[column]))[column].to_pylist()
    outer, inner = (column, row) if first_two[0] == first_two[-1] else (row, column)
    chunks = pq.ParquetFile(path, read_dictionary=[outer]).read([outer])[outer].chunks
    slow = pd.Index(
        [name for chunk in chunks for name in chunk.dictionary.take(chunk.indices.unique()).to_pylist()]
    )
    slow = slow.drop_duplicates()
    width = file.metadata.num_rows // len(slow)
    fast = pd.Index(next(file.iter_batches(width, columns=[inner]))[inner].to_pylist())
    values = file.read([value])[value].to_numpy().reshape(len(slow), width)
    if outer == column:
        values, slow, fast = values.T, fast, slow
    return pd.DataFrame(np.require(values, requirements=["C", "W"]), slow, fast, copy=False)
