"""The step that measures a screen's percent replicating, as variant experiments measure theirs."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.screens.well_matrix import load_wells
from kcml_assets.steps.screens.wells_to_genes import one_spelling
from kcml_assets.tables.plates import GENE_REPLICATES

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context

REPLICATING = Check(
    "percent_replicating", GENE_REPLICATES, "10% of genes replicate, where chance gives 5%.", at_least=10
)


def replicates_step(name: str, wells: Step) -> Step:
    return Step(
        (name,),
        "replicates",
        unit=name,
        tables=(GENE_REPLICATES,),
        run=partial(_measure, wells),
        needs=(wells,),
        labels={"screen": name},
        maps_genes=True,
        checks=(REPLICATING,),
    )


def _measure(step: Step, context: Context) -> Result:
    import numpy as np

    from kcml_assets.plots.plates import replicate_similarities
    from kcml_assets.profiles.wells_to_genes import z_score_plates
    from kcml_assets.vip.replicating import percent_replicating
    from kcml_assets.vip.similarity import unit_rows
    from kcml_assets.vip.wells import Wells

    wells, values = load_wells(context, step)
    samples = wells["role"] == "sample"
    layout = wells[samples].assign(allele=one_spelling(wells["perturbation"], context), control=False)
    # Two features always correlate by 1 or -1, and two genes make no random groups.
    if values.shape[1] < 3 or layout["allele"].nunique() < 3:
        return Result({})
    z_scores = z_score_plates(values[samples], layout["plate"]).values.to_numpy()
    genes, null = percent_replicating(
        Wells(layout, unit_rows(np.nan_to_num(z_scores), "pearson")), context.seed
    )
    genes = genes.dropna().rename(columns={"allele": "perturbation"})
    if genes.empty:
        return Result({}, {REPLICATING: Measure(None, "No gene has two wells.")})
    percent = 100 * genes["replicates"].mean()
    detail = f"only {percent:.0f}% of genes replicate, where chance gives 5%. Check the plate map."
    return Result(
        {GENE_REPLICATES: genes},
        {REPLICATING: Measure(percent, detail)},
        {GENE_REPLICATES: replicate_similarities(genes, null, "genes")},
    )
