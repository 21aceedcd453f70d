"""Pairs, such as a term and its gene, as sparse matrices."""

import numpy as np
import pandas as pd
from scipy import sparse


def positions(index: pd.Index, names: pd.Series) -> np.ndarray:
    """`index.get_indexer(names)`, several times as fast where names repeat, as only distinct ones leave Arrow."""
    codes, distinct = pd.factorize(names, use_na_sentinel=False)
    return index.get_indexer(distinct)[codes]


def pairs_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """True at each pair of positions. A pair with a position of -1, which `positions` gives, is ignored."""
    inside = (rows >= 0) & (columns >= 0)
    return sparse.csr_array((np.ones(inside.sum(), dtype=bool), (rows[inside], columns[inside])), shape=shape)


def incidence(sets: pd.Series, members: pd.Series, rows: pd.Index, columns: pd.Index) -> sparse.csr_array:
    """Ones where a set holds a member. Repeated pairs count once; pairs outside the matrix are ignored."""
    shape = (len(rows), len(columns))
    return pairs_matrix(positions(rows, sets), positions(columns, members), shape).astype(np.int32)


def label_matrix(term_genes: pd.DataFrame, term_ids: pd.Index, gene_ids: pd.Index) -> np.ndarray:
    """Terms x genes, dense and boolean, from rows of `term_id` and `gene_id`."""
    return incidence(term_genes["term_id"], term_genes["gene_id"], term_ids, gene_ids).astype(bool).toarray()
