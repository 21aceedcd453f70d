"""All alleles at once: their clustered correlation matrix and their UMAP (the paper's figure 1E to G)."""

import numpy as np
import pandas as pd

from kcml_assets.vip.similarity import Metric, unit_rows
from kcml_assets.vip.umap import umap

# A larger matrix cannot be read, and grows with the square of the alleles.
MOST_IN_MATRIX = 500


def map_alleles(
    alleles: list[str], profiles: np.ndarray, metric: Metric, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each allele's UMAP coordinates and place in the matrix, and the matrix, of the strongest profiles."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    units = unit_rows(profiles, metric)
    strongest = np.argsort(-np.einsum("ij,ij->i", profiles, profiles), kind="stable")[:MOST_IN_MATRIX]
    matrix = (units[strongest] @ units[strongest].T).clip(-1, 1)
    order = leaves_list(linkage(1 - matrix[np.triu_indices(len(matrix), 1)], "average"))
    names = np.array(alleles)[strongest[order]]
    places = pd.DataFrame(umap(units, seed), columns=["umap_x", "umap_y"]).assign(allele=alleles)
    places["matrix_order"] = pd.Series(np.arange(len(order)), strongest[order], "Int64")
    correlations = pd.DataFrame(
        {
            "allele": names.repeat(len(names)),
            "other_allele": np.tile(names, len(names)),
            "r": matrix[np.ix_(order, order)].ravel(),
        }
    )
    return places, correlations
