"""Steps that train each screen's term classifiers on each snapshot."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.predictions import predictions_step
from kcml_assets.steps.profiles import ScreenSteps
from kcml_assets.study import Study
from kcml_assets.tables import classifiers as tables
from kcml_assets.tables.go import ANNOTATIONS, TERM_GENES, TERMS
from kcml_assets.tables.profiles import GENE_PROFILES, SCREEN_GENES

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.classifiers.fits import Problem, TermFits
    from kcml_assets.pipeline.context import Context

COMMON = (
    tables.TERM_CLASSIFIERS,
    tables.SKIPPED_TERMS,
    tables.GENE_SCORES,
    tables.TERM_CURVES,
    tables.SCORED_GENES,
    tables.POSITIVE_CALLS,
)
KCML_DETAILS = {"features": tables.TERM_FEATURES, "svms": tables.TERM_SVMS, "support": tables.TERM_SUPPORT}

SOME_TRAINED = Check(
    "terms_trained", tables.TERM_CLASSIFIERS, "Some term has enough screened genes.", at_least=1
)


@dataclass(frozen=True)
class Trained:
    """One screen's steps under one model."""

    screen: ScreenSteps
    model: str
    classifiers: Step
    predictions: Step


@dataclass(frozen=True)
class Lined:
    """A screen lined up with a snapshot's terms."""

    problem: Problem
    genes: pd.DataFrame
    features: pd.Index
    terms: pd.DataFrame  # those in the problem
    skipped: pd.DataFrame


def train_screens(study: Study, go: GoSteps, screens: list[ScreenSteps]) -> list[Trained]:
    trained = []
    for screen in screens:
        for model in dict.fromkeys(study.models):
            step = Step(
                (screen.name, model),
                "classifiers",
                unit=screen.name,
                tables=COMMON + (tuple(KCML_DETAILS.values()) if model == "kcml" else ()),
                run=partial(_train, go, screen, model),
                needs=(screen.profiles, go.terms, go.annotations),
                labels={"screen": screen.name, "model": model},
                checks=(SOME_TRAINED,),
                by_snapshot=True,
            )
            trained.append(Trained(screen, model, step, predictions_step(screen, step)))
    return trained


def line_up(context: Context, go: GoSteps, screen: ScreenSteps) -> Lined:
    import numpy as np
    import pandas as pd

    from kcml_assets.classifiers.fits import Problem
    from kcml_assets.classifiers.gate import skip_reasons
    from kcml_assets.classifiers.labels import label_matrix

    genes, profiles = (
        context.read(screen.profiles, SCREEN_GENES),
        context.matrix(screen.profiles, GENE_PROFILES),
    )
    annotated = context.read(go.annotations, ANNOTATIONS, ["gene", "gene_id"])
    if len(genes) and not genes["gene_id"].isin(annotated["gene_id"].unique()).any():
        raise InputError(
            f"screen {screen.name} and snapshot {context.snapshot} have no gene in common. The screen has "
            f"{', '.join(genes['gene'][:4])}; the annotations have {', '.join(annotated['gene'].unique()[:4])}. "
            "Set `genes` to the HGNC table, which translates between kinds of identifier."
        )
    terms, sealed = context.read(go.terms, TERMS), genes["sealed"].to_numpy()
    labels = label_matrix(
        context.read(go.terms, TERM_GENES), pd.Index(terms["term_id"]), pd.Index(genes["gene_id"])
    )
    terms = terms.assign(n_screened=labels.sum(axis=1), reason=skip_reasons(labels, sealed))
    usable = terms["reason"].isna().to_numpy()
    matrix = np.ascontiguousarray(profiles.to_numpy())
    problem = Problem(matrix, labels[usable], sealed, terms["term_id"][usable].tolist(), context.seed)
    return Lined(problem, genes, profiles.columns, terms[usable].reset_index(drop=True), terms[~usable])


def _train(go: GoSteps, screen: ScreenSteps, model: str, context: Context) -> Result:
    import pandas as pd

    from kcml_assets.classifiers.curves import term_curves
    from kcml_assets.classifiers.gate import judge
    from kcml_assets.pipeline.parquet import long_form
    from kcml_assets.plots.functions import sealed_aurocs

    lined = line_up(context, go, screen)
    problem = lined.problem
    none = f"every term has too few genes in screen {screen.name}; see skipped_terms. Try a lower terms.min_genes."
    measures = {SOME_TRAINED: Measure(len(lined.terms), none)}
    if lined.terms.empty:
        return Result({tables.SKIPPED_TERMS: lined.skipped}, measures)

    fits = _fit_kcml(context, problem) if model == "kcml" else _fit_joint(context, problem)
    classifiers = judge(problem, fits).assign(term_name=lined.terms["term_name"])
    scores = pd.DataFrame(fits.scores, fits.term_ids, lined.genes["gene"], copy=False)
    return Result(
        {
            tables.TERM_CLASSIFIERS: classifiers,
            tables.SKIPPED_TERMS: lined.skipped,
            tables.GENE_SCORES: long_form(scores, "term_id", "gene", "score"),
            tables.TERM_CURVES: term_curves(
                fits.term_ids, fits.sealed_scores, problem.labels[:, problem.sealed]
            ),
            tables.SCORED_GENES: lined.genes,
            tables.POSITIVE_CALLS: _positive_calls(lined, fits, classifiers),
            **{
                KCML_DETAILS[name]: _named(rows, lined)
                for name, rows in fits.details.items()
                if model == "kcml"
            },
        },
        measures,
        {tables.TERM_CLASSIFIERS: sealed_aurocs(classifiers)},
    )


def _fit_kcml(context: Context, problem: Problem) -> TermFits:
    from kcml_assets.classifiers.batches import fit_in_batches

    return fit_in_batches(
        problem, context.compute, context.scratch, f"{context.build.slot}, batches of terms"
    )


def _fit_joint(context: Context, problem: Problem) -> TermFits:
    from kcml_assets.classifiers.joint import fit_joint

    return fit_joint(problem, context.compute.torch_device())


def _positive_calls(lined: Lined, fits: TermFits, classifiers: pd.DataFrame) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    frames = []
    for row in np.flatnonzero(classifiers["classifiable"]):
        best_first = np.argsort(-fits.scores[row], kind="stable")
        known, called = lined.problem.labels[row, best_first], fits.called[row, best_first]
        frame = pd.DataFrame(
            {
                "term_id": fits.term_ids[row],
                "term_name": lined.terms["term_name"][row],
                "gene": lined.genes["gene"].array.take(best_first),
                "score": fits.scores[row, best_first],
                "known": known,
                "rank": np.where(known, np.nan, np.cumsum(called & ~known)),
            }
        )
        frames.append(frame[called])
    return pd.concat(frames) if frames else pd.DataFrame()


def _named(rows: pd.DataFrame, lined: Lined) -> pd.DataFrame:
    """A learner's rows, with names in place of positions."""
    names = {"gene": lined.genes["gene"].array, "feature": lined.features}
    return rows.assign(
        **{column: values.take(rows[column]) for column, values in names.items() if column in rows}
    )
