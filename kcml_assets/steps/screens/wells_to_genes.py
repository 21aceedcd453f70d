"""The step from a screen's wells to the gene averages that become its `gene_profiles`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.screens.well_matrix import load_wells
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.plates import (
    CELL_NUMBER_BINS,
    CELL_NUMBER_CORRELATIONS,
    CORRECTED_PROFILES,
    GENE_WELLS,
    PLATE_STATISTICS,
    WELLS,
)

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.readers.profiles import Profiles

DECORRELATED = Check(
    "cell_number_removed",
    CELL_NUMBER_CORRELATIONS,
    "After correction, 95% of features correlate with cell number by 0.2 or less.",
    at_most=0.2,
)


def genes_step(name: str, wells: Step) -> Step:
    return Step(
        (name,),
        "genes",
        unit=name,
        tables=(
            GENE_WELLS,
            CORRECTED_PROFILES,
            PLATE_STATISTICS,
            CELL_NUMBER_BINS,
            CELL_NUMBER_CORRELATIONS,
            LEFT_OUT,
        ),
        run=partial(_average, wells),
        needs=(wells,),
        labels={"screen": name},
        maps_genes=True,
        checks=(DECORRELATED,),
    )


def load_genes(step: Step, context: Context) -> Profiles:
    from kcml_assets.readers.profiles import Profiles

    return Profiles(
        context.matrix(step, CORRECTED_PROFILES), context.read(step, GENE_WELLS)["plate"].to_numpy()
    )


def one_spelling(typed: pd.Series, context: Context) -> pd.Series:
    """Wells that spell one gene differently all take the first spelling, so that they count as replicates."""
    typed = typed.fillna("")
    gene = context.genes().resolve(typed)["gene"].set_axis(typed.index).fillna(typed)
    return typed.groupby(gene).transform("min")


def _average(step: Step, context: Context) -> Result:
    from kcml_assets.left_out import left_out_rows
    from kcml_assets.pipeline.parquet import long_form
    from kcml_assets.plots.plates import cell_number_correlations
    from kcml_assets.profiles.wells_to_genes import wells_to_genes

    every = context.read(step, WELLS)
    names = one_spelling(every["perturbation"], context)
    wells, values = load_wells(context, step)
    found = wells_to_genes(wells.assign(perturbation=names[every["excluded"].isna()].array), values)
    lost = names[(every["role"] == "sample") & ~names.isin(found.genes.index)].value_counts()
    left_out = [
        *found.left_out,
        *(("gene", name, "none of its wells can be used", n) for name, n in lost.items()),
    ]
    tables = {
        GENE_WELLS: found.genes.reset_index(),
        CORRECTED_PROFILES: long_form(found.corrected.values, "perturbation", "feature", "value"),
        PLATE_STATISTICS: found.z_scores.statistics,
        CELL_NUMBER_BINS: found.corrected.statistics,
        LEFT_OUT: left_out_rows(left_out),
    }
    if found.corrected.statistics.empty:
        cause = "too few genes" if wells["cell_count"].notna().any() else "no `cell_count` column"
        return Result(tables, {DECORRELATED: Measure(None, f"Cell number was not removed: it has {cause}.")})
    correlations = found.cell_number_correlations()
    left = correlations["corrected"].abs().quantile(0.95)
    return Result(
        tables | {CELL_NUMBER_CORRELATIONS: correlations},
        {
            DECORRELATED: Measure(
                left, f"5% of features still correlate with cell number by {left:.2f} or more."
            )
        },
        {CELL_NUMBER_CORRELATIONS: cell_number_correlations(correlations)},
    )
