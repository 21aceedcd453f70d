"""The step that grades every earlier snapshot's classifiers against a later snapshot."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Result, Step
from kcml_assets.pipeline.table import Table
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.tables.classifiers import GENE_SCORES, POSITIVE_CALLS, SCORED_GENES, TERM_CLASSIFIERS
from kcml_assets.tables.go import ANNOTATION_CHANGES, ANNOTATIONS, SNAPSHOT_CHANGES, TERM_GENES
from kcml_assets.tables.temporal import TEMPORAL_STRATA, TEMPORAL_SUMMARY, TEMPORAL_VALIDATION

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.validation.temporal import Hindsight


def temporal_step(go: GoSteps, trained: Trained) -> Step:
    return Step(
        trained.classifiers.prefix,
        "temporal",
        unit=trained.classifiers.unit,
        tables=(TEMPORAL_VALIDATION, TEMPORAL_SUMMARY, TEMPORAL_STRATA),
        run=partial(_grade, go, trained.classifiers),
        needs=(go.changes,),
        needs_earlier=(trained.classifiers, go.terms, go.annotations),
        labels=trained.classifiers.labels,
        by_snapshot=True,
    )


def _grade(go: GoSteps, classifiers: Step, context: Context) -> Result:
    from kcml_assets.plots.functions import heldout_against_temporal

    trained_on = [
        name for name in context.earlier() if len(context.read(classifiers, TERM_CLASSIFIERS, snapshot=name))
    ]
    if not trained_on:
        return Result({})
    # On this machine, where the earlier scores are.
    here = replace(context.compute, dask=None)
    pairs = list(
        here.map(
            partial(_grade_pair, go, classifiers), context, trained_on, f"{context.build.slot}, snapshots"
        )
    )
    plot = heldout_against_temporal(
        pairs[-1][TEMPORAL_VALIDATION], f"{trained_on[-1]} against {context.snapshot}"
    )
    return Result(
        {table: [pair[table] for pair in pairs] for table in pairs[0]}, plots={TEMPORAL_VALIDATION: plot}
    )


def _grade_pair(go: GoSteps, classifiers: Step, context: Context, earlier: str) -> dict[Table, pd.DataFrame]:
    import pandas as pd

    from kcml_assets.validation.temporal import by_term, pooled_test, summarise

    seen = _hindsight(go, classifiers, context, earlier)
    terms, strata = by_term(seen)
    trained = context.read(classifiers, TERM_CLASSIFIERS, ["term_id", "test_auroc", "classifiable"], earlier)
    changes = context.read(go.changes, SNAPSHOT_CHANGES)
    retired = changes["term_id"][(changes["earlier"] == earlier) & (changes["status"] == "retired")]
    terms = trained.join(terms)[~trained["term_id"].isin(retired)]
    summary = pd.DataFrame([summarise(terms) | pooled_test(seen, context.seed)])
    tables = {TEMPORAL_VALIDATION: terms, TEMPORAL_SUMMARY: summary, TEMPORAL_STRATA: strata}
    return {table: rows.assign(trained_on=earlier) for table, rows in tables.items()}


def _hindsight(go: GoSteps, classifiers: Step, context: Context, earlier: str) -> Hindsight:
    """Genes are matched by id throughout, as the two snapshots may have been read with different gene tables."""
    import pandas as pd

    from kcml_assets.stats.incidence import incidence, label_matrix
    from kcml_assets.validation.temporal import Hindsight

    scores = context.matrix(classifiers, GENE_SCORES, earlier)
    gene_ids = context.read(classifiers, SCORED_GENES, snapshot=earlier).set_index("gene")["gene_id"]
    matrix = partial(label_matrix, term_ids=scores.index, gene_ids=pd.Index(gene_ids))
    calls = context.read(classifiers, POSITIVE_CALLS, ["term_id", "gene"], earlier)
    changes = pd.read_parquet(
        context.path(go.changes, ANNOTATION_CHANGES), filters=[("earlier", "=", earlier)]
    )
    known = pd.concat(
        [context.read(go.terms, TERM_GENES, snapshot=earlier), changes.query("change == 'restructured'")]
    )
    counts = context.read(go.annotations, ANNOTATIONS, ["gene_id"], earlier)["gene_id"].value_counts()
    return Hindsight(
        scores=scores.to_numpy(),
        predicted=incidence(calls["term_id"], calls["gene"], scores.index, gene_ids.index)
        .astype(bool)
        .toarray(),
        candidate=~matrix(known),
        new=matrix(changes.query("change == 'gained'")),
        annotation_counts=counts.reindex(gene_ids, fill_value=0).to_numpy(),
    )
