"""`well_profiles` to and from wells x features matrices.

Its rows go by plate, then feature, then well, in the order of `wells`. A row group holds whole features of one
plate, so a matrix is read back from the values alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Step
from kcml_assets.tables.plates import WELL_PROFILES, WELLS

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context

# Parquet's writer would split a longer frame between row groups.
ROWS_A_FRAME = 2**20


def long_profiles(plates: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Rows of `well_profiles` from each plate's wells x features, indexed by plate and well."""
    import numpy as np
    import pandas as pd

    for values in plates:
        matrix, wells = values.to_numpy(), values.index.get_level_values("well")
        step = max(1, ROWS_A_FRAME // len(wells))
        for start in range(0, values.shape[1], step):
            features = values.columns[start : start + step]
            feature, well = np.divmod(np.arange(len(features) * len(wells)), len(wells))
            yield pd.DataFrame(
                {
                    "plate": pd.Categorical.from_codes(np.zeros(len(well), np.int8), [values.index[0][0]]),
                    "well": pd.Categorical.from_codes(well, wells),
                    "feature": pd.Categorical.from_codes(feature, features),
                    "value": matrix[:, start : start + step].T.ravel(),
                }
            )


def each_plate(context: Context, step: Step) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """A plate at a time, the rows of `wells` that are not excluded and their features, row for row."""
    import numpy as np
    import pandas as pd
    import pyarrow.parquet as pq

    wells = context.read(step, WELLS).query("measured")
    with pq.ParquetFile(context.path(step, WELL_PROFILES), read_dictionary=["feature"]) as file:
        width = file.metadata.num_rows // len(wells)
        groups = iter(range(file.num_row_groups))
        features: list[str] = []
        for _, rows in wells.groupby("plate", sort=False):
            values, done = np.empty((width, len(rows)), np.float32), 0
            while done < width:
                part = file.read_row_group(group := next(groups), ["value"])
                if len(features) < width:
                    names = file.read_row_group(group, ["feature"])["feature"]
                    features += names.take(np.arange(0, len(part), len(rows))).to_pylist()
                block = part["value"].to_numpy().reshape(-1, len(rows))
                values[done : done + len(block)] = block
                done += len(block)
            used = rows["excluded"].isna().to_numpy()
            yield rows[used], pd.DataFrame(values.T[used], rows.index[used], features, copy=False)


def load_wells(context: Context, step: Step) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All rows of `wells` that are not excluded, and their features in single precision, with NaN for missing."""
    import numpy as np
    import pandas as pd

    wells = context.read(step, WELLS).query("excluded.isna()").reset_index(drop=True)
    values, done = None, 0
    for _, plate in each_plate(context, step):
        values = np.empty((len(wells), plate.shape[1]), np.float32) if values is None else values
        values[done : done + len(plate)] = plate.to_numpy()
        done += len(plate)
    return wells, pd.DataFrame(values, columns=plate.columns, copy=False)
