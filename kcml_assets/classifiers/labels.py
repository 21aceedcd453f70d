"""A screen's profiles and a snapshot's term sets, lined up for a learner."""

import numpy as np
import pandas as pd


def label_matrix(term_genes: pd.DataFrame, term_ids: pd.Index, gene_ids: pd.Index) -> np.ndarray:
    """Terms x genes, from rows of `term_id` and `gene_id`. Rows for other terms and genes are ignored."""
    rows, columns = term_ids.get_indexer(term_genes["term_id"]), gene_ids.get_indexer(term_genes["gene_id"])
    inside = (rows >= 0) & (columns >= 0)
    labels = np.zeros((len(term_ids), len(gene_ids)), dtype=bool)
    labels[rows[inside], columns[inside]] = True
    return labels
