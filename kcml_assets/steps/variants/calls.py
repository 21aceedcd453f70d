"""The step from an experiment's wells, or its ready similarities, to `vip_calls` and the checks on them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.screens.plates import PlateSteps
from kcml_assets.steps.variants.wells import is_large, raw_wells
from kcml_assets.study.variants import Experiment
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.variant_views import ALLELE_PROFILES, VIP_NORMALIZATION
from kcml_assets.tables.variants import (
    VIP_ALLELES,
    VIP_CALLS,
    VIP_MOCK_ALLELES,
    VIP_POSITION_CHECK,
    VIP_REPLICATING_NULL,
    VIP_SIMILARITIES,
    VIP_UNPAIRED,
)

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.vip.normalize import Normalizer
    from kcml_assets.vip.similarity import Pair

RECIPE = {"similarity", "standardize", "spherize", "epsilon"}
TABLES = (VIP_CALLS, VIP_SIMILARITIES, VIP_ALLELES, VIP_MOCK_ALLELES)
WELL_TABLES = (
    VIP_UNPAIRED,
    VIP_REPLICATING_NULL,
    VIP_POSITION_CHECK,
    ALLELE_PROFILES,
    VIP_NORMALIZATION,
    LEFT_OUT,
)

DECIDED = Check(
    "variants_decided", VIP_CALLS, "Half of the variants have a call other than NI.", at_least=0.5
)
# Mock pairs share wells, so a calibrated test strays further from 5% than their number suggests.
MOCK = Check(
    "mock_false_positives", VIP_MOCK_ALLELES, "At most 10% of mock pairs have p < 0.05.", at_most=0.1
)
PAIRED = Check("variants_paired", VIP_UNPAIRED, "Half of the variants have a reference.", at_least=0.5)
POSITION = Check("well_position", VIP_POSITION_CHECK, "No call can be an effect of well position.", at_most=0)


def calls_from_similarities(name: str, path: Path) -> Step:
    return Step(
        (name,),
        "calls",
        unit=name,
        tables=TABLES,
        run=partial(_from_similarities, path),
        labels={"experiment": name},
        files=(path,),
        checks=(DECIDED, MOCK),
        preflight=partial(_check_columns, path),
    )


def calls_from_wells(name: str, experiment: Experiment, plates: PlateSteps) -> Step:
    wells, direct = plates.wells, is_large(plates)
    return Step(
        (name,),
        "calls",
        unit=name,
        tables=(*TABLES, *WELL_TABLES),
        run=partial(_from_wells, experiment, plates),
        needs=() if direct else (wells,),
        labels={"experiment": name},
        files=(*filter(None, [experiment.pairs]), *(wells.files if direct else ())),
        settings={**experiment.model_dump(include=RECIPE), "wells": wells.settings if direct else None},
        checks=(DECIDED, MOCK, PAIRED, POSITION),
        preflight=wells.preflight if direct else None,
    )


def _check_columns(path: Path) -> None:
    from kcml_assets.readers.tables import read_head
    from kcml_assets.readers.variants import SIMILARITY_COLUMNS

    head = read_head(path)
    for names in SIMILARITY_COLUMNS:
        head.require(*names)


def _from_similarities(path: Path, context: Context) -> Result:
    from kcml_assets.readers.variants import read_similarities
    from kcml_assets.vip.calls import call_pairs
    from kcml_assets.vip.mock import mock_similarities
    from kcml_assets.vip.pairing import genes_of
    from kcml_assets.vip.replicating import replicating_against_zero

    pairs = read_similarities(path)
    alleles = replicating_against_zero(pairs)
    calls, mock = call_pairs(pairs, context.seed), mock_similarities(pairs, context.seed)
    return _result(calls, [pair.shown() for pair in pairs], alleles, None, mock, genes_of(alleles["allele"]))


def _from_wells(settings: Experiment, plates: PlateSteps, context: Context) -> Result:
    from kcml_assets.left_out import left_out_rows
    from kcml_assets.pipeline.parquet import long_form
    from kcml_assets.readers.variants import read_pairs
    from kcml_assets.vip.clean import clean_wells
    from kcml_assets.vip.experiment import call_variants, position_check, prepare
    from kcml_assets.vip.mock import mock_wells
    from kcml_assets.vip.normalize import Recipe
    from kcml_assets.vip.pairing import pair_alleles
    from kcml_assets.vip.replicating import percent_replicating

    given = read_pairs(settings.pairs) if settings.pairs else None
    wells, features, unread = raw_wells(context, plates)
    wells, features, left_out = clean_wells(wells, features, settings.standardize)
    genes = dict(zip(wells.layout["allele"], wells.layout["gene"], strict=True))
    pairs, unpaired = pair_alleles(genes, given, set(wells.layout["allele"].iloc[wells.controls]))
    if pairs.empty:
        raise InputError(_why_no_pairs(unpaired, list(genes)))

    experiment = prepare(wells, Recipe(**settings.model_dump(include=RECIPE)), context.seed, overwrite=True)
    calls, shown = call_variants(experiment, pairs, context.compute)
    alleles, null = percent_replicating(experiment.wells, context.seed)
    mock = mock_wells(experiment, int(calls["n_reference"].median()), int(calls["n_variant"].median()))
    positions = position_check(experiment, calls)
    result = _result(calls, shown, alleles, null, mock, genes)
    tables = {
        VIP_UNPAIRED: unpaired,
        VIP_REPLICATING_NULL: null,
        VIP_POSITION_CHECK: positions,
        ALLELE_PROFILES: long_form(
            experiment.profiles.set_axis(features, axis=1), "allele", "feature", "value"
        ),
        VIP_NORMALIZATION: _statistics(experiment.normalizer, features),
        LEFT_OUT: [left_out_rows(unread), left_out],
    }
    exposed = int((positions["n_confounded"] - positions["n_corrected"]).item())
    measures = {
        PAIRED: Measure(
            len(pairs) / (len(pairs) + len(unpaired)),
            f"{len(unpaired)} variants have no reference. See `vip_unpaired`, and give a `pairs` file.",
        ),
        POSITION: Measure(
            exposed,
            f"{exposed} variants keep their well position across replicates, so its effect may pass for theirs. "
            "Correcting it takes negative controls in 4 or more positions, repeated across plates.",
        ),
    }
    return Result({**result.tables, **tables}, {**result.measures, **measures}, result.plots)


def _result(
    calls: pd.DataFrame,
    pairs: list[Pair],
    alleles: pd.DataFrame,
    null: pd.DataFrame | None,
    mock: pd.DataFrame,
    genes: dict[str, str],
) -> Result:
    from kcml_assets.plots.plates import replicate_similarities
    from kcml_assets.plots.variants import similarity_blocks, sparklers
    from kcml_assets.vip.similarity import block_table

    calls = calls.assign(gene=calls["variant"].map(genes))
    undecided = (calls["call"] == "NI").sum()
    rate = (mock["false_positive_rate"] * mock["n_pairs"]).sum() / max(mock["n_pairs"].sum(), 1)
    return Result(
        {
            VIP_CALLS: calls,
            VIP_SIMILARITIES: block_table(pairs),
            VIP_ALLELES: alleles.assign(gene=alleles["allele"].map(genes)),
            VIP_MOCK_ALLELES: mock,
        },
        {
            DECIDED: Measure(
                1 - undecided / len(calls),
                f"{undecided} of {len(calls)} variants are NI (not informative). See `reason` in `vip_calls`.",
            ),
            MOCK: Measure(
                rate if len(mock) else None,
                f"{rate:.0%} of mock pairs, made of one allele's wells, look impactful, so some calls may come "
                "from the layout or from differences between constructs. See `vip_mock_alleles`.",
            ),
        },
        {
            VIP_CALLS: sparklers(calls),
            VIP_SIMILARITIES: similarity_blocks(pairs, calls),
            VIP_ALLELES: replicate_similarities(alleles, null, "alleles"),
        },
    )


def _statistics(normalizer: Normalizer, features: pd.Index) -> Iterator[pd.DataFrame]:
    from kcml_assets.pipeline.parquet import long_form

    for statistic, values in normalizer.statistics().items():
        for rows in long_form(values.set_axis(features, axis=1), "applies_to", "feature", "value"):
            yield rows.assign(
                statistic=statistic, applies_to=rows["applies_to"].mask(rows["applies_to"] == "")
            )


def _why_no_pairs(unpaired: pd.DataFrame, alleles: list[str]) -> str:
    cause = (
        "{variant}: {reason}".format(**unpaired.iloc[0])
        if len(unpaired)
        else f"The alleles include {alleles[:5]}."
    )
    return (
        f"no variant has a reference. {cause} Name them like KRAS_p.G12V and KRAS_WT, set `allele` to their "
        "column, or give a `pairs` file."
    )
