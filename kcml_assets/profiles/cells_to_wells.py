"""From files of single cells to well profiles, a plate at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.compute import Compute
from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut
from kcml_assets.profiles.statistic_names import CELL_COUNT
from kcml_assets.profiles.well_statistics import well_statistics
from kcml_assets.readers.cells import CellFile, CellIndex, PlateCells, index_cells
from kcml_assets.readers.plate_keys import LABELS, PlateKeys
from kcml_assets.readers.plate_maps import WELL

YES, NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no")
MAX_STATES = 50
# Each holds about 0.3 GB, and together they read faster than a disk gives.
MOST_THREADS = 8


@dataclass(frozen=True)
class Cells:
    """Where a screen's cells are, without their measurements."""

    keys: PlateKeys
    features: list[str]
    files: dict[str, list[CellFile]]
    # plate, well, cell_count, and the labels that the files hold.
    wells: pd.DataFrame
    # The cell count and the share of cells in each state, indexed by plate and well.
    tallies: pd.DataFrame
    left_out: list[LeftOut]


def find_cells(files: Mapping[Path, Path], keys: PlateKeys, compute: Compute) -> Cells:
    """Index Parquet files, each given with the user's file that it came from.

    A file may hold many plates, and a plate may lie in many files.
    """
    indexes = list(compute.map(_index, keys, list(files.items()), "Indexing cells"))
    counts = pd.concat([index.counts.assign(path=path) for path, index in zip(files, indexes, strict=True)])
    if counts.empty:
        raise InputError(f"{next(iter(files.values()))}: no cell has both a plate and a well.")
    by_plate: dict[str, list[CellFile]] = {}
    for (plate, path), groups in counts.groupby(["plate", "path"])["group"].unique().items():
        by_plate.setdefault(plate, []).append(CellFile(path, tuple(groups.tolist())))
    tallies = counts.groupby(WELL)["n"].sum().to_frame(CELL_COUNT)
    wells = _labels(counts, files).join(tallies[CELL_COUNT].rename("cell_count")).reset_index()
    return Cells(
        keys,
        list(dict.fromkeys(feature for index in indexes for feature in index.features)),
        by_plate,
        wells,
        pd.concat([tallies, *(_state_shares(counts, state) for state in keys.states)], axis=1),
        [row for index in indexes for row in index.left_out],
    )


def summarise_plates(
    cells: Cells, controls: pd.MultiIndex, statistics: tuple[str, ...], compute: Compute
) -> Iterator[pd.DataFrame]:
    """For each plate, wells x `<feature>__<statistic>`, indexed by plate and well as `controls` is."""
    tallies = {plate: rows for plate, rows in cells.tallies.groupby("plate")}  # noqa: C416
    tasks = [
        (plate, cells.files[plate], rows.index.get_level_values("well").tolist(), rows.index.isin(controls))
        for plate, rows in tallies.items()
    ]
    names = [f"{feature}__{statistic}" for feature in cells.features for statistic in statistics]
    compute = replace(compute, workers=min(compute.cores(), MOST_THREADS))
    summaries = compute.map(_summarise, (cells.keys, cells.features, statistics), tasks, "Plates")
    for rows, values in zip(tallies.values(), summaries, strict=True):
        yield pd.DataFrame(np.hstack([values, rows.to_numpy(float)]), rows.index, [*names, *rows.columns])


def draw_cells(
    cells: Cells, wells: pd.DataFrame, per_group: int, seed: int
) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
    """Plate by plate, a random `per_group` cells in all of each `group` of `wells` (plate, well, group).

    Yields each cell's row of `wells`, and cells x features in single precision.
    """
    wells = wells.merge(cells.wells[[*WELL, "cell_count"]].rename(columns={"cell_count": "_n"}))
    wells = wells.sort_values(WELL, ignore_index=True)
    random = np.random.default_rng(seed)
    drawn = np.zeros(len(wells), int)
    for rows in wells.groupby("group").indices.values():
        sizes = wells["_n"].to_numpy()[rows]
        drawn[rows] = random.multivariate_hypergeometric(sizes, min(per_group, sizes.sum()))
    for plate, rows in wells.assign(_drawn=drawn).query("_drawn > 0").groupby("plate"):
        reader = PlateCells(cells.files[plate], cells.keys, plate, rows["well"].tolist())
        starts = np.cumsum(reader.counts) - reader.counts
        chosen = [
            start + np.sort(random.choice(count, size, replace=False))
            for start, count, size in zip(starts, reader.counts, rows["_drawn"], strict=True)
        ]
        described = rows.loc[rows.index.repeat(rows["_drawn"])].drop(columns=["_n", "_drawn"])
        yield described.reset_index(drop=True), reader.take(np.concatenate(chosen), cells.features)


def _index(keys: PlateKeys, file: tuple[Path, Path]) -> CellIndex:
    return index_cells(file[0], keys, file[1])


def _summarise(
    shared: tuple[PlateKeys, list[str], tuple[str, ...]],
    task: tuple[str, Sequence[CellFile], list[str], np.ndarray],
) -> np.ndarray:
    (keys, features, statistics), (plate, files, wells, is_control) = shared, task
    reader = PlateCells(files, keys, plate, wells)
    blocks = [
        well_statistics(block, reader.counts, is_control, statistics) for block in reader.blocks(features)
    ]
    return np.concatenate(blocks, axis=1).reshape(len(wells), -1)


def _labels(counts: pd.DataFrame, sources: Mapping[Path, Path]) -> pd.DataFrame:
    """Each well's labels. A cell with a blank one takes its well's."""
    labels = counts.groupby(WELL).size().to_frame()[[]]
    for label in LABELS:
        if label not in counts:
            continue
        filled = counts[counts[label].fillna("") != ""].drop_duplicates([*WELL, label]).sort_values(WELL)
        if len(twice := filled[filled.duplicated(WELL, keep=False)]):
            first, second = twice.iloc[0], twice.iloc[1]
            raise InputError(
                f"{sources[second['path']]}: well {first['well']} of plate {first['plate']} holds cells of both "
                f"{first[label]!r} and {second[label]!r}. Set `plate` to the column that tells plates apart."
            )
        labels[label] = counts.groupby(WELL)[label].max()
    return labels


def _state_shares(counts: pd.DataFrame, state: str) -> pd.DataFrame:
    """`<state>__share` for a yes-or-no column, else `<state>__share_<label>`. Blank cells are not counted."""
    labels = counts[f"state:{state}"].fillna("")
    known = counts.assign(label=labels)[~labels.str.casefold().isin(["", "nan"])]
    yes_or_no = known["label"].str.casefold().isin([*YES, *NO]).all()
    if not yes_or_no and known["label"].nunique() > MAX_STATES:
        raise InputError(f"The state column {state!r} has over {MAX_STATES} values. Take it out of `states`.")
    tally = known.pivot_table("n", WELL, "label", "sum", fill_value=0)
    shares = tally.div(tally.sum(axis=1), axis=0)
    if yes_or_no:
        return (
            shares.loc[:, [label.casefold() in YES for label in shares]]
            .sum(axis=1)
            .to_frame(f"{state}__share")
        )
    return shares.add_prefix(f"{state}__share_")
