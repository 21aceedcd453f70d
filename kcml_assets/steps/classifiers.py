"""Steps that train each screen's term classifiers on each snapshot."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.pipeline.table import Table
from kcml_assets.steps.fusion import fused_screen, parts_of
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.lineup import Lined, line_up, profile_steps
from kcml_assets.steps.predictions import predictions_step
from kcml_assets.steps.profiles import ScreenSteps
from kcml_assets.study import Study
from kcml_assets.tables import classifiers as tables
from kcml_assets.tables.baselines import SEALED_JACKKNIFE

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.classifiers.fits import TermFits
    from kcml_assets.pipeline.context import Context

COMMON = (
    tables.TERM_CLASSIFIERS,
    tables.SKIPPED_TERMS,
    tables.GENE_SCORES,
    tables.TERM_CURVES,
    tables.SCORED_GENES,
    tables.POSITIVE_CALLS,
    tables.LOOKALIKES,
    SEALED_JACKKNIFE,
)
KCML_DETAILS = {"features": tables.TERM_FEATURES, "svms": tables.TERM_SVMS, "support": tables.TERM_SUPPORT}
FUSION_DETAILS = {"screens": tables.FUSION_SIGNAL}

# How many of a term's best new predictions get look-alikes.
TOP = 50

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


def train_screens(study: Study, go: GoSteps, screens: list[ScreenSteps]) -> list[Trained]:
    """Each screen under each model, and then their fusion, which only `joint` can learn."""
    pairs = [(screen, model) for screen in screens for model in dict.fromkeys(study.models)]
    if "joint" in study.models and (fused := fused_screen(screens)):
        pairs.append((fused, "joint"))
    trained = []
    for screen, model in pairs:
        details = KCML_DETAILS if model == "kcml" else FUSION_DETAILS if parts_of(screen) else {}
        step = Step(
            (screen.name, model),
            "classifiers",
            unit=screen.name,
            tables=(*COMMON, *details.values()),
            run=partial(_train, go, screen, model, details),
            needs=(*profile_steps(screen), go.terms, go.annotations),
            labels={"screen": screen.name, "model": model},
            checks=(SOME_TRAINED,),
            by_snapshot=True,
        )
        trained.append(Trained(screen, model, step, predictions_step(screen, step, parts_of(screen))))
    return trained


def _train(
    go: GoSteps, screen: ScreenSteps, model: str, details: dict[str, Table], context: Context
) -> Result:
    import pandas as pd

    from kcml_assets.classifiers.curves import term_curves
    from kcml_assets.classifiers.gate import judge
    from kcml_assets.pipeline.parquet import long_form
    from kcml_assets.plots.baselines import signal_by_screen
    from kcml_assets.plots.functions import sealed_aurocs
    from kcml_assets.validation.comparison import jackknife

    lined = line_up(context, go, screen)
    none = f"every term has too few genes in screen {screen.name}; see skipped_terms. Try a lower terms.min_genes."
    measures = {SOME_TRAINED: Measure(len(lined.terms), none)}
    if lined.terms.empty:
        return Result({tables.SKIPPED_TERMS: lined.skipped}, measures)

    fits = _fit_kcml(context, lined) if model == "kcml" else _fit_joint(context, lined)
    classifiers = judge(lined.problem, fits).assign(term_name=lined.terms["term_name"])
    scores = pd.DataFrame(fits.scores, fits.term_ids, lined.genes["gene"], copy=False)
    truth = lined.problem.labels[:, lined.problem.sealed]
    calls, lookalikes = _positive_calls(lined, fits, classifiers)
    plots = {tables.TERM_CLASSIFIERS: sealed_aurocs(classifiers)}
    if parts_of(screen):
        plots[tables.FUSION_SIGNAL] = signal_by_screen(fits.details["screens"])
    return Result(
        {
            tables.TERM_CLASSIFIERS: classifiers,
            tables.SKIPPED_TERMS: lined.skipped,
            tables.GENE_SCORES: long_form(scores, "term_id", "gene", "score"),
            tables.TERM_CURVES: term_curves(fits.term_ids, fits.sealed_scores, truth),
            tables.SCORED_GENES: lined.genes,
            tables.POSITIVE_CALLS: _named(calls, lined),
            tables.LOOKALIKES: _named(lookalikes, lined),
            SEALED_JACKKNIFE: jackknife(fits.sealed_scores, truth),
            **{table: _named(fits.details[name], lined) for name, table in details.items()},
        },
        measures,
        plots,
    )


def _fit_kcml(context: Context, lined: Lined) -> TermFits:
    from kcml_assets.classifiers.batches import fit_in_batches

    return fit_in_batches(
        lined.problem, context.compute, context.scratch, f"{context.build.slot}, batches of terms"
    )


def _fit_joint(context: Context, lined: Lined) -> TermFits:
    from kcml_assets.classifiers.joint import fit_fusion

    return fit_fusion(lined.problem, lined.screens, context.compute.torch_device(), context.compute)


def _positive_calls(
    lined: Lined, fits: TermFits, classifiers: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The classifiable terms' calls, best first, and the look-alikes of the best. Genes are positions."""
    import numpy as np
    import pandas as pd

    from kcml_assets.classifiers.lookalikes import Resemblance
    from kcml_assets.classifiers.precision import fit_precision

    if not classifiers["classifiable"].any():
        return pd.DataFrame(), pd.DataFrame()
    labels = lined.problem.labels
    precision = fit_precision(fits.sealed_scores, labels[:, lined.problem.sealed])
    resemblance = Resemblance(lined.screens, len(lined.genes))
    calls, lookalikes = [], []
    for row in np.flatnonzero(classifiers["classifiable"]):
        genes = np.flatnonzero(fits.called[row])
        genes = genes[np.argsort(-fits.scores[row, genes], kind="stable")]
        known = labels[row, genes]
        expected, low, high = precision.expected_precision(row, fits.scores[row])[:, genes]
        columns = {
            "term_id": fits.term_ids[row],
            "term_name": lined.terms["term_name"][row],
            "gene": genes,
            "score": fits.scores[row, genes],
            "known": known,
            "rank": np.where(known, np.nan, np.cumsum(~known)),
            "expected_precision": expected,
            "precision_low": low,
            "precision_high": high,
        }
        calls.append(pd.DataFrame(columns))
        alike = resemblance.lookalikes(genes[~known][:TOP], np.flatnonzero(labels[row]))
        lookalikes.append(alike.assign(term_id=fits.term_ids[row]))
    return pd.concat(calls), pd.concat(lookalikes)


def _named(rows: pd.DataFrame, lined: Lined) -> pd.DataFrame:
    """A learner's rows, with names in place of positions."""
    genes = lined.genes["gene"].array
    names = {"gene": genes, "lookalike": genes, "feature": lined.features}
    return rows.assign(
        **{column: values.take(rows[column]) for column, values in names.items() if column in rows}
    )
