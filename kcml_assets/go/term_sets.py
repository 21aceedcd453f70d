"""The terms to learn: propagated, filtered by size, and merged where they are nearly the same set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from kcml_assets.go.ontology import Ontology
from kcml_assets.stats.incidence import pairs_matrix


@dataclass(frozen=True)
class TermSets:
    terms: pd.DataFrame  # term_id, term_name, aspect, n_genes, includes
    genes: pd.DataFrame  # term_id, gene, gene_id
    members: pd.DataFrame  # term_id, member_id, member_name, n_genes, jaccard; a term is its own member too


def term_sets(
    annotations: pd.DataFrame,
    ontology: Ontology,
    min_genes: int = 100,
    max_genes: int = 500,
    merge_jaccard: float = 0.7,
    aspects: Sequence[str] = (),
    only: Sequence[str] = (),
) -> TermSets:
    """Terms named in `only` are taken whatever their size, and never merged."""
    genes = annotations[["gene", "gene_id"]].drop_duplicates().sort_values("gene", ignore_index=True)
    propagated = ontology.propagate(annotations, pd.Index(genes["gene_id"]))
    sizes = np.diff(propagated.indptr)
    if only:
        chosen = np.isin(np.arange(len(sizes)), find_terms(ontology, only)) & (sizes > 0)
    else:
        chosen = (sizes >= min_genes) & (sizes <= max_genes)
        if aspects:
            chosen &= ontology.terms["aspect"].isin(aspects).to_numpy()
    candidates = ontology.terms[chosen].assign(n_genes=sizes[chosen]).reset_index(drop=True)
    sets = propagated[np.flatnonzero(chosen)]

    leader, jaccard = merge_by_jaccard(sets, 1.0 if only else merge_jaccard)
    leaders, group = np.unique(leader, return_inverse=True)
    merged = pairs_matrix(group, np.arange(len(group)), (len(leaders), len(group))) @ sets
    merged.sort_indices()
    terms = candidates.iloc[leaders].assign(n_genes=np.diff(merged.indptr)).reset_index(drop=True)
    followers = candidates["term_name"].groupby(group).agg(list)
    terms["includes"] = [
        "; ".join(name for name in names if name != own) or None
        for names, own in zip(followers, terms["term_name"], strict=True)
    ]
    rows, columns = merged.nonzero()
    members = candidates.rename(columns={"term_id": "member_id", "term_name": "member_name"})
    return TermSets(
        terms,
        genes.take(columns).reset_index(drop=True).assign(term_id=terms["term_id"].array.take(rows)),
        members.drop(columns="aspect").assign(
            term_id=candidates["term_id"].array.take(leader), jaccard=jaccard
        ),
    )


def find_terms(ontology: Ontology, wanted: Sequence[str]) -> np.ndarray:
    """Rows of `ontology.terms` for ids or names; -1 for one that it lacks."""
    by_name = {name.casefold(): row for row, name in enumerate(ontology.terms["term_name"].tolist())}
    by_id = ontology.positions(pd.Series(wanted, dtype="str"))
    return np.where(by_id >= 0, by_id, [by_name.get(name.casefold(), -1) for name in wanted])


def merge_by_jaccard(sets: sparse.csr_array, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """For each set, the set that it merges into and its Jaccard index with that one.

    From the largest down, a set takes in the free sets that overlap it by more than `threshold`.
    Each member so resembles the term that names it, which chains of overlaps would not ensure.
    """
    counts = sets.astype(np.int32)
    shared = (counts @ counts.T).tocsr()
    sizes = np.diff(sets.indptr)
    leader, jaccard = np.full(len(sizes), -1), np.ones(len(sizes))
    for row in np.argsort(-sizes, kind="stable"):
        if leader[row] >= 0:
            continue
        leader[row] = row
        span = slice(shared.indptr[row], shared.indptr[row + 1])
        others, common = shared.indices[span], shared.data[span]
        overlap = common / (sizes[row] + sizes[others] - common)
        taken = (overlap > threshold) & (leader[others] < 0)
        leader[others[taken]], jaccard[others[taken]] = row, overlap[taken]
    return leader, jaccard
