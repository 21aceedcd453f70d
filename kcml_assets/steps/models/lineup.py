"""What training and baselines both start from: a screen's profiles, lined up with a snapshot's terms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Step
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.screens.fusion import MIN_GENES, parts_of
from kcml_assets.steps.screens.profiles import ScreenSteps
from kcml_assets.tables.go import ANNOTATIONS, TERM_GENES, TERMS
from kcml_assets.tables.profiles import GENE_PROFILES, SCREEN_GENES

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.classifiers.fits import Problem
    from kcml_assets.classifiers.fusion import Screen
    from kcml_assets.pipeline.context import Context


@dataclass(frozen=True)
class Phenotypes:
    problem: Problem  # with no terms yet
    screens: list[Screen]  # one, unless it is a fusion
    genes: pd.DataFrame
    features: pd.Index


@dataclass(frozen=True)
class Lined(Phenotypes):
    terms: pd.DataFrame  # those in the problem
    skipped: pd.DataFrame


def profile_steps(screen: ScreenSteps) -> tuple[Step, ...]:
    """The steps that `load_phenotypes` reads."""
    return tuple(one.profiles for one in (screen, *parts_of(screen)))


def load_phenotypes(context: Context, screen: ScreenSteps) -> Phenotypes:
    import numpy as np
    import pandas as pd

    from kcml_assets.classifiers.fits import Problem
    from kcml_assets.classifiers.fusion import align, side_by_side

    genes, parts = context.read(screen.profiles, SCREEN_GENES), parts_of(screen)
    frames = {one.name: context.matrix(one.profiles, GENE_PROFILES) for one in parts or [screen]}
    frames = {name: frame for name, frame in frames.items() if len(genes) and len(frame) >= MIN_GENES}
    screens = align(pd.Index(genes["gene"]), frames)
    no_terms = np.zeros((0, len(genes)), bool)
    problem = Problem(
        side_by_side(screens, len(genes)), no_terms, genes["sealed"].to_numpy(bool), [], context.seed
    )
    return Phenotypes(
        problem, screens, genes, pd.Index([name for one in screens for name in frames[one.name].columns])
    )


def line_up(context: Context, go: GoSteps, screen: ScreenSteps) -> Lined:
    import pandas as pd

    from kcml_assets.classifiers.gate import skip_reasons
    from kcml_assets.stats.incidence import label_matrix

    loaded = load_phenotypes(context, screen)
    genes, annotated = loaded.genes, context.read(go.annotations, ANNOTATIONS, ["gene", "gene_id"])
    if len(genes) and not genes["gene_id"].isin(annotated["gene_id"].unique()).any():
        raise InputError(
            f"screen {screen.name} and snapshot {context.snapshot} have no gene in common. The screen has "
            f"{', '.join(genes['gene'][:4])}; the annotations have {', '.join(annotated['gene'].unique()[:4])}. "
            "Set `genes` to the HGNC table, which translates between kinds of identifier."
        )
    terms = context.read(go.terms, TERMS)
    labels = label_matrix(
        context.read(go.terms, TERM_GENES), pd.Index(terms["term_id"]), pd.Index(genes["gene_id"])
    )
    terms = terms.assign(n_screened=labels.sum(axis=1), reason=skip_reasons(labels, loaded.problem.sealed))
    usable = terms["reason"].isna().to_numpy()
    problem = replace(loaded.problem, labels=labels[usable], term_ids=terms["term_id"][usable].tolist())
    return Lined(
        problem, loaded.screens, genes, loaded.features, terms[usable].reset_index(drop=True), terms[~usable]
    )
