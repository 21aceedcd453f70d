"""The step from images to files of single-cell features."""

from __future__ import annotations

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.readers.cell_exports import find_exports
from kcml_assets.readers.plate_keys import PlateKeys
from kcml_assets.study.plates import PlateSource
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.plates import CELL_FILES, ILLUMINATION, IMAGE_FIELDS

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.profiles.images_to_cells import PlateOfCells

SETTINGS = {"channels", "image_pattern", "nuclei_channel", "nucleus_diameter"}

READABLE = Check(
    "images_readable", IMAGE_FIELDS, "Every field has a readable image of every stain.", at_most=0
)
CORRECTED = Check(
    "illumination_corrected", ILLUMINATION, "Every plate has enough fields to be corrected.", at_most=0
)


def has_images_extra() -> bool:
    return all(map(find_spec, ("timm", "skimage")))


def images_step(name: str, source: PlateSource, keys: PlateKeys) -> Step:
    centres = [path for export in find_exports(source.centres) for path in export.files]
    # Folders name the plates. Columns matter only to centres, and embedding is too slow to repeat needlessly.
    folders = sorted({path.parent for path in source.images})
    settings = {
        **source.model_dump(include=SETTINGS),
        "folders": [(f.parent.name if f.name in ("Images", "TimePoint_1") else "", f.name) for f in folders],
        "columns": [keys.plate, keys.plate_from, keys.well] if centres else None,
    }
    return Step(
        (name,),
        "images",
        unit=name,
        tables=(CELL_FILES, IMAGE_FIELDS, ILLUMINATION, LEFT_OUT),
        run=partial(_embed, source, keys),
        labels={"screen": name},
        files=(*source.images, *centres, *filter(None, [source.weights])),
        settings=settings,
        checks=(READABLE, CORRECTED),
    )


def embedded_files(folder: Path) -> dict[Path, Path]:
    return {file: file for file in sorted(folder.glob("cells_*.parquet"))}


def _embed(source: PlateSource, keys: PlateKeys, context: Context) -> Result:
    if not has_images_extra():
        raise InputError('`images` needs the images extra: pip install ".[images]"')
    import pandas as pd

    from kcml_assets.left_out import left_out_rows
    from kcml_assets.plots.images import field_with_nuclei, illumination_maps
    from kcml_assets.profiles.illumination import FEWEST_FIELDS
    from kcml_assets.profiles.images_to_cells import Recipe, images_to_cells
    from kcml_assets.readers.centres import read_centres
    from kcml_assets.readers.images import find_fields, read_field

    fields, left_out = find_fields(source.images, source.channels, source.image_pattern)
    centres, unmatched = (
        read_centres(source.centres, keys, fields, context.scratch) if source.centres else (None, [])
    )
    recipe = Recipe(source.nuclei_channel, source.nucleus_diameter, source.weights)
    plates = images_to_cells(fields, centres, recipe, context.compute, context.scratch, context.output)
    left_out += [*unmatched, *(row for plate in plates for row in plate.left_out)]
    counted = pd.concat([plate.fields for plate in plates], ignore_index=True)
    lost = [
        f"{item}: {reason}" for kind, item, reason, _ in left_out if kind in ("unreadable image", "field")
    ]
    if not (filled := [(plate, plate.file) for plate in plates if plate.file]):
        cause = (
            lost[0] if counted["n_cells"].isna().all() else "Check `nuclei_channel` and `nucleus_diameter`"
        )
        raise InputError(f"No cell was found in any of the {len(fields)} fields. {cause}.")

    shown, kept = context.plan.study.shown, context.plan.store.folder(context.build)
    files = [(plate.plate, shown(kept / file.name), plate.fields["n_cells"].sum()) for plate, file in filled]
    stains = sorted(source.channels)
    few = [plate.plate for plate in plates if plate.survey.n_fields < FEWEST_FIELDS]
    example, file = (
        next(field for field, n in zip(fields, counted["n_cells"], strict=True) if n > 0),
        filled[0][1],
    )
    found = pd.read_parquet(
        file,
        columns=["Metadata_Center_X", "Metadata_Center_Y"],
        filters=[("Metadata_Well", "=", example.well), ("Metadata_Site", "=", example.site)],
    )
    return Result(
        {
            CELL_FILES: pd.DataFrame(files, columns=["source", "path", "n_cells"]),
            IMAGE_FIELDS: counted,
            ILLUMINATION: [_illumination(plate, stains, plate.plate not in few) for plate in plates],
            LEFT_OUT: left_out_rows(left_out),
        },
        {
            READABLE: Measure(len(lost), f"{len(lost)} fields were left out, such as {'; '.join(lost[:2])}."),
            CORRECTED: Measure(
                len(few),
                f"plates {', '.join(few[:5])} have under {FEWEST_FIELDS} fields, so their illumination "
                "was not corrected.",
            ),
        },
        {
            IMAGE_FIELDS: field_with_nuclei(
                read_field(example), stains, found.to_numpy(), " ".join(example.key)
            ),
            ILLUMINATION: illumination_maps(
                {plate.plate: plate.survey.illumination for plate in plates}, stains
            ),
        },
    )


def _illumination(plate: PlateOfCells, stains: list[str], corrected: bool) -> pd.DataFrame:
    import pandas as pd

    survey = plate.survey
    return pd.DataFrame({"stain": stains, "white": survey.white}).assign(
        plate=plate.plate,
        n_fields=survey.n_fields,
        corrected=corrected,
        darkest=survey.illumination.min(axis=(1, 2)),
        brightest=survey.illumination.max(axis=(1, 2)),
    )
