"""The work of a classifier step. Apart from its declaration, so that edits to later steps retrain nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result
from kcml_assets.pipeline.table import Table
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.lineup import Lined, line_up
from kcml_assets.steps.screens.fusion import parts_of
from kcml_assets.steps.screens.profiles import ScreenSteps
from kcml_assets.tables import classifiers as tables
from kcml_assets.tables.baselines import SEALED_JACKKNIFE

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.classifiers.fits import TermFits
    from kcml_assets.pipeline.context import Context

# How many of a term's best new predictions get look-alikes, besides each gene's own best.
TOP = 50

SOME_TRAINED = Check(
    "terms_trained", tables.TERM_CLASSIFIERS, "Some term has enough screened genes.", at_least=1
)


def train(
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
    calls = _positive_calls(lined, fits, classifiers)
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
            tables.LOOKALIKES: _named(_lookalikes(lined, calls), lined),
            SEALED_JACKKNIFE: jackknife(fits.sealed_scores, truth),
            **{table: _named(fits.details[name], lined) for name, table in details.items()},
        },
        measures,
        plots,
    )


def _fit_kcml(context: Context, lined: Lined) -> TermFits:
    from kcml_assets.classifiers.batches import fit_in_batches
    from kcml_assets.classifiers.kcml import prepare

    return fit_in_batches(
        prepare(lined.problem), context.compute, context.scratch, f"{context.build.slot}, batches of terms"
    )


def _fit_joint(context: Context, lined: Lined) -> TermFits:
    from kcml_assets.classifiers.joint import fit_fusion

    return fit_fusion(lined.problem, lined.screens, context.compute)


def _positive_calls(lined: Lined, fits: TermFits, classifiers: pd.DataFrame) -> pd.DataFrame:
    """The classifiable terms' calls, best first. Genes are positions."""
    import numpy as np
    import pandas as pd

    from kcml_assets.classifiers.precision import fit_precision

    if not classifiers["classifiable"].any():
        return pd.DataFrame()
    labels = lined.problem.labels
    precision = fit_precision(fits.sealed_scores, labels[:, lined.problem.sealed])
    frames = []
    for row in np.flatnonzero(classifiers["classifiable"]).tolist():
        genes = np.flatnonzero(fits.called[row])
        genes = genes[np.argsort(-fits.scores[row, genes], kind="stable")]
        known = labels[row, genes]
        expected, low, high = precision.expected_precision(row, fits.scores[row])[:, genes]
        columns = {
            "row": row,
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
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def _lookalikes(lined: Lined, calls: pd.DataFrame) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from kcml_assets.classifiers.lookalikes import Resemblance

    if calls.empty or calls["known"].all():
        return pd.DataFrame()
    new = calls[~calls["known"]]
    top = new[(new["rank"] <= TOP) | new.index.isin(new.groupby("gene")["expected_precision"].idxmax())]
    resemblance, labels = Resemblance(lined.screens, len(lined.genes)), lined.problem.labels
    return pd.concat(
        resemblance.lookalikes(rows["gene"].to_numpy(), np.flatnonzero(labels[row])).assign(term_id=term_id)
        for (row, term_id), rows in top.groupby(["row", "term_id"])
    )


def _named(rows: pd.DataFrame, lined: Lined) -> pd.DataFrame:
    """A learner's rows, with names in place of positions."""
    genes = lined.genes["gene"].array
    names = {"gene": genes, "lookalike": genes, "feature": lined.features}
    return rows.assign(
        **{column: values.take(rows[column]) for column, values in names.items() if column in rows}
    )
