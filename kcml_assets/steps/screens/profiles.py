"""Steps from a screen's table, or from its wells, to `gene_profiles`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.mapping import share_mapped
from kcml_assets.steps.screens.gene_replicates import replicates_step
from kcml_assets.steps.screens.plates import plate_steps
from kcml_assets.steps.screens.wells_to_genes import genes_step, load_genes
from kcml_assets.study import Study
from kcml_assets.study.screens import Screen
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.profiles import GENE_PROFILES, SCREEN_GENES

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context
    from kcml_assets.readers.profiles import Profiles

SETTINGS = {"gene", "genes_in", "metadata", "features", "plate", "max_missing", "pca"}

MOSTLY_MAPPED = Check(
    "genes_mapped", SCREEN_GENES, "Half of the screen's genes map.", at_least=0.5, blocking=True
)
WELL_MAPPED = Check("genes_well_mapped", SCREEN_GENES, "90% of the screen's genes map.", at_least=0.9)
ENOUGH_GENES = Check("enough_genes", GENE_PROFILES, "It has three genes or more to z-score.", at_least=3)


@dataclass(frozen=True)
class ScreenSteps:
    name: str
    settings: Screen
    profiles: Step
    # For a feature subset, the screen that it is cut from.
    parent: str | None = None
    # Checks of its plates, which no other step needs.
    quality: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Source:
    """Where a screen's rows of genes and features come from."""

    load: Callable[[Context], Profiles]
    needs: tuple[Step, ...] = ()
    files: tuple[Path, ...] = ()
    preflight: Callable[[], object] | None = None
    quality: tuple[Step, ...] = ()


def screen_steps(study: Study) -> list[ScreenSteps]:
    """Each screen, and then each of its feature subsets as a screen of its own."""
    screens = []
    for name, screen in study.screens.items():
        source = _source(name, screen)
        screens.append(
            ScreenSteps(name, screen, _profiles_step(name, screen, source, ()), quality=source.quality)
        )
        for subset, patterns in screen.subsets.items():
            step = _profiles_step(f"{name}_{subset}", screen, source, patterns)
            screens.append(ScreenSteps(step.unit, screen, step, parent=name))
    return screens


def _source(name: str, screen: Screen) -> Source:
    if screen.profiles:
        path = screen.profiles
        return Source(
            partial(_read, path, screen), files=(path,), preflight=partial(_check_columns, path, screen)
        )
    plates = plate_steps(name, screen, "screen")
    genes = genes_step(name, plates.wells)
    return Source(
        partial(load_genes, genes),
        needs=(genes,),
        quality=(plates.quality, replicates_step(name, plates.wells)),
    )


def _profiles_step(name: str, screen: Screen, source: Source, subset: Sequence[str]) -> Step:
    return Step(
        (name,),
        "profiles",
        unit=name,
        tables=(GENE_PROFILES, SCREEN_GENES, LEFT_OUT),
        run=partial(_clean, name, screen, source, subset),
        needs=source.needs,
        labels={"screen": name},
        files=source.files,
        settings={**screen.model_dump(include=SETTINGS), "subset": subset},
        maps_genes=True,
        checks=(MOSTLY_MAPPED, WELL_MAPPED, ENOUGH_GENES),
        preflight=source.preflight,
    )


def _check_columns(path: Path, screen: Screen) -> None:
    from kcml_assets.readers.files import extension
    from kcml_assets.readers.tables import read_head

    if (named := [*filter(None, [screen.gene]), *screen.metadata]) and extension(path) != ".gct":
        head = read_head(path)
        for column in named:
            head.require(column)


def _read(path: Path, screen: Screen, context: Context) -> Profiles:
    from kcml_assets.readers.profiles import read_profiles

    return read_profiles(path, screen.gene, screen.metadata, screen.genes_in, screen.plate, screen.features)


def _clean(name: str, screen: Screen, source: Source, subset: Sequence[str], context: Context) -> Result:
    import pandas as pd

    from kcml_assets.classifiers.sealed import seal
    from kcml_assets.genes import unmapped
    from kcml_assets.pipeline.parquet import long_form
    from kcml_assets.plots.functions import feature_correlations
    from kcml_assets.profiles.clean import clean_profiles
    from kcml_assets.readers.profiles import matching

    read = source.load(context)
    rows = context.genes().resolve(read.values.index).assign(plate=read.plates)
    found = rows["gene"].notna().to_numpy()
    mapped = share_mapped(f"screen {name}", rows)
    n_genes = rows["gene"].nunique()
    measures = {
        MOSTLY_MAPPED: mapped if n_genes >= 3 or screen.profiles else Measure(None),
        WELL_MAPPED: mapped if (rows["identifier"] != "").any() else Measure(None),
        ENOUGH_GENES: Measure(
            n_genes, f"screen {name} has {n_genes} genes, too few to compare, so it has no profiles."
        ),
    }
    if n_genes < 3:
        return Result({LEFT_OUT: unmapped(rows)}, measures)

    values = read.values.set_axis(pd.Index(rows["gene"]))[found]
    try:
        clean = clean_profiles(values[matching(values.columns, subset)], screen.max_missing, screen.pca)
    except InputError as error:
        raise InputError(f"screen {name}: {error}") from None
    genes = rows.groupby("gene").agg(
        gene_id=("gene_id", "first"), n_rows=("gene_id", "size"), plate=("plate", "min")
    )
    genes = genes.loc[clean.values.index].rename_axis("gene").reset_index()
    return Result(
        {
            GENE_PROFILES: long_form(clean.values, "gene", "feature", "value"),
            SCREEN_GENES: genes.assign(sealed=seal(genes["gene_id"], context.seed)),
            LEFT_OUT: [unmapped(rows), read.left_out, clean.left_out],
        },
        measures,
        {GENE_PROFILES: feature_correlations(clean.values)},
    )
