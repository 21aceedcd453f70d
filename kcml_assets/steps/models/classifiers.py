"""Steps that train each screen's term classifiers on each snapshot."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from kcml_assets.pipeline.step import Step
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.lineup import profile_steps
from kcml_assets.steps.models.predictions import predictions_step
from kcml_assets.steps.models.training import SOME_TRAINED, train
from kcml_assets.steps.screens.fusion import fused_screen, parts_of
from kcml_assets.steps.screens.profiles import ScreenSteps
from kcml_assets.study import Study
from kcml_assets.tables import classifiers as tables
from kcml_assets.tables.baselines import SEALED_JACKKNIFE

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
            run=partial(train, go, screen, model, details),
            needs=(*profile_steps(screen), go.terms, go.annotations),
            labels={"screen": screen.name, "model": model},
            checks=(SOME_TRAINED,),
            by_snapshot=True,
        )
        trained.append(Trained(screen, model, step, predictions_step(screen, step, parts_of(screen))))
    return trained
