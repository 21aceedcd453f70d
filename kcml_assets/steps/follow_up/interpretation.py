"""Steps that show what the newest snapshot's classifiers saw, and how their terms relate."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.pipeline.table import Table
from kcml_assets.steps.follow_up.followed import chosen_terms, followed, load_calls
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.steps.screens.fusion import parts_of
from kcml_assets.study import Study
from kcml_assets.study.follow_up import FollowUp
from kcml_assets.tables import interpretation as tables
from kcml_assets.tables.classifiers import GENE_SCORES, TERM_CLASSIFIERS, TERM_FEATURES
from kcml_assets.tables.profiles import GENE_PROFILES

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.validation.calls import Calls

SEEN = (tables.CLASSIFIER_FEATURES, tables.FEATURE_COUNTS, tables.TERM_CLUSTERS, tables.TERM_NETWORK)
VIEWS = (tables.MULTISCALE_VIEWS, tables.SUBPHENOTYPE_WEIGHTS, tables.SUBPHENOTYPE_EMBEDDINGS)

LISTED_FOUND = Check(
    "listed_terms_classifiable",
    tables.TERM_COVERAGE,
    "Some screen can classify each term in follow_up.terms.",
    at_most=0,
)


@dataclass(frozen=True)
class Model:
    """One screen's classifiable terms under one model."""

    calls: Calls
    terms: pd.DataFrame  # rows of term_classifiers, in the order of the calls
    profiles: pd.DataFrame  # NaN where one screen of a fusion lacks the gene
    features: pd.DataFrame  # rows of classifier_features


def interpretation_steps(study: Study, go: GoSteps, trained: list[Trained]) -> list[Step]:
    steps = []
    for one in followed(study, trained):
        sources = {screen.name: screen.profiles for screen in parts_of(one.screen) or [one.screen]}
        step = Step(
            one.classifiers.prefix,
            "interpretation",
            unit="follow_up",
            tables=SEEN + VIEWS,
            run=partial(_interpret, study.follow_up, go, one, sources),
            needs=(one.predictions, one.classifiers, go.terms, *sources.values()),
            labels=one.classifiers.labels,
            settings=study.follow_up.model_dump(exclude={"screens"}),
        )
        steps.append(step)
    if steps:
        coverage = Step(
            ("follow_up",),
            "coverage",
            unit="follow_up",
            tables=(tables.TERM_COVERAGE,),
            run=partial(_cover, study.follow_up, trained),
            needs=tuple(one.classifiers for one in trained),
            settings=study.follow_up.terms,
            checks=(LISTED_FOUND,),
        )
        steps.append(coverage)
    return steps


def _interpret(
    settings: FollowUp, go: GoSteps, one: Trained, sources: dict[str, Step], context: Context
) -> Result:
    import pandas as pd

    from kcml_assets.interpretation import features, term_network
    from kcml_assets.plots import interpretation as plots

    calls = load_calls(context, go, one)
    if calls.term_ids.empty:
        return Result({})
    terms = context.read(one.classifiers, TERM_CLASSIFIERS).set_index("term_id").loc[calls.term_ids]
    parts = [
        context.matrix(step, GENE_PROFILES)
        .add_prefix(f"{name}/" if len(sources) > 1 else "")
        .reindex(calls.genes)
        for name, step in sources.items()
    ]
    profiles = pd.concat(parts, axis=1)
    selected = (
        context.read(one.classifiers, TERM_FEATURES) if TERM_FEATURES in one.classifiers.tables else None
    )

    effects, of_known = (
        features.phenotypes(genes, profiles.to_numpy()) for genes in (calls.called, calls.known)
    )
    seen = features.classifier_features(calls, effects, of_known, profiles.columns, selected)
    counts = features.feature_counts(
        seen, features.describe_features(profiles.columns, settings.feature_categories)
    )
    clusters = features.cluster_terms(calls.term_ids, effects).join(terms["term_name"], on="term_id")
    links = term_network.term_links(calls.term_ids, term_network.shared_calls(calls), settings.term_overlap)
    nodes = clusters.drop(columns="position").rename(columns={"term_name": "name"})
    nodes = nodes.join(terms[["test_auroc"]].assign(n_called=calls.called.sum(axis=1)), on="term_id")

    chosen = calls.term_ids.intersection(pd.Index(chosen_terms(context, settings, one)["term_id"]))
    chosen = terms.loc[chosen, "test_auroc"].sort_values(ascending=False, kind="stable").index
    views = _views(context, one, Model(calls, terms, profiles, seen), chosen)
    written = dict(zip(SEEN, (seen, counts, clusters, links), strict=True)) | views
    figures = {
        tables.CLASSIFIER_FEATURES: plots.most_used_features(seen),
        tables.FEATURE_COUNTS: plots.counts_by_kind(counts),
        tables.TERM_CLUSTERS: plots.clustered_phenotypes(
            pd.DataFrame(effects, calls.term_ids, profiles.columns), clusters
        ),
        tables.TERM_NETWORK: plots.network_of_terms(nodes, links),
    }
    if views:
        figures[tables.MULTISCALE_VIEWS] = plots.multiscale(
            views[tables.MULTISCALE_VIEWS], terms["term_name"]
        )
        figures[tables.SUBPHENOTYPE_EMBEDDINGS] = plots.embeddings(
            views[tables.SUBPHENOTYPE_EMBEDDINGS], terms["term_name"]
        )
    return Result(
        {table: rows.assign(snapshot=context.snapshot) for table, rows in written.items()},
        plots=figures,
        exports={"term_network.graphml": term_network.graphml(nodes, links)},
    )


def _views(context: Context, one: Trained, model: Model, chosen: pd.Index) -> dict[Table, pd.DataFrame]:
    import pandas as pd

    from kcml_assets.interpretation import term_network, views

    if chosen.empty:
        return {}
    calls = model.calls
    scores, overlap = (
        context.matrix(one.classifiers, GENE_SCORES),
        term_network.jaccard(term_network.shared_calls(calls)),
    )
    multiscale, weights, spaces = [], [], []
    for term in calls.term_ids.get_indexer(chosen):
        related = views.most_overlapping(overlap, term)
        related_scores = scores.loc[calls.term_ids[related]][calls.genes].to_numpy()
        multiscale.append(views.multiscale_view(calls, related, overlap, related_scores))
        used = model.features[model.features["term_id"] == calls.term_ids[term]]
        spaces.append((term, model.profiles[used["feature"]].fillna(0).to_numpy()))
        weights.append(used[["term_id", "feature"]])
    embedded = list(context.compute.map(views.subphenotypic_space, (calls, context.seed), spaces, "t-SNE"))
    weights = [rows.assign(weight=fitted) for rows, (fitted, _) in zip(weights, embedded, strict=True)]
    points = [rows for _, rows in embedded]
    return {
        table: pd.concat(parts, ignore_index=True)
        for table, parts in zip(VIEWS, (multiscale, weights, points), strict=True)
    }


def _cover(settings: FollowUp, trained: list[Trained], context: Context) -> Result:
    import pandas as pd

    from kcml_assets.interpretation.coverage import term_coverage
    from kcml_assets.plots.interpretation import terms_in_common

    classifiers = pd.concat(
        context.read(one.classifiers, TERM_CLASSIFIERS).assign(**one.classifiers.labels) for one in trained
    )
    coverage = term_coverage(classifiers).assign(snapshot=context.snapshot)
    found = {name.lower() for name in (*coverage["term_id"], *coverage["term_name"])}
    missing = [name for name in settings.terms if name.lower() not in found]
    detail = f"follow_up.terms names what no screen can classify, so it has no views: {', '.join(missing)}."
    plots = {tables.TERM_COVERAGE: terms_in_common(coverage)} if len(coverage) else {}
    return Result({tables.TERM_COVERAGE: coverage}, {LISTED_FOUND: Measure(len(missing), detail)}, plots)
