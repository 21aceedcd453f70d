"""The real screens and snapshots as learning problems, prepared as `kcml run` prepares them."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from benchmarks.harness import DATA
from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.gate import skip_reasons
from kcml_assets.classifiers.sealed import seal
from kcml_assets.genes import GeneTable
from kcml_assets.go.annotations import clean_annotations
from kcml_assets.go.ontology import Ontology
from kcml_assets.go.term_sets import TermSets, term_sets
from kcml_assets.profiles.clean import clean_profiles
from kcml_assets.readers.annotations import read_annotations
from kcml_assets.readers.obo import read_obo
from kcml_assets.readers.profiles import read_profiles
from kcml_assets.stats.incidence import label_matrix


@dataclass(frozen=True)
class RealProblem:
    problem: Problem
    genes: list[str]
    gene_ids: list[str]
    features: list[str]
    term_names: list[str]


@cache
def hgnc() -> GeneTable:
    return GeneTable(DATA / "genes" / "hgnc_complete_set.txt.gz")


@cache
def real_snapshot(snapshot: str) -> tuple[Ontology, pd.DataFrame]:
    """The ontology, and the direct annotations."""
    files = sorted((DATA / "snapshots" / snapshot).iterdir(), key=lambda path: ".obo" in path.name)
    ontology = read_obo(files[1])
    return ontology, clean_annotations(read_annotations(files[0]), ontology, hgnc()).pairs


@cache
def real_terms(snapshot: str) -> TermSets:
    ontology, annotations = real_snapshot(snapshot)
    return term_sets(annotations, ontology)


@cache
def real_profiles(screen: str) -> pd.DataFrame:
    raw = read_profiles(next((DATA / "screens").glob(f"{screen}.*"))).values
    genes = hgnc().resolve(raw.index)["gene"]
    return clean_profiles(raw.set_axis(pd.Index(genes))[genes.notna().to_numpy()]).values


def real_problem(screen: str, snapshot: str = "2019-01-14", seed: int = 0) -> RealProblem:
    """Every term that has enough screened genes to train."""
    profiles, sets = real_profiles(screen), real_terms(snapshot)
    gene_ids = pd.Index(hgnc().resolve(profiles.index)["gene_id"])
    labels, sealed = label_matrix(sets.genes, pd.Index(sets.terms["term_id"]), gene_ids), seal(gene_ids, seed)
    trained = [reason is None for reason in skip_reasons(labels, sealed)]
    terms = sets.terms[trained]
    return RealProblem(
        Problem(
            profiles.to_numpy().copy(order="C"), labels[trained], sealed, terms["term_id"].tolist(), seed
        ),
        profiles.index.tolist(),
        gene_ids.tolist(),
        profiles.columns.tolist(),
        terms["term_name"].tolist(),
    )
