"""Steps from wells, cells or images to `wells` and `well_profiles`, for screens and variant experiments alike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.profiles.statistic_names import CELL_COUNT, DISTRIBUTION, STATISTICS
from kcml_assets.readers.cell_exports import find_exports
from kcml_assets.readers.plate_keys import PlateKeys
from kcml_assets.steps.screens.cell_files import cell_files_step, parquet_files
from kcml_assets.steps.screens.images import embedded_files, images_step
from kcml_assets.steps.screens.plate_quality import quality_step
from kcml_assets.study.plates import PlateSource
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.plates import WELL_PROFILES, WELLS

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from kcml_assets.left_out import LeftOut
    from kcml_assets.pipeline.context import Context
    from kcml_assets.profiles.cells_to_wells import Cells

ENOUGH_CELLS = Check("enough_cells", WELLS, "80% of measured wells have enough cells to use.", at_least=0.8)


@dataclass(frozen=True)
class Plates:
    """A screen's or experiment's data on plates, up to the step that gives its single cells, if it has any."""

    source: PlateSource
    keys: PlateKeys
    is_screen: bool
    cells: Step | None

    @property
    def statistics(self) -> tuple[str, ...]:
        if self.source.statistics:
            return self.source.statistics
        # Fourteen statistics of 6,400 network features would be 90,000 values a well.
        if not self.is_screen or self.source.images:
            return ("mean",)
        return STATISTICS if self.source.controls.negative else DISTRIBUTION


@dataclass(frozen=True)
class PlateSteps:
    plates: Plates
    # `steps.well_matrix` loads its tables.
    wells: Step
    # No step needs this one, so whoever calls `plate_steps` registers it.
    quality: Step


def plate_steps(name: str, source: PlateSource, kind: Literal["screen", "experiment"]) -> PlateSteps:
    keys = _keys(source, kind == "screen")
    declare = images_step if source.images else cell_files_step
    plates = Plates(source, keys, kind == "screen", None if source.wells else declare(name, source, keys))
    named = [keys.plate_of(path) for path in (*source.wells, *source.cells)]
    wells = Step(
        (name,),
        "wells",
        unit=name,
        tables=(WELLS, WELL_PROFILES, LEFT_OUT),
        run=partial(_from_cells if plates.cells else _from_wells, plates),
        needs=(plates.cells,) if plates.cells else (),
        labels={"screen": name},
        files=(*source.wells, *source.plate_map),
        settings={
            "columns": keys,
            "statistics": plates.statistics if plates.cells else None,
            "plates": sorted({plate for name in named for plate in name.values()}),
            **source.model_dump(include={"controls", "min_cells"}),
        },
        checks=(ENOUGH_CELLS,),
        preflight=partial(_check_columns, plates),
    )
    return PlateSteps(plates, wells, quality_step(name, wells, bool(source.controls.positive)))


def sample_cells(
    context: Context, steps: PlateSteps, groups: Mapping[tuple[str, str], str], per_group: int
) -> tuple[list[str], Iterator[tuple[pd.DataFrame, np.ndarray]]]:
    """The features' names, and plate by plate a random `per_group` cells in all of each group.

    `groups` gives each plate and well to draw from its group, such as its allele. Each batch is a frame with
    a row a cell (plate, well, group), and cells x features. The caller's step needs `steps.plates.cells`.
    """
    import pandas as pd

    from kcml_assets.profiles.cells_to_wells import draw_cells

    cells = _find_cells(steps.plates, context)
    wells = pd.DataFrame(
        [(*well, group) for well, group in groups.items()], columns=["plate", "well", "group"]
    )
    return cells.features, draw_cells(cells, wells, per_group, context.seed)


def _keys(source: PlateSource, is_screen: bool) -> PlateKeys:
    gene = source.gene or "Metadata_Gene"
    return PlateKeys(
        **source.model_dump(
            include={"plate", "plate_from", "well", "cell_count", "states", "features", "metadata"}
        ),
        perturbation=gene if is_screen else source.allele,
        control=source.controls.column,
        gene=None if is_screen else gene,
    )


def _check_columns(plates: Plates) -> None:
    from kcml_assets.readers.plate_columns import key_columns
    from kcml_assets.readers.plate_keys import spellings
    from kcml_assets.readers.tables import read_head

    source, keys = plates.source, plates.keys
    for path in [*source.wells, *(e.path for e in find_exports(source.cells[:1]) if e.is_parquet)]:
        key_columns(head := read_head(path), keys)
        labels = () if source.plate_map else (keys.perturbation, keys.control)
        for key in filter(None, (*labels, keys.cell_count, *keys.states)):
            head.require(*spellings(key))


def _find_cells(plates: Plates, context: Context) -> Cells:
    from kcml_assets.profiles.cells_to_wells import find_cells

    assert plates.cells is not None
    folder = context.folder(plates.cells)
    if plates.source.images:
        return find_cells(embedded_files(folder), PlateKeys(features=plates.keys.features), context.compute)
    return find_cells(parquet_files(find_exports(plates.source.cells), folder), plates.keys, context.compute)


def _from_wells(plates: Plates, context: Context) -> Result:
    from kcml_assets.readers.wells import read_wells

    read = read_wells(plates.source.wells, plates.keys)
    values = read.values.set_index([read.wells["plate"], read.wells["well"]])
    by_plate = (rows for _, rows in values.groupby("plate"))
    return _result(_describe(plates, read.wells), by_plate, read.left_out)


def _from_cells(plates: Plates, context: Context) -> Result:
    from kcml_assets.profiles.cells_to_wells import summarise_plates

    cells = _find_cells(plates, context)
    if not plates.is_screen:
        cells = replace(cells, tallies=cells.tallies.drop(columns=CELL_COUNT))
    # Without a map, images still give their cells' and wells' features.
    unlabelled = plates.source.images and not plates.source.plate_map
    wells = _describe(plates, cells.wells.assign(perturbation="") if unlabelled else cells.wells)
    controls = (
        wells[(wells["role"] == "negative") & wells["excluded"].isna()].set_index(["plate", "well"]).index
    )
    return _result(
        wells, summarise_plates(cells, controls, plates.statistics, context.compute), cells.left_out
    )


def _describe(plates: Plates, measured: pd.DataFrame) -> pd.DataFrame:
    from kcml_assets.profiles.wells_to_genes import exclusions
    from kcml_assets.readers.plate_maps import describe_wells

    source, controls = plates.source, plates.source.controls
    wells = describe_wells(measured, source.plate_map, plates.keys, controls.negative, controls.positive)
    return wells.assign(excluded=exclusions(wells, source.min_cells), cell_count=wells["cell_count"].round())


def _result(wells: pd.DataFrame, by_plate: Iterable[pd.DataFrame], left_out: list[LeftOut]) -> Result:
    from kcml_assets.left_out import left_out_rows
    from kcml_assets.plots.plates import plate_heat_maps
    from kcml_assets.profiles.wells_to_genes import TOO_FEW_CELLS
    from kcml_assets.steps.screens.well_matrix import long_profiles

    unused = wells.dropna(subset="excluded")
    left_out += [("well", f"{row.plate} {row.well}", row.excluded, 1) for row in unused.itertuples()]
    enough = 1 - unused["excluded"].str.startswith(TOO_FEW_CELLS).sum() / wells["measured"].sum()
    labels = {
        label: wells[label].mask(wells[label] == "") for label in ("perturbation", "gene") if label in wells
    }
    counted = wells.dropna(subset=["cell_count", "plate_row"])
    return Result(
        {
            WELLS: wells.assign(**labels),
            WELL_PROFILES: long_profiles(by_plate),
            LEFT_OUT: left_out_rows(left_out),
        },
        {
            ENOUGH_CELLS: Measure(
                enough, f"only {enough:.0%} of wells have enough cells. Is `min_cells` too high?"
            )
        },
        {WELLS: plate_heat_maps(counted, "cell_count", "Cells")} if len(counted) else {},
    )
