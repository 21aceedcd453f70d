"""The step that tests gene sets in a patient cohort: the user's own, and the followed-up terms' predictions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.follow_up.followed import followed
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.study import Study
from kcml_assets.study.cohorts import Cohort
from kcml_assets.tables import cohorts as tables
from kcml_assets.tables.common import LEFT_OUT

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.pipeline.table import Table
    from kcml_assets.steps.follow_up.cohort_inputs import Patients
    from kcml_assets.validation.cohort.signatures import GeneSets

FILES = ("expression", "clinical", "gene_sets", "references", "cancer_genes")
SUBTYPES = (tables.SUBTYPE_TESTS, tables.SUBTYPE_COMPONENTS)
SURVIVAL = (
    tables.SURVIVAL_CURVES,
    tables.LOGRANK_TESTS,
    tables.COX_MODELS,
    tables.METAGENE_TESTS,
    tables.METAGENE_GENES,
)

MATCHED = Check(
    "samples_matched", tables.COHORT_PATIENTS, "Half of the expression samples are used.", at_least=0.5
)
LOG_SCALE = Check(
    "log_scale", tables.COHORT_PATIENTS, "Expression is on a log scale, so under 100.", at_most=100
)


def cohort_steps(study: Study, go: GoSteps, trained: list[Trained]) -> list[Step]:
    steps = []
    for name, cohort in study.cohorts.items():
        models = followed(study, trained) if cohort.top_predictions and study.snapshots() else []
        needs = [step for one in models for step in (one.predictions, one.classifiers)]
        written: tuple[Table, ...] = (
            tables.COHORT_PATIENTS,
            tables.COHORT_GENE_SETS,
            tables.SIGNATURE_SCORES,
            LEFT_OUT,
        )
        written += (tables.SIGNATURE_CORRELATIONS,) if cohort.references or cohort.gene_sets else ()
        written += (SUBTYPES if cohort.subtype else ()) + (SURVIVAL if cohort.time else ())
        step = Step(
            (name,),
            "cohort",
            unit=name,
            tables=written,
            run=partial(_validate, study, cohort, go, models),
            needs=(*needs, go.terms) if models else (),
            labels={"cohort": name},
            files=tuple(filter(None, (getattr(cohort, file) for file in FILES))),
            settings=cohort.model_dump(exclude=set(FILES))
            | study.follow_up.model_dump(include={"terms", "best"})
            | {"files": [file for file in FILES if getattr(cohort, file)]},
            maps_genes=True,
            checks=(MATCHED, LOG_SCALE),
            preflight=partial(_check_columns, cohort),
        )
        steps.append(step)
    return steps


def _check_columns(cohort: Cohort) -> None:
    from kcml_assets.readers.tables import read_head

    head = read_head(cohort.clinical)
    for column in filter(
        None, [cohort.patient, cohort.time, cohort.event, cohort.subtype, *cohort.covariates, *cohort.strata]
    ):
        head.require(column)


def _validate(study: Study, settings: Cohort, go: GoSteps, models: list[Trained], context: Context) -> Result:
    import pandas as pd

    from kcml_assets.plots.cohorts import cohort_figures
    from kcml_assets.steps.follow_up.cohort_inputs import load_gene_sets, load_patients
    from kcml_assets.validation.cohort.signatures import signature_correlations, signature_score
    from kcml_assets.validation.cohort.subtypes import subtype_tests

    patients = load_patients(settings, context.genes())
    expression = patients.expression
    given = load_gene_sets(context, study.follow_up, settings, go, models, expression.columns)
    scores = {name: signature_score(expression, genes) for name, genes in given.sets.items() if genes}
    written = {
        tables.COHORT_PATIENTS: patients.records.reset_index(),
        tables.COHORT_GENE_SETS: given.sources,
        tables.SIGNATURE_SCORES: pd.DataFrame(scores, expression.index)
        .reset_index()
        .melt("patient", var_name="gene_set", value_name="score"),
    }
    left_out = [*patients.left_out, *given.left_out]
    if tables.SIGNATURE_CORRELATIONS in context.step.tables:
        written[tables.SIGNATURE_CORRELATIONS] = signature_correlations(
            expression, given.sets, given.references
        )
    if settings.subtype:
        subtypes = subtype_tests(
            expression,
            patients.records["subtype"],
            given.sets,
            settings.permutations,
            context.seed,
            context.compute,
        )
        written |= {tables.SUBTYPE_TESTS: subtypes.tests, tables.SUBTYPE_COMPONENTS: subtypes.components}
    if settings.time:
        written |= _survival(context, settings, patients, given.sets, given.cancer_genes)

    used, largest = len(expression) / patients.n_samples, expression.to_numpy().max()
    measures = {
        MATCHED: Measure(
            used, f"{settings.expression}: only {used:.0%} of its samples are used; see left_out."
        ),
        LOG_SCALE: Measure(
            largest,
            f"{settings.expression} reaches {largest:g}, so it is not on a log scale. Set `log_transform: true`.",
        ),
    }
    figures = cohort_figures({table.name: rows for table, rows in written.items()})
    return Result(
        {**written, LEFT_OUT: left_out},
        measures,
        {table: figures[table.name] for table in written if table.name in figures},
    )


def _survival(
    context: Context, settings: Cohort, patients: Patients, sets: GeneSets, cancer_genes: list[str]
) -> dict[Table, pd.DataFrame]:
    from kcml_assets.validation.cohort import markers
    from kcml_assets.validation.cohort.survival import survival_tests

    locations = context.genes().genes.set_index("gene")["location"]
    if settings.cancer_genes and locations.eq("").all():
        raise InputError(
            f"{settings.cancer_genes}: cytobands come from the HGNC table's `location`. Set `genes`."
        )
    followed_up = patients.records[["time", "event"]].dropna()
    if len(followed_up) < 2:
        raise InputError(
            f"{settings.clinical}: the matched patients have no `{settings.time}` and `{settings.event}`."
        )
    cohort = markers.Cohort(
        patients.expression.loc[followed_up.index],
        followed_up["time"].to_numpy(),
        followed_up["event"].to_numpy(dtype=bool),
        patients.covariates.loc[followed_up.index],
        patients.strata.loc[followed_up.index],
        settings.expressed_above,
        cancer_genes,
        locations,
    )
    found = survival_tests(
        cohort, sets, settings.permutations, context.seed, context.compute, settings.metagene == "published"
    )
    return dict(
        zip(
            SURVIVAL,
            (found.curves, found.logrank, found.cox, found.metagenes, found.metagene_genes),
            strict=True,
        )
    )
