"""A model's positive calls as matrices: what the seed, network, pathway and term analyses all start from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from kcml_assets.stats.incidence import incidence, positions


@dataclass(frozen=True)
class Calls:
    term_ids: pd.Index
    genes: pd.Index  # every screened gene, sorted
    scores: np.ndarray  # terms x genes, float32; -inf where the gene is not called
    called: np.ndarray  # terms x genes, bool
    known: np.ndarray  # terms x genes, bool: annotated, whether or not called

    @classmethod
    def of(cls, predictions: pd.DataFrame, term_genes: pd.DataFrame, screened: Iterable[str]) -> "Calls":
        """From rows of `term_id`, `gene` and `score`, and annotations as rows of `term_id` and `gene`."""
        term_ids = pd.Index(predictions["term_id"].unique(), dtype="str").sort_values()
        genes = pd.Index(screened, dtype="str").unique().sort_values()
        rows, columns = positions(term_ids, predictions["term_id"]), positions(genes, predictions["gene"])
        if (columns < 0).any():
            raise ValueError(f"{predictions['gene'].iloc[columns.argmin()]} is predicted but not screened")
        scores = np.full((len(term_ids), len(genes)), -np.inf, dtype=np.float32)
        scores[rows, columns] = predictions["score"].to_numpy()
        known = incidence(term_genes["term_id"], term_genes["gene"], term_ids, genes).toarray() > 0
        return cls(term_ids, genes, scores, scores > -np.inf, known)

    @property
    def new(self) -> np.ndarray:
        return self.called & ~self.known

    def ranked(self, term: int) -> np.ndarray:
        """The positions of the term's called genes, best first."""
        genes = np.flatnonzero(self.called[term])
        return genes[np.argsort(-self.scores[term, genes], kind="stable")]


def overlaps(genes_of_terms: np.ndarray, sets: sparse.csr_array) -> np.ndarray:
    """Terms x sets: how many genes each pair shares."""
    return (sparse.csr_array(genes_of_terms).astype(np.int32) @ sets.T).toarray()
