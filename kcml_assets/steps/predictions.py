"""The step that turns a model's positive calls into `predictions`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Result, Step
from kcml_assets.steps.profiles import ScreenSteps
from kcml_assets.tables.classifiers import POSITIVE_CALLS, PREDICTIONS

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context


def predictions_step(screen: ScreenSteps, classifiers: Step) -> Step:
    return Step(
        classifiers.prefix,
        "predictions",
        unit=classifiers.unit,
        tables=(PREDICTIONS,),
        run=partial(_predict, classifiers),
        needs=(classifiers,),
        labels=classifiers.labels,
        by_snapshot=True,
    )


def _predict(classifiers: Step, context: Context) -> Result:
    return Result({PREDICTIONS: context.read(classifiers, POSITIVE_CALLS)})
