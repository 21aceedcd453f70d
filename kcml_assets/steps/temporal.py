"""The step that grades every earlier snapshot's classifiers against a later snapshot."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Result, Step
from kcml_assets.steps.classifiers import Trained
from kcml_assets.steps.go import GoSteps
from kcml_assets.tables.classifiers import GENE_SCORES, POSITIVE_CALLS, SCORED_GENES, TERM_CLASSIFIERS
from kcml_assets.tables.go import ANNOTATION_CHANGES, ANNOTATIONS, SNAPSHOT_CHANGES, TERM_GENES
from kcml_assets.tables.temporal import TEMPORAL_STRATA, TEMPORAL_SUMMARY, TEMPORAL_VALIDATION

if TYPE_CHECKING:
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
    if not context.earlier():
        return Result({})

    import pandas as pd

    from kcml_assets.plots.functions import heldout_against_temporal
    from kcml_assets.validation.temporal import by_term, pooled_test, summarise

    validation, summary, strata, plots = [], [], [], {}
    for earlier in context.earlier():
        trained = context.read(
            classifiers, TERM_CLASSIFIERS, ["term_id", "test_auroc", "classifiable"], earlier
        )
        if trained.empty:
            continue
        seen = _hindsight(go, classifiers, context, earlier)
        terms, by_stratum = by_term(seen)
        changes = context.read(go.changes, SNAPSHOT_CHANGES)
        retired = changes["term_id"][(changes["earlier"] == earlier) & (changes["status"] == "retired")]
        terms = trained.join(terms)[~trained["term_id"].isin(retired)].assign(trained_on=earlier)
        validation.append(terms)
        strata.append(by_stratum.assign(trained_on=earlier))
        summary.append({"trained_on": earlier, **summarise(terms), **pooled_test(seen, context.seed)})
    if validation:
        title = f"{summary[-1]['trained_on']} against {context.snapshot}"
        plots[TEMPORAL_VALIDATION] = heldout_against_temporal(validation[-1], title)
    tables = {
        TEMPORAL_VALIDATION: validation,
        TEMPORAL_STRATA: strata,
        TEMPORAL_SUMMARY: [pd.DataFrame(summary)],
    }
    return Result(tables, plots=plots)


def _hindsight(go: GoSteps, classifiers: Step, context: Context, earlier: str) -> Hindsight:
    """Genes are matched by id throughout, as the two snapshots may have been read with different gene tables."""
    import pandas as pd

    from kcml_assets.classifiers.labels import label_matrix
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
        predicted=matrix(calls.assign(gene_id=calls["gene"].map(gene_ids))),
        candidate=~matrix(known),
        new=matrix(changes.query("change == 'gained'")),
        annotation_counts=counts.reindex(gene_ids, fill_value=0).to_numpy(),
    )
