"""An ontology as frames, and propagation of annotations up its `is_a` and `part_of` edges."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from kcml_assets.stats.incidence import pairs_matrix, positions


@dataclass(frozen=True)
class Ontology:
    terms: pd.DataFrame  # term_id, term_name, aspect; live terms only, sorted
    edges: pd.DataFrame  # term_id, parent_id
    retired: pd.DataFrame  # term_id, replaced_by (null where nothing replaces it)

    @classmethod
    def flat(cls, term_ids: pd.Series) -> "Ontology":
        """Plain gene sets: each is a term, with no parent."""
        names = term_ids.drop_duplicates().sort_values(ignore_index=True)
        return cls(
            pd.DataFrame({"term_id": names, "term_name": names, "aspect": None}, dtype="str"),
            pd.DataFrame(columns=["term_id", "parent_id"], dtype="str"),
            pd.DataFrame(columns=["term_id", "replaced_by"], dtype="str"),
        )

    def current_ids(self, term_ids: pd.Series) -> pd.Series:
        """Merged and replaced terms become their successors; the rest stay as they are."""
        successors = self.retired.dropna().set_index("term_id")["replaced_by"]
        return term_ids.map(successors).astype("str").fillna(term_ids)

    def positions(self, term_ids: pd.Series) -> np.ndarray:
        """Each id's row in `terms`, by its successor if it has one; -1 if it is unknown or retired for good."""
        codes, distinct = pd.factorize(term_ids)
        return self._term_ids.get_indexer(self.current_ids(pd.Series(distinct)))[codes]

    def direct(self, annotations: pd.DataFrame, gene_ids: pd.Index) -> sparse.csr_array:
        """Terms x `gene_ids`: whether the gene is annotated to the term itself."""
        terms, genes = self.positions(annotations["term_id"]), positions(gene_ids, annotations["gene_id"])
        return pairs_matrix(terms, genes, (len(self.terms), len(gene_ids)))

    def propagate(self, annotations: pd.DataFrame, gene_ids: pd.Index) -> sparse.csr_array:
        """Terms x `gene_ids`: whether the gene is annotated to the term or to any descendant."""
        return self.descendants @ self.direct(annotations, gene_ids)

    @cached_property
    def _term_ids(self) -> pd.Index:
        return pd.Index(self.terms["term_id"])

    @cached_property
    def descendants(self) -> sparse.csr_array:
        """Terms x terms: whether the second is the first or lies below it."""
        size = len(self.terms)
        parents, children = self.positions(self.edges["parent_id"]), self.positions(self.edges["term_id"])
        reach = pairs_matrix(parents, children, (size, size)) + sparse.eye_array(
            size, dtype=bool, format="csr"
        )
        # Squaring doubles the depth reached, and ends even if the edges hold a cycle.
        while (wider := reach @ reach).nnz > reach.nnz:
            reach = wider
        return reach
