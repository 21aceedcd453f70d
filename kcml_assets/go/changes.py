"""What changed for an earlier snapshot's terms by a later snapshot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.go.ontology import Ontology
from kcml_assets.go.term_sets import TermSets
from kcml_assets.stats.incidence import pairs_matrix, positions


@dataclass(frozen=True)
class Changes:
    terms: pd.DataFrame  # term_id, term_name, status, replaced_by, n_gained, n_lost, n_restructured
    genes: pd.DataFrame  # term_id, gene, gene_id, change


def snapshot_changes(
    sets: TermSets, before: pd.DataFrame, after: pd.DataFrame, ontology: Ontology
) -> Changes:
    """Compare direct annotations `before` and `after`, for the earlier `sets`, through the later `ontology`.

    One ontology serves both, so that moving a branch is not taken for new curation. A term keeps the
    members that it was trained with, whatever their size now.
    """
    genes = (
        pd.concat([after, before, sets.genes])[["gene", "gene_id"]]
        .drop_duplicates("gene_id")
        .sort_values("gene")
    )
    gene_ids, term_ids = pd.Index(genes["gene_id"]), pd.Index(sets.terms["term_id"])
    member_of, member = (
        term_ids.get_indexer(sets.members["term_id"]),
        ontology.positions(sets.members["member_id"]),
    )
    members = pairs_matrix(member_of, member, (len(term_ids), len(ontology.terms)))
    below = members @ ontology.descendants
    then, now = (below @ ontology.direct(annotations, gene_ids) for annotations in (before, after))
    trained = pairs_matrix(
        positions(term_ids, sets.genes["term_id"]), positions(gene_ids, sets.genes["gene_id"]), then.shape
    )

    current = ontology.current_ids(sets.terms["term_id"])
    moved = (current != sets.terms["term_id"]).to_numpy()
    terms = sets.terms[["term_id", "term_name"]].assign(
        status=np.select([np.diff(members.indptr) == 0, moved], ["retired", "merged"], "kept"),
        replaced_by=current.where(moved),
    )
    frames = []
    for change, pairs in {
        "gained": now > then + trained,
        "lost": then > now,
        "restructured": then > trained,
    }.items():
        pairs.sort_indices()
        rows, columns = pairs.nonzero()
        terms[f"n_{change}"] = np.bincount(rows, minlength=len(terms))
        frames.append(genes.take(columns).assign(term_id=term_ids.take(rows), change=change))
    return Changes(terms, pd.concat(frames, ignore_index=True))
