"""`well_profiles` to and from wells x features matrices. Its rows follow the measured rows of `wells`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Step
from kcml_assets.tables.plates import WELL_PROFILES, WELLS

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context


def long_profiles(plates: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Rows of `well_profiles` from each plate's wells x features, indexed by plate and well."""
    import numpy as np
    import pandas as pd

    from kcml_assets.pipeline.parquet import long_form

    for values in plates:
        for rows in long_form(values.droplevel("plate"), "well", "feature", "value"):
            plate = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), [values.index[0][0]])
            yield rows.assign(plate=plate)


def each_plate(context: Context, step: Step) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """A plate at a time, the rows of `wells` that are not excluded and their features, row for row."""
    import numpy as np
    import pandas as pd
    import pyarrow.parquet as pq

    wells = context.read(step, WELLS).query("measured")
    with pq.ParquetFile(context.path(step, WELL_PROFILES)) as file:
        width = file.metadata.num_rows // len(wells)
        features = pd.Index(next(file.iter_batches(width, columns=["feature"]))["feature"].to_pylist())
        groups = iter(range(file.num_row_groups))
        for _, rows in wells.groupby("plate", sort=False):
            # No row group spans two plates, as each plate was written by itself.
            values, done = np.empty(len(rows) * width, np.float32), 0
            while done < len(values):
                part = file.read_row_group(next(groups), ["value"])["value"].to_numpy()
                values[done : done + len(part)] = part
                done += len(part)
            used = rows["excluded"].isna().to_numpy()
            yield (
                rows[used],
                pd.DataFrame(values.reshape(-1, width)[used], rows.index[used], features, copy=False),
            )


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
