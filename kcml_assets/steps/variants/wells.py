"""Where an experiment's calls get their wells: from `well_profiles`, or for large files from the files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kcml_assets.steps.screens.plates import PlateSteps
from kcml_assets.steps.screens.well_matrix import load_wells

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.left_out import LeftOut
    from kcml_assets.pipeline.context import Context
    from kcml_assets.vip.wells import Wells

# Past this, publishing a row for every value would take longer than everything else together.
MOST_BYTES_PUBLISHED = 200_000_000


def is_large(steps: PlateSteps) -> bool:
    return (
        sum(path.stat().st_size for path in steps.plates.source.wells if path.exists()) > MOST_BYTES_PUBLISHED
    )


def allele_layout(wells: pd.DataFrame) -> pd.DataFrame:
    """Usable rows of the `wells` table, with `allele`, `gene` and `control`."""
    from kcml_assets.vip.pairing import name_alleles

    return name_alleles(wells.assign(control=wells["role"] == "negative", gene=wells.get("gene")))


def raw_wells(context: Context, steps: PlateSteps) -> tuple[Wells, pd.Index, list[LeftOut]]:
    """The usable wells, in memory that the caller may overwrite; the features; and what reading left out."""
    import numpy as np

    from kcml_assets.vip.wells import Wells

    left_out: list[LeftOut] = []
    if steps.wells in context.step.needs:
        layout, frame = load_wells(context, steps.wells)
        values = frame.to_numpy()
        values.flags.writeable = True  # pandas hands out its own memory read-only.
    else:
        layout, frame, left_out = _read(steps)
        values = np.ascontiguousarray(frame.to_numpy(np.float32)[layout.index])
    return Wells(allele_layout(layout.reset_index(drop=True)), values), frame.columns, left_out


def _read(steps: PlateSteps) -> tuple[pd.DataFrame, pd.DataFrame, list[LeftOut]]:
    """The usable wells, indexed by their rows in the values."""
    from kcml_assets.profiles.wells_to_genes import exclusions
    from kcml_assets.readers.plate_maps import describe_wells
    from kcml_assets.readers.wells import read_wells

    source, keys = steps.plates.source, steps.plates.keys
    read = read_wells(source.wells, keys)
    wells = describe_wells(
        read.wells, source.plate_map, keys, source.controls.negative, source.controls.positive
    )
    excluded = exclusions(wells, source.min_cells).dropna()
    unused = [
        ("well", f"{wells['plate'][row]} {wells['well'][row]}", why, 1) for row, why in excluded.items()
    ]
    return wells.drop(index=excluded.index).replace("", None), read.values, [*read.left_out, *unused]
