"""The step that turns a model's positive calls into `predictions`, flagging those that siRNA seeds explain."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.mapping import require_screened
from kcml_assets.steps.models.seeds import library_step
from kcml_assets.steps.screens.profiles import ScreenSteps
from kcml_assets.tables.classifiers import POSITIVE_CALLS, PREDICTIONS, SCORED_GENES
from kcml_assets.tables.follow_up import SEED_EFFECTS, SIRNA_SEEDS

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context

COVERED = Check(
    "library_covers_screen",
    SEED_EFFECTS,
    "The siRNA library targets half of the screen's genes.",
    at_least=0.5,
)


def predictions_step(screen: ScreenSteps, classifiers: Step, parts: Sequence[ScreenSteps] = ()) -> Step:
    """A fusion of screens answers to the library of each of its `parts`."""
    settings = {one.parent or one.name: one.settings.sirna for one in parts or [screen]}
    libraries = {library_step(name, sirna): sirna.fdr for name, sirna in settings.items() if sirna}
    return Step(
        classifiers.prefix,
        "predictions",
        unit=classifiers.unit,
        tables=(PREDICTIONS, SEED_EFFECTS) if libraries else (PREDICTIONS,),
        run=partial(_predict, classifiers, libraries),
        needs=(classifiers, *libraries),
        labels=classifiers.labels,
        checks=(COVERED,) if libraries and not parts else (),
        by_snapshot=True,
    )


def _predict(classifiers: Step, libraries: dict[Step, float], context: Context) -> Result:
    predictions = context.read(classifiers, POSITIVE_CALLS)
    if not libraries or predictions.empty:
        return Result({PREDICTIONS: predictions})

    import numpy as np

    from kcml_assets.plots.follow_up import off_target_counts
    from kcml_assets.stats.incidence import positions
    from kcml_assets.validation.calls import Calls
    from kcml_assets.validation.seeds import seed_effects

    screened = context.read(classifiers, SCORED_GENES)["gene"]
    calls = Calls.of(predictions, predictions[predictions["known"]], screened)
    off_target, enriched, measures = np.zeros_like(calls.called), [], {}
    for library, fdr in libraries.items():
        seeds = context.read(library, SIRNA_SEEDS)
        require_screened(library.files[0], seeds["gene"], calls.genes)
        covered = len(calls.genes.intersection(seeds["gene"])) / len(screened)
        measures[COVERED] = Measure(
            covered, f"{library.files[0]} targets only {covered:.0%} of the screened genes."
        )
        effects = seed_effects(calls, seeds, fdr)
        off_target |= effects.off_target
        enriched.append(effects.seeds.assign(**library.labels))
    cells = positions(calls.term_ids, predictions["term_id"]), positions(calls.genes, predictions["gene"])
    return Result(
        {PREDICTIONS: predictions.assign(off_target=off_target[cells]), SEED_EFFECTS: enriched},
        measures,
        {SEED_EFFECTS: off_target_counts(off_target, calls.called)},
    )
