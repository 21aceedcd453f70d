"""Steps that follow the calls: the map of alleles, agreement with what is known, and two assays compared."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.study.variants import Experiment
from kcml_assets.tables.variant_views import (
    ALLELE_PROFILES,
    VIP_ALLELE_CORRELATIONS,
    VIP_ALLELE_MAP,
    VIP_CCA,
    VIP_CCA_SCORES,
    VIP_CONCORDANCE,
)
from kcml_assets.tables.variants import VIP_ALLELES, VIP_CALLS, VIP_GENE_CLASSES, VIP_KNOWN_ALLELES

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context

KNOWN_FOUND = Check("known_alleles_found", VIP_KNOWN_ALLELES, "Some known alleles were tested.", at_least=1)


def allele_map_step(experiment: Experiment, calls: Step) -> Step:
    return Step(
        calls.prefix,
        "allele_map",
        unit=calls.unit,
        tables=(VIP_ALLELE_MAP, VIP_ALLELE_CORRELATIONS),
        run=partial(_map_alleles, experiment, calls),
        needs=(calls,),
        labels=calls.labels,
        settings=experiment.similarity,
    )


def agreement_step(experiment: Experiment, calls: Step) -> Step:
    lists = {VIP_KNOWN_ALLELES: experiment.known_alleles, VIP_GENE_CLASSES: experiment.gene_classes}
    return Step(
        calls.prefix,
        "agreement",
        unit=calls.unit,
        tables=tuple(table for table, path in lists.items() if path),
        run=partial(_agree, experiment, calls),
        needs=(calls,),
        labels=calls.labels,
        files=tuple(filter(None, lists.values())),
        settings=[table.name for table, path in lists.items() if path],
        checks=(KNOWN_FOUND,) if experiment.known_alleles else (),
    )


def comparison_step(first: Step, second: Step) -> Step:
    """Its tables are empty for two experiments with no variant in common."""
    has_profiles = all(ALLELE_PROFILES in calls.tables for calls in (first, second))
    return Step(
        (first.unit, "versus", second.unit),
        "comparison",
        unit=f"{first.unit}_versus_{second.unit}",
        tables=(VIP_CONCORDANCE, VIP_CCA, VIP_CCA_SCORES) if has_profiles else (VIP_CONCORDANCE,),
        run=partial(_compare, first, second),
        needs=(first, second),
        labels={"experiment": first.unit, "other_experiment": second.unit},
    )


def _map_alleles(experiment: Experiment, calls: Step, context: Context) -> Result:
    from kcml_assets.plots.variant_views import allele_umap, correlation_matrix
    from kcml_assets.vip.allele_map import map_alleles

    alleles = context.read(calls, VIP_ALLELES, ["allele", "gene"])
    profiles = context.matrix(calls, ALLELE_PROFILES).loc[alleles["allele"]]
    places, matrix = map_alleles(
        list(profiles.index), profiles.to_numpy(), experiment.similarity, context.seed
    )
    places = places.merge(alleles)
    return Result(
        {VIP_ALLELE_MAP: places, VIP_ALLELE_CORRELATIONS: matrix},
        plots={VIP_ALLELE_MAP: allele_umap(places), VIP_ALLELE_CORRELATIONS: correlation_matrix(matrix)},
    )


def _agree(experiment: Experiment, step: Step, context: Context) -> Result:
    from kcml_assets.readers.variants import read_gene_classes, read_known_alleles
    from kcml_assets.vip.agreement import against_known, gene_classes

    calls, tables, measures = context.read(step, VIP_CALLS), {}, {}
    if path := experiment.known_alleles:
        tables[VIP_KNOWN_ALLELES] = known = against_known(calls, read_known_alleles(path))
        measures[KNOWN_FOUND] = Measure(
            known["call"].count(),
            f"{path} lists alleles such as {known['variant'].iloc[0]!r}, but the experiment's are named like "
            f"{calls['variant'].iloc[0]!r}, and none is in both.",
        )
    if path := experiment.gene_classes:
        tables[VIP_GENE_CLASSES] = calls.assign(gene_class=gene_classes(calls, read_gene_classes(path)))
    return Result(tables, measures)


def _compare(first: Step, second: Step, context: Context) -> Result:
    from kcml_assets.plots.variant_views import two_assays
    from kcml_assets.vip.agreement import concordance, side_by_side

    both = side_by_side(context.read(first, VIP_CALLS), context.read(second, VIP_CALLS))
    if both.empty:
        return Result({})
    tables = {VIP_CONCORDANCE: concordance(both)}
    if VIP_CCA in context.step.tables and (found := _cca(first, second, context)):
        tables[VIP_CCA], tables[VIP_CCA_SCORES] = found
    plot = two_assays(both, tables.get(VIP_CCA_SCORES), first.unit, second.unit)
    return Result(tables, plots={VIP_CONCORDANCE: plot})


def _cca(first: Step, second: Step, context: Context) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    import pandas as pd

    from kcml_assets.vip.cca import FEWEST_ALLELES, held_out_cca

    shared = context.read(first, VIP_ALLELES, ["allele", "gene"]).merge(
        context.read(second, VIP_ALLELES, ["allele"])
    )
    if len(shared) < FEWEST_ALLELES:
        return None
    x, y = (
        context.matrix(calls, ALLELE_PROFILES).loc[shared["allele"]].to_numpy() for calls in (first, second)
    )
    components, x_scores, y_scores = held_out_cca(x, y, shared["gene"].to_numpy(), context.seed)
    scores = pd.merge(shared["allele"], components["component"], how="cross")
    return components, scores.assign(score=x_scores.ravel(), other_score=y_scores.ravel())
