"""Steps that rank the sealed genes in simpler ways, and compare the models with those."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.steps.models.lineup import Lined, line_up, load_phenotypes, profile_steps
from kcml_assets.steps.screens.profiles import ScreenSteps
from kcml_assets.tables import baselines as tables
from kcml_assets.tables.go import ANNOTATIONS

if TYPE_CHECKING:
    import numpy as np

    from kcml_assets.classifiers.fits import Problem
    from kcml_assets.classifiers.fusion import Screen
    from kcml_assets.pipeline.context import Context
    from kcml_assets.validation.baselines import Ranking

# The paper's random sets are learnt by KCML, so those have the plain name.
RANDOM_SETS = {"kcml": "random_sets", "joint": "random_sets_joint"}
NO_PHENOTYPE = {*RANDOM_SETS.values(), "annotation_count", "chromosome_position", "library_plate"}

AT_CHANCE = Check(
    "random_sets_at_chance",
    tables.RANDOM_SET_RESULTS,
    "At most 5% of random gene sets rank above chance at 5% FDR.",
    at_most=0.05,
)


def baseline_steps(go: GoSteps, trained: list[Trained]) -> list[Step]:
    steps = []
    for _, group in groupby(trained, key=lambda one: one.screen.name):
        ones = list(group)
        screen, models = ones[0].screen, [one.model for one in ones]
        step = partial(Step, (screen.name,), unit=screen.name, labels={"screen": screen.name})
        # Neither clusters nor random sets depend on GO, so every snapshot shares them.
        controls = step(
            "random_sets_and_clusters",
            tables=(tables.RANDOM_SET_RESULTS, tables.RANDOM_SET_JACKKNIFE, tables.GENE_CLUSTERS),
            run=partial(_controls, screen, models),
            needs=profile_steps(screen),
            settings=models,
            checks=(AT_CHANCE,),
        )
        classifiers = {one.model: one.classifiers for one in ones}
        compared = step(
            "baselines",
            tables=(tables.BASELINES, tables.MODEL_COMPARISON),
            run=partial(_compare, go, screen, controls, classifiers),
            needs=(controls, *classifiers.values(), *profile_steps(screen), go.terms, go.annotations),
            maps_genes=True,
            by_snapshot=True,
        )
        steps.append(compared)
    return steps


def _controls(screen: ScreenSteps, models: list[str], context: Context) -> Result:
    import pandas as pd

    from kcml_assets.stats.fdr import FDR
    from kcml_assets.validation import baselines
    from kcml_assets.validation.comparison import grade

    loaded = load_phenotypes(context, screen)
    if not loaded.screens:
        return Result({}, {AT_CHANCE: Measure(None)})
    problem = baselines.random_sets(loaded.problem)
    found, scores = _clusters_and_scores(problem, loaded.screens, models if problem.term_ids else [], context)
    clusters = [loaded.genes.assign(baseline=name, cluster=cluster) for name, cluster in found.items()]
    if not scores:
        return Result({tables.GENE_CLUSTERS: clusters}, {AT_CHANCE: Measure(None)})

    results, jackknives = [], []
    for model in models:
        by_term, means = grade(problem, scores[model])
        results.append(by_term.assign(baseline=RANDOM_SETS[model]))
        jackknives.append(means.assign(baseline=RANDOM_SETS[model]))
    share = (pd.concat(results)["q_value"] <= FDR).mean()
    return Result(
        {
            tables.RANDOM_SET_RESULTS: results,
            tables.RANDOM_SET_JACKKNIFE: jackknives,
            tables.GENE_CLUSTERS: clusters,
        },
        {
            AT_CHANCE: Measure(
                share, f"{share:.0%} of random gene sets seem learnable in screen {screen.name}."
            )
        },
    )


def _clusters_and_scores(
    problem: Problem, screens: list[Screen], models: list[str], context: Context
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The genes' clusters, and each model's sealed scores for the random sets."""
    import numpy as np

    from kcml_assets.validation.baselines import clusterings

    compute, scores = context.compute, {}
    jobs: list[Callable[[], object]] = [partial(clusterings, problem.profiles, context.seed)]
    if "joint" in models:
        from kcml_assets.classifiers.joint import terms as joint

        jobs.append(partial(joint.sealed_scores, problem, screens, compute.torch_device()))
    clusters, *by_joint = compute.together(jobs, "clusters and random gene sets")
    if by_joint:
        scores["joint"] = by_joint[0]
    if "kcml" in models:
        from kcml_assets.classifiers.kcml import terms as kcml

        rows = range(len(problem.term_ids))
        by_kcml = compute.map(kcml.sealed_scores, kcml.prepare(problem), rows, "random gene sets")
        scores["kcml"] = np.array(list(by_kcml))
    return clusters, scores


def _compare(
    go: GoSteps, screen: ScreenSteps, controls: Step, classifiers: dict[str, Step], context: Context
) -> Result:
    import pandas as pd

    from kcml_assets.plots.baselines import auroc_by_baseline, paired_intervals
    from kcml_assets.validation.comparison import compare, grade_ranking

    lined = line_up(context, go, screen)
    if lined.terms.empty:
        return Result({})
    rankings = _rankings(go, controls, lined, context)
    graded = context.compute.map(grade_ranking, lined.problem, list(rankings.values()), "baselines")
    results = [context.read(controls, tables.RANDOM_SET_RESULTS)]
    means = {model: context.read(step, tables.SEALED_JACKKNIFE) for model, step in classifiers.items()}
    means |= dict(iter(context.read(controls, tables.RANDOM_SET_JACKKNIFE).groupby("baseline")))
    for name, (by_term, jackknifed) in zip(rankings, graded, strict=True):
        means[name] = jackknifed
        results.append(by_term.assign(baseline=name))
    comparison = pd.DataFrame(
        {"model": model, "rival": rival, "uses_phenotypes": rival not in NO_PHENOTYPE}
        | compare(means[model], means[rival])
        for model in classifiers
        for rival in means
        if rival != model
    ).assign(n_terms=len(lined.terms))
    rows = pd.concat(results, ignore_index=True)
    return Result(
        {tables.BASELINES: rows, tables.MODEL_COMPARISON: comparison},
        plots={
            tables.BASELINES: auroc_by_baseline(rows),
            tables.MODEL_COMPARISON: paired_intervals(comparison),
        },
    )


def _rankings(go: GoSteps, controls: Step, lined: Lined, context: Context) -> dict[str, Ranking]:
    from kcml_assets.validation.baselines import rankings

    ids = lined.genes["gene_id"]
    counts = context.read(go.annotations, ANNOTATIONS, ["gene_id"])["gene_id"].value_counts()
    clusters = context.read(controls, tables.GENE_CLUSTERS).groupby("baseline", sort=False)["cluster"]
    return rankings(
        {str(name): cluster.to_numpy() for name, cluster in clusters},
        annotation_counts=counts.reindex(ids, fill_value=0).to_numpy(),
        locations=context.genes().genes.groupby("gene_id")["location"].first().reindex(ids),
        plates=lined.genes["plate"],
    )
