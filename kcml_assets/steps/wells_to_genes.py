"""The step from a screen's wells to the gene averages that become its `gene_profiles`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.well_matrix import load_wells
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.plates import (
    CELL_NUMBER_BINS,
    CELL_NUMBER_CORRELATIONS,
    CORRECTED_PROFILES,
    GENE_REPLICATES,
    GENE_WELLS,
    PLATE_STATISTICS,
)

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.readers.profiles import Profiles

REPLICATING = Check(
    "percent_replicating", GENE_REPLICATES, "10% of genes replicate; chance gives 5%.", at_least=10
)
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
            GENE_REPLICATES,
            LEFT_OUT,
        ),
        run=partial(_average, wells),
        needs=(wells,),
        labels={"screen": name},
        maps_genes=True,
        checks=(REPLICATING, DECORRELATED),
    )


def load_genes(step: Step, context: Context) -> Profiles:
    from kcml_assets.readers.profiles import Profiles

    return Profiles(
        context.matrix(step, CORRECTED_PROFILES), context.read(step, GENE_WELLS)["plate"].to_numpy()
    )


def _average(step: Step, context: Context) -> Result:
    import pandas as pd

    from kcml_assets.pipeline.parquet import long_form
    from kcml_assets.plots.plates import cell_number_correlations
    from kcml_assets.profiles.quality import count_correlations
    from kcml_assets.profiles.wells_to_genes import wells_to_genes
    from kcml_assets.readers.plate_columns import left_out_rows

    wells, values = load_wells(context, step)
    # Wells that spell one gene differently are averaged together, under the first spelling.
    typed = wells["perturbation"].fillna("")
    gene = context.genes().resolve(typed)["gene"].fillna(typed)
    wells["perturbation"] = typed.groupby(gene).transform("min")
    found = wells_to_genes(wells, values)
    tables = {
        GENE_WELLS: found.genes.reset_index(),
        CORRECTED_PROFILES: long_form(found.corrected.values, "perturbation", "feature", "value"),
        PLATE_STATISTICS: found.z_scores.statistics,
        CELL_NUMBER_BINS: found.corrected.statistics,
        LEFT_OUT: left_out_rows(found.left_out),
    }
    replicates = _replicates(wells.loc[found.z_scores.values.index], found.z_scores.values, context.seed)
    tables, measures, plots = (
        tables | dict(replicates.tables),
        dict(replicates.measures),
        dict(replicates.plots),
    )
    if found.corrected.statistics.empty:
        cause = "too few genes" if wells["cell_count"].notna().any() else "no `cell_count` column"
        measures[DECORRELATED] = Measure(
            None, f"Nothing was corrected for cell number: the screen has {cause}."
        )
        return Result(tables, measures, plots)
    cell_number = found.genes["cell_number"].to_numpy()
    correlations = pd.DataFrame(
        {
            "feature": found.averages.columns,
            "uncorrected": count_correlations(found.averages.to_numpy(), cell_number),
            "corrected": count_correlations(found.corrected.values.to_numpy(), cell_number),
        }
    )
    left = correlations["corrected"].abs().quantile(0.95)
    measures[DECORRELATED] = Measure(
        left, f"features still correlate with cell number, by up to {left:.2f} or more."
    )
    plots[CELL_NUMBER_CORRELATIONS] = cell_number_correlations(correlations)
    return Result(tables | {CELL_NUMBER_CORRELATIONS: correlations}, measures, plots)


def _replicates(wells: pd.DataFrame, z_scores: pd.DataFrame, seed: int) -> Result:
    import numpy as np

    from kcml_assets.plots.plates import replicate_similarities
    from kcml_assets.vip.replicating import percent_replicating
    from kcml_assets.vip.similarity import unit_rows
    from kcml_assets.vip.wells import Wells

    layout = wells.assign(allele=wells["perturbation"].where(wells["role"] == "sample", ""))
    layout["control"] = wells["role"] != "sample"
    # Two features always correlate by 1 or -1.
    if z_scores.shape[1] < 3 or layout["allele"][~layout["control"]].nunique() < 3:
        return Result({})
    unit = unit_rows(np.nan_to_num(z_scores.to_numpy()), "pearson")
    genes, null = percent_replicating(Wells(layout, unit), seed)
    genes = genes.dropna().rename(columns={"allele": "perturbation"})
    if genes.empty:
        return Result({})
    percent = 100 * genes["replicates"].mean()
    detail = f"only {percent:.0f}% of genes replicate, where chance gives 5%. Check the plate map."
    return Result(
        {GENE_REPLICATES: genes},
        {REPLICATING: Measure(percent, detail)},
        {GENE_REPLICATES: replicate_similarities(genes, null)},
    )
