"""Steps that read networks and pathways, and test each model's predictions against them."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Check, Result, Step
from kcml_assets.pipeline.table import Table
from kcml_assets.steps.follow_up.followed import followed, load_calls
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.mapping import require_screened, share_mapped
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.study import Study
from kcml_assets.study.follow_up import Network
from kcml_assets.tables import follow_up as tables
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.go import TERM_GENES, TERMS

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context

NETWORK_MAPPED = Check("genes_mapped", tables.NETWORK_EDGES, "80% of the network's genes map.", at_least=0.8)
PATHWAYS_MAPPED = Check("genes_mapped", tables.PATHWAY_GENES, "80% of the pathways' genes map.", at_least=0.8)


def enrichment_steps(study: Study, go: GoSteps, trained: list[Trained]) -> list[Step]:
    networks = [_network_step(name, network) for name, network in study.networks.items()]
    pathways = [_pathway_step(name, path) for name, path in study.pathways.items()]
    written: tuple[Table, ...] = (tables.NETWORK_ENRICHMENT, tables.NETWORK_PRECISION) if networks else ()
    written += (tables.PATHWAY_ENRICHMENT,) if pathways else ()
    tests = [
        Step(
            one.classifiers.prefix,
            "enrichment",
            # A unit of its own, so that a fault in a network file cannot hold back the screen's predictions.
            unit="follow_up",
            tables=written,
            run=partial(_test, go, one, networks, pathways),
            needs=(one.predictions, one.classifiers, go.terms, *networks, *pathways),
            labels=one.classifiers.labels,
            by_snapshot=True,
        )
        for one in followed(study, trained)
        if written
    ]
    return [*networks, *pathways, *tests]


def _network_step(name: str, network: Network) -> Step:
    return Step(
        ("networks", name),
        "edges",
        unit="networks",
        tables=(tables.NETWORK_EDGES, LEFT_OUT),
        run=partial(_read_network, network),
        labels={"network": name},
        files=tuple(filter(None, [network.file, network.info_file()])),
        settings=network.model_dump(exclude={"file", "info"}),
        maps_genes=True,
        checks=(NETWORK_MAPPED,),
    )


def _pathway_step(name: str, path: Path) -> Step:
    return Step(
        ("pathways", name),
        "genes",
        unit="pathways",
        tables=(tables.PATHWAY_GENES, LEFT_OUT),
        run=partial(_read_pathways, path),
        labels={"collection": name},
        files=(path,),
        maps_genes=True,
        checks=(PATHWAYS_MAPPED,),
    )


def _read_network(network: Network, context: Context) -> Result:
    import pandas as pd

    from kcml_assets.genes import unmapped
    from kcml_assets.left_out import left_out_rows
    from kcml_assets.plots.follow_up import degrees
    from kcml_assets.readers.networks import read_network

    read = read_network(
        network.file, network.info_file(), network.columns or (), network.score, network.min_score
    )
    a, b = (context.genes().resolve(read.pairs[column]) for column in read.pairs)
    in_order = a["gene"] <= b["gene"]
    edges = pd.DataFrame(
        {"gene_a": a["gene"].where(in_order, b["gene"]), "gene_b": b["gene"].where(in_order, a["gene"])}
    )
    mapped = edges.dropna()
    edges = mapped[mapped["gene_a"] != mapped["gene_b"]].drop_duplicates().sort_values(["gene_a", "gene_b"])
    ends = pd.concat([a, b])
    if edges.empty:
        raise InputError(
            f"{network.file}: no row links two known genes; it names {', '.join(ends['identifier'].unique()[:4])}."
        )
    surplus = (
        "interaction",
        "repeats",
        "a pair listed before, or a gene with itself",
        len(mapped) - len(edges),
    )
    return Result(
        {
            tables.NETWORK_EDGES: edges,
            LEFT_OUT: [read.left_out, unmapped(ends), left_out_rows([surplus])],
        },
        {NETWORK_MAPPED: share_mapped(network.file, ends)},
        {tables.NETWORK_EDGES: degrees(edges)},
    )


def _read_pathways(path: Path, context: Context) -> Result:
    from kcml_assets.genes import unmapped
    from kcml_assets.readers.gene_lists import read_gene_sets

    sets = read_gene_sets(path)
    rows = context.genes().resolve(sets["identifier"]).assign(pathway=sets["gene_set"])
    genes = rows[["pathway", "gene"]].dropna().drop_duplicates().sort_values(["pathway", "gene"])
    return Result(
        {tables.PATHWAY_GENES: genes, LEFT_OUT: unmapped(rows)}, {PATHWAYS_MAPPED: share_mapped(path, rows)}
    )


def _test(
    go: GoSteps, one: Trained, networks: list[Step], collections: list[Step], context: Context
) -> Result:
    import pandas as pd

    from kcml_assets.plots import follow_up as plots
    from kcml_assets.validation.network import first_neighbours, neighbour_enrichment, precision_and_recall
    from kcml_assets.validation.pathways import pathway_enrichment

    calls, term_genes = load_calls(context, go, one), context.read(go.terms, TERM_GENES)
    if calls.term_ids.empty:
        return Result({})
    enrichment, precision, pathways = [], [], []
    for step in networks:
        edges = context.read(step, tables.NETWORK_EDGES)
        require_screened(step.files[0], pd.concat([edges["gene_a"], edges["gene_b"]]), calls.genes)
        neighbours = first_neighbours(calls, edges, term_genes)
        enrichment.append(neighbour_enrichment(calls, neighbours).assign(**step.labels))
        precision.append(precision_and_recall(calls, neighbours).assign(**step.labels))
    for step in collections:
        members = context.read(step, tables.PATHWAY_GENES)
        require_screened(step.files[0], members["gene"], calls.genes)
        pathways.append(pathway_enrichment(calls, members).assign(**step.labels))

    written, figures = {}, {}
    if networks:
        written = {
            tables.NETWORK_ENRICHMENT: pd.concat(enrichment),
            tables.NETWORK_PRECISION: pd.concat(precision),
        }
        figures[tables.NETWORK_ENRICHMENT] = plots.neighbour_counts(written[tables.NETWORK_ENRICHMENT])
        figures[tables.NETWORK_PRECISION] = plots.precision_with_neighbours(written[tables.NETWORK_PRECISION])
    if any(map(len, pathways)):
        names = context.read(go.terms, TERMS).set_index("term_id")["term_name"]
        written[tables.PATHWAY_ENRICHMENT] = pd.concat(pathways)
        figures[tables.PATHWAY_ENRICHMENT] = plots.best_pathways(written[tables.PATHWAY_ENRICHMENT], names)
    return Result(written, plots=figures)
