"""Images to single-cell features: correct the illumination, find nuclei, crop, and embed.

Each plate's survey and each field's cells are saved as they finish, so an interrupted run goes on from there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from kcml_assets.compute import Compute
from kcml_assets.left_out import LeftOut
from kcml_assets.pipeline.store import write_atomically
from kcml_assets.profiles.embedding import WIDTH, Embedder, crop_cells, shared_embedder
from kcml_assets.profiles.illumination import SIDE, correct_illumination, illumination_functions, thumbnails
from kcml_assets.profiles.nuclei import find_nuclei, typical_diameter
from kcml_assets.readers.cell_batches import write_batches
from kcml_assets.readers.images import Field, UnreadableImage, read_field

SURVEY_BATCH = 16
CELLS_A_TABLE = 4096


@dataclass(frozen=True)
class Recipe:
    # The stain in which to find nuclei, where their centres are not given.
    nuclei_channel: str = "DNA"
    nucleus_diameter: float | None = None
    weights: Path | None = None


@dataclass(frozen=True)
class Survey:
    """What one pass over a plate's images finds."""

    n_fields: int
    illumination: np.ndarray
    # The intensity that each stain is scaled by. It is one for the plate, so that brighter cells look brighter.
    white: np.ndarray
    nucleus_diameter: float


@dataclass(frozen=True)
class PlateOfCells:
    plate: str
    # None if no cell was found.
    file: Path | None
    survey: Survey
    # plate, well, site, and n_cells, which is missing where an image was unreadable.
    fields: pd.DataFrame
    left_out: list[LeftOut]


Shared = tuple[Recipe, Survey, str]


def images_to_cells(
    fields: Sequence[Field],
    centres: Sequence[np.ndarray] | None,
    recipe: Recipe,
    compute: Compute,
    scratch: Path,
    output: Path,
) -> list[PlateOfCells]:
    """Write a Parquet file of cells for each plate. `fields` are sorted, and `centres` has an entry for each."""
    device, threads = compute.torch_device(), torch.get_num_threads()
    # Missing weights should fail before any image is read. A cluster's GPU is not this machine's.
    _embedder(recipe, "cpu" if compute.dask else device)
    tasks = [(field, centres[number] if centres else None) for number, field in enumerate(fields)]
    plates = []
    try:
        for number, (plate, on_plate) in enumerate(groupby(tasks, key=lambda task: task[0].plate), start=1):
            (parts := scratch / str(number)).mkdir(exist_ok=True)
            file = output / f"cells_{number}.parquet"
            plates.append(_plate(plate, list(on_plate), recipe, device, compute, parts, file))
    finally:
        torch.set_num_threads(threads)
    return plates


def survey_plate(fields: Sequence[Field], nuclei_channel: str | None, compute: Compute) -> Survey:
    batches = [fields[start : start + SURVEY_BATCH] for start in range(0, len(fields), SURVEY_BATCH)]
    found = list(compute.map(_survey, nuclei_channel, batches, f"Illumination of plate {fields[0].plate}"))
    sums = np.sum([batch[0] for batch in found], axis=0)
    whites = [white for _, batch, _ in found for white in batch]
    diameters = [diameter for _, _, batch in found for diameter in batch]
    return Survey(
        len(whites),
        illumination_functions(sums / max(1, len(whites)), len(whites)),
        np.quantile(whites or [np.ones(len(sums))], 0.9, axis=0).clip(1e-12).astype(np.float32),
        float(np.median(diameters)) if diameters else np.nan,
    )


def _plate(
    plate: str,
    tasks: list[tuple[Field, np.ndarray | None]],
    recipe: Recipe,
    device: str,
    compute: Compute,
    parts: Path,
    file: Path,
) -> PlateOfCells:
    fields = [field for field, _ in tasks]
    if not (saved := parts / "survey.npz").exists():
        measure = tasks[0][1] is None and recipe.nucleus_diameter is None
        _save(saved, asdict(survey_plate(fields, recipe.nuclei_channel if measure else None, compute)))
    with np.load(saved) as found:
        survey = Survey(**{name: value[()] for name, value in found.items()})

    paths = [parts / f"{number}.npz" for number in range(len(fields))]
    to_do = [number for number, path in enumerate(paths) if not path.exists()]
    results = compute.map(
        _field, (recipe, survey, device), [tasks[n] for n in to_do], f"Fields of plate {plate}"
    )
    left_out: list[LeftOut] = []
    for number, result in zip(to_do, results, strict=True):
        if isinstance(result, UnreadableImage):
            left_out.append(("unreadable image", str(result.args[0]), result.args[1], 1))
        else:
            _save(paths[number], result)

    done = [(field, path) for field, path in zip(fields, paths, strict=True) if path.exists()]
    n_cells = {}
    for (field, given), path in zip(tasks, paths, strict=True):
        if path.exists():
            with np.load(path) as found:
                n_cells[field.key] = len(found["centres"])
            if given is not None and (outside := len(given) - n_cells[field.key]):
                left_out.append(("cells", " ".join(field.key), "the centre is not in the image", outside))
    counted = pd.DataFrame(
        [(*field.key, n_cells.get(field.key)) for field in fields],
        columns=["plate", "well", "site", "n_cells"],
    )
    return PlateOfCells(
        plate, file if write_batches(_tables(done), file) else None, survey, counted, left_out
    )


def _survey(nuclei_channel: str | None, fields: Sequence[Field]) -> tuple[np.ndarray, list, list]:
    """The sum of the fields' thumbnails, each one's bright intensities, and a few nuclei's diameters."""
    sums, whites = np.zeros((len(fields[0].images), SIDE, SIDE), np.float32), []
    diameters: list[float] = []
    for field in fields:
        try:
            images = read_field(field)
        except UnreadableImage:
            continue  # It is listed when its cells are sought.
        sums += thumbnails(images)
        whites.append(np.quantile(images[:, ::3, ::3], 0.999, axis=(1, 2)))
        if nuclei_channel and len(diameters) < 2:
            diameter = typical_diameter(images[list(field.images).index(nuclei_channel)])
            diameters += [diameter] if np.isfinite(diameter) else []
    return sums, whites, diameters


def _field(shared: Shared, task: tuple[Field, np.ndarray | None]) -> dict[str, np.ndarray] | UnreadableImage:
    (recipe, survey, device), (field, centres) = shared, task
    torch.set_num_threads(1)  # Fields are the unit of parallel work, and sums then never change their order.
    try:
        images = correct_illumination(read_field(field), survey.illumination)
    except UnreadableImage as error:
        return error
    if centres is None:
        diameter = recipe.nucleus_diameter or survey.nucleus_diameter
        dna = images[list(field.images).index(recipe.nuclei_channel)]
        centres = find_nuclei(dna, diameter) if np.isfinite(diameter) else np.empty((0, 2))
    centres = centres[((centres >= 0) & (centres <= images.shape[:0:-1])).all(axis=1)]
    crops = crop_cells((images / survey.white[:, None, None]).clip(0, 1), centres)
    return {"centres": centres, "features": _embedder(recipe, device)(crops)}


def _embedder(recipe: Recipe, device: str) -> Embedder:
    return shared_embedder(recipe.weights, recipe.weights.stat().st_mtime if recipe.weights else 0, device)


def _save(path: Path, arrays: dict[str, Any]) -> None:
    np.savez(packed := BytesIO(), **arrays)
    write_atomically(path, packed.getvalue())


def _tables(done: Sequence[tuple[Field, Path]]) -> Iterator[pa.Table]:
    """Many fields to a table, since each of its thousands of columns has a fixed cost."""
    labels: list[tuple[str, str, str]] = []
    centres, features = [], []
    for position, (field, path) in enumerate(done, start=1):
        with np.load(path) as found:
            centres.append(found["centres"])
            features.append(found["features"])
        labels += [field.key] * len(centres[-1])
        if labels and (len(labels) >= CELLS_A_TABLE or position == len(done)):
            names = [f"Metadata_{name}" for name in ("Plate", "Well", "Site", "Center_X", "Center_Y")]
            names += [f"{stain}_{number:04d}" for stain in field.images for number in range(WIDTH)]
            columns = [
                *map(list, zip(*labels, strict=True)),
                *np.vstack(centres).T,
                *np.vstack(features).T.copy(),
            ]
            yield pa.table(columns, names=names)
            labels, centres, features = [], [], []
