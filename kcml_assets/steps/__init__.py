"""A study's steps, a module an area. Each loads its inputs, calls the science, and returns tables."""

from kcml_assets.pipeline.step import Step, in_order
from kcml_assets.steps.follow_up.cohorts import cohort_steps
from kcml_assets.steps.follow_up.enrichment import enrichment_steps
from kcml_assets.steps.follow_up.interpretation import interpretation_steps
from kcml_assets.steps.go import go_steps
from kcml_assets.steps.models.baselines import baseline_steps
from kcml_assets.steps.models.classifiers import train_screens
from kcml_assets.steps.models.temporal import temporal_step
from kcml_assets.steps.screens.profiles import screen_steps
from kcml_assets.steps.variants.experiments import variant_steps
from kcml_assets.study import Study


def study_steps(study: Study) -> list[Step]:
    """Every step that the study has the inputs for, each after those that it needs."""
    go = go_steps(study)
    screens = screen_steps(study)
    trained = train_screens(study, go, screens)
    steps = [go.terms, go.changes]
    steps += [step for screen in screens for step in (screen.profiles, *screen.quality)]
    steps += [one.predictions for one in trained]
    steps += [temporal_step(go, one) for one in trained]
    steps += baseline_steps(go, trained)
    steps += enrichment_steps(study, go, trained)
    steps += interpretation_steps(study, go, trained)
    steps += cohort_steps(study, go, trained)
    steps += variant_steps(study)
    return in_order(steps)
