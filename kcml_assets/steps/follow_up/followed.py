"""What the follow-up steps share: which models they follow, their calls, and the terms for a closer look."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.study import Study
from kcml_assets.study.follow_up import FollowUp
from kcml_assets.tables.classifiers import PREDICTIONS, SCORED_GENES, TERM_CLASSIFIERS
from kcml_assets.tables.go import TERM_GENES

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.validation.calls import Calls


def followed(study: Study, trained: list[Trained]) -> list[Trained]:
    chosen = study.follow_up.screens
    if unknown := set(chosen or ()) - {one.screen.name for one in trained} if trained else None:
        raise InputError(
            f"follow_up.screens names {sorted(unknown)[0]!r}, which is not a screen of this study."
        )
    return [one for one in trained if chosen is None or one.screen.name in chosen]


def on_target(context: Context, one: Trained) -> pd.DataFrame:
    """The predictions, less those that the seed filter flagged."""
    predictions = context.read(
        one.predictions, PREDICTIONS, ["term_id", "gene", "score", "known", "off_target"]
    )
    return predictions[~predictions["off_target"].eq(True)]


def load_calls(context: Context, go: GoSteps, one: Trained) -> Calls:
    from kcml_assets.validation.calls import Calls

    screened = context.read(one.classifiers, SCORED_GENES)["gene"]
    return Calls.of(on_target(context, one), context.read(go.terms, TERM_GENES), screened)


def chosen_terms(context: Context, settings: FollowUp, one: Trained) -> pd.DataFrame:
    """The rows of `term_classifiers` for the listed terms, or else for the best; classifiable ones only."""
    terms = context.read(one.classifiers, TERM_CLASSIFIERS).query("classifiable")
    terms = terms.sort_values(["test_auroc", "term_id"], ascending=[False, True])
    if not settings.terms:
        return terms.head(settings.best)
    listed = [name.lower() for name in settings.terms]
    return terms[terms["term_id"].str.lower().isin(listed) | terms["term_name"].str.lower().isin(listed)]
