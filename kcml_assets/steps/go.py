"""Steps for each GO snapshot: read it, choose the terms to learn, and compare it with earlier ones."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.mapping import share_mapped
from kcml_assets.study import Study
from kcml_assets.study.snapshots import annotations_and_ontology
from kcml_assets.study.terms import Terms
from kcml_assets.tables import go
from kcml_assets.tables.common import LEFT_OUT

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.go.ontology import Ontology
    from kcml_assets.pipeline.context import Context

READING = {"evidence", "exclude_evidence", "taxon"}
CHOOSING = {"min_genes", "max_genes", "merge_jaccard", "aspects", "only"}

MOSTLY_MAPPED = Check(
    "genes_mapped", go.GENE_MAPPING, "Half of the annotated genes map.", at_least=0.5, blocking=True
)
WELL_MAPPED = Check("genes_well_mapped", go.GENE_MAPPING, "90% of the annotated genes map.", at_least=0.9)
TERMS_KNOWN = Check(
    "terms_known",
    go.ANNOTATIONS,
    "The ontology knows 80% of the annotations' terms.",
    at_least=0.8,
    blocking=True,
)
NOT_SHRUNK = Check(
    "snapshot_shrinkage",
    go.ANNOTATIONS,
    "It has 60% of the annotations and genes of the snapshot before.",
    at_least=0.6,
    blocking=True,
)
ALL_FOUND = Check("listed_terms_found", go.TERMS, "Every term in terms.only exists.", at_most=0)


@dataclass(frozen=True)
class GoSteps:
    annotations: Step
    terms: Step
    changes: Step


def go_steps(study: Study) -> GoSteps:
    step = partial(Step, ("go",), unit="go", by_snapshot=True)
    annotations = step(
        "annotations",
        tables=(
            go.ANNOTATIONS,
            go.GENE_MAPPING,
            go.ONTOLOGY_TERMS,
            go.ONTOLOGY_EDGES,
            go.RETIRED_TERMS,
            LEFT_OUT,
        ),
        run=partial(_read_snapshot, study),
        settings=study.terms.model_dump(include=READING),
        reads_snapshot=True,
        maps_genes=True,
        checks=(MOSTLY_MAPPED, WELL_MAPPED, TERMS_KNOWN, NOT_SHRUNK),
    )
    terms = step(
        "terms",
        tables=(go.TERMS, go.TERM_GENES, go.TERM_MEMBERS),
        run=partial(_choose_terms, study.terms, annotations),
        needs=(annotations,),
        settings=study.terms.model_dump(include=CHOOSING),
        checks=(ALL_FOUND,),
    )
    changes = step(
        "changes",
        tables=(go.SNAPSHOT_CHANGES, go.ANNOTATION_CHANGES),
        run=partial(_compare, annotations, terms),
        needs=(annotations,),
        needs_earlier=(annotations, terms),
    )
    return GoSteps(annotations, terms, changes)


def _read_snapshot(study: Study, context: Context) -> Result:
    from kcml_assets.go.annotations import clean_annotations
    from kcml_assets.go.ontology import Ontology
    from kcml_assets.readers.annotations import holds_go_ids, read_annotations
    from kcml_assets.readers.obo import read_obo

    file, obo = annotations_and_ontology(study.snapshot_folder(context.snapshot))
    rows, genes = read_annotations(file), context.genes()
    if holds_go_ids(rows) and obo is None:
        raise InputError(f"{file} has GO ids, which need their ontology. Put go-basic.obo beside it.")
    ontology = read_obo(obo) if obo else Ontology.flat(rows["term_id"][rows["term_id"] != ""])
    try:
        clean = clean_annotations(rows, ontology, genes, **study.terms.model_dump(include=READING))
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

    mapped = share_mapped(file, clean.mapping)
    if clean.mapping.empty:
        raise InputError(f"{file}: no annotation is left after NOT rows and the evidence codes in `terms`.")
    known = (ontology.positions(clean.pairs["term_id"]) >= 0).mean() if len(clean.pairs) else None
    unknown = (
        f"{obo}: it knows too few of the terms in {file.name}. Use the whole ontology of the same release."
    )
    return Result(
        {
            go.ANNOTATIONS: clean.pairs,
            go.GENE_MAPPING: clean.mapping,
            go.ONTOLOGY_TERMS: ontology.terms,
            go.ONTOLOGY_EDGES: ontology.edges,
            go.RETIRED_TERMS: ontology.retired,
            LEFT_OUT: clean.left_out,
        },
        {
            MOSTLY_MAPPED: mapped,
            WELL_MAPPED: mapped,
            TERMS_KNOWN: Measure(known, unknown),
            NOT_SHRUNK: _shrinkage(study, context, clean.pairs),
        },
    )


def _shrinkage(study: Study, context: Context, pairs: pd.DataFrame) -> Measure:
    """The worst of its sizes relative to its own last good build, and to the nearest other snapshot's."""
    import pandas as pd

    snapshot = context.snapshot
    if snapshot in study.terms.accept_shrinkage:
        return Measure(None)
    names = context.plan.snapshots
    nearest_first = [name for name in reversed(names) if name < snapshot] + [
        name for name in names if name > snapshot
    ]
    # Builds under other evidence codes are rightly of another size.
    builds = [
        build
        for name in [snapshot, *nearest_first]
        if (build := context.plan.current(context.step, name))
        and build.parts["settings"] == context.build.parts["settings"]
    ]
    worst = Measure(None)
    for build in builds[: 1 + any(build.snapshot == snapshot for build in builds)]:
        before = pd.read_parquet(context.plan.store.path(build, go.ANNOTATIONS.name), columns=["gene_id"])[
            "gene_id"
        ]
        size, genes = (
            len(pairs) / len(before),
            before.drop_duplicates().isin(pairs["gene_id"].unique()).mean(),
        )
        if worst.value is None or min(size, genes) < worst.value:
            other = "its last good version" if build.snapshot == snapshot else build.snapshot
            worst = Measure(
                min(size, genes),
                f"snapshot {snapshot} has shrunk to {size:.0%} of the annotations and {genes:.0%} of the genes of "
                f"{other}. It may be cut short, or for another species. "
                "If it is right, list it in terms.accept_shrinkage.",
            )
    return worst


def _choose_terms(settings: Terms, annotations: Step, context: Context) -> Result:
    from kcml_assets.go.term_sets import find_terms, term_sets
    from kcml_assets.plots.functions import term_sizes

    ontology = _ontology(context, annotations)
    sets = term_sets(
        context.read(annotations, go.ANNOTATIONS), ontology, **settings.model_dump(include=CHOOSING)
    )
    missing = [
        name for name, row in zip(settings.only, find_terms(ontology, settings.only), strict=True) if row < 0
    ]
    if sets.terms.empty:
        raise InputError(
            f"no term in terms.only is annotated in snapshot {context.snapshot}."
            if settings.only
            else f"no term in snapshot {context.snapshot} has {settings.min_genes} to {settings.max_genes} genes. "
            "Change terms.min_genes and terms.max_genes."
        )
    return Result(
        {go.TERMS: sets.terms, go.TERM_GENES: sets.genes, go.TERM_MEMBERS: sets.members},
        {
            ALL_FOUND: Measure(
                len(missing), f"terms.only names what the snapshot lacks: {', '.join(missing)}."
            )
        },
        {go.TERMS: term_sizes(sets.terms)},
    )


def _compare(annotations: Step, terms: Step, context: Context) -> Result:
    from kcml_assets.go.changes import snapshot_changes
    from kcml_assets.go.term_sets import TermSets

    ontology, after = _ontology(context, annotations), context.read(annotations, go.ANNOTATIONS)
    by_term, by_gene = [], []
    for earlier in context.earlier():
        sets = TermSets(*(context.read(terms, table, snapshot=earlier) for table in terms.tables))
        changes = snapshot_changes(
            sets, context.read(annotations, go.ANNOTATIONS, snapshot=earlier), after, ontology
        )
        by_term.append(changes.terms.assign(earlier=earlier))
        by_gene.append(changes.genes.assign(earlier=earlier))
    return Result({go.SNAPSHOT_CHANGES: by_term, go.ANNOTATION_CHANGES: by_gene})


def _ontology(context: Context, annotations: Step) -> Ontology:
    from kcml_assets.go.ontology import Ontology

    return Ontology(
        *(context.read(annotations, t) for t in (go.ONTOLOGY_TERMS, go.ONTOLOGY_EDGES, go.RETIRED_TERMS))
    )
