"""From a table of perturbations to the matrix that classifiers learn from, as in the KCML paper."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.left_out import each_left_out, left_out_rows

NEIGHBOURS = 10


@dataclass(frozen=True)
class CleanProfiles:
    values: pd.DataFrame  # genes x features: sorted genes, finite, z-scored, float32
    left_out: pd.DataFrame  # kind, item, reason, n_rows


def clean_profiles(
    raw: pd.DataFrame, max_missing: float = 0.3, components: int | None = None
) -> CleanProfiles:
    """Drop what is mostly missing, impute the rest, average repeated genes, z-score, and perhaps take PCs.

    Features are judged before genes: a feature measured in one batch would otherwise cost the other batch's genes.
    """
    raw = _in_canonical_order(raw)
    sparse_features = raw.isna().mean() > max_missing
    values = raw.loc[:, ~sparse_features]
    values = values[(values.isna().mean(axis=1) <= max_missing).to_numpy()]
    lost_genes = raw.index.difference(values.index)
    varies = values.max() > values.min()
    values = values.loc[:, varies]
    if values.shape[1]:
        filled = pd.DataFrame(impute(values.to_numpy(np.float64)), values.index, values.columns, copy=False)
        values = filled.groupby(level=0).mean() if filled.index.has_duplicates else filled
        values = values.loc[:, values.max() > values.min()]
    if values.empty:
        raise InputError(
            f"no feature is left once the constant ones and those over {max_missing:.0%} missing go."
        )
    too_sparse = f"over {max_missing:.0%} missing"
    left_out = [
        *each_left_out("feature", raw.columns[sparse_features], too_sparse),
        *each_left_out("feature", varies.index.difference(values.columns), "constant"),
        *each_left_out("gene", lost_genes, too_sparse),
    ]
    values = z_score(values)
    if components:
        values = z_score(principal_components(values, components))
    return CleanProfiles(values.astype(np.float32), left_out_rows(left_out))


def impute(values: np.ndarray) -> np.ndarray:
    """Fill each gap with the distance-weighted mean of the 10 nearest features that the gene has.

    Distances and means are taken on z-scores, so that a feature's unit does not choose its neighbours.
    """
    present = ~np.isnan(values)
    gappy = np.flatnonzero(~present.all(axis=0))
    if not len(gappy):
        return values
    centre, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    z = np.where(present, (values - centre) / scale, 0.0)
    seen, squares = present.astype(np.float64), z**2
    shared = seen[:, gappy].T @ seen
    sums = squares[:, gappy].T @ seen + seen[:, gappy].T @ squares - 2 * z[:, gappy].T @ z
    distances = np.sqrt(np.divide(sums.clip(min=0), shared, out=np.full_like(sums, np.inf), where=shared > 0))

    filled = values.copy()
    for feature, distance in zip(gappy, distances, strict=True):
        rows, nearest = np.flatnonzero(~present[:, feature]), np.argsort(distance, kind="stable")
        # Nearly always the first few dozen features hold ten that each gene has.
        close = nearest[: 6 * NEIGHBOURS]
        if present[np.ix_(rows, close)].sum(axis=1).min() >= NEIGHBOURS:
            nearest = close
        usable = present[np.ix_(rows, nearest)]
        weights = (usable & (usable.cumsum(axis=1) <= NEIGHBOURS)) / distance[nearest].clip(min=1e-6)
        mean = (weights * z[np.ix_(rows, nearest)]).sum(axis=1) / weights.sum(axis=1).clip(min=1e-300)
        filled[rows, feature] = centre[feature] + scale[feature] * mean
    return filled


def z_score(values: pd.DataFrame) -> pd.DataFrame:
    matrix = values.to_numpy()
    return pd.DataFrame(
        (matrix - matrix.mean(axis=0)) / matrix.std(axis=0), values.index, values.columns, copy=False
    )


def principal_components(values: pd.DataFrame, components: int) -> pd.DataFrame:
    from sklearn.decomposition import PCA

    genes, features = values.shape
    pca = PCA(
        min(components, genes - 1, features), svd_solver="covariance_eigh" if genes > features else "full"
    )
    scores = pca.fit_transform(values.to_numpy())
    # Components past the matrix's rank are rounding error, which z-scoring would blow up.
    scores = scores[:, pca.explained_variance_ratio_ > 1e-10]
    return pd.DataFrame(scores, values.index, [f"PC{n + 1}" for n in range(scores.shape[1])])


def _in_canonical_order(raw: pd.DataFrame) -> pd.DataFrame:
    """Sums round differently in another order, so repeated genes are ordered by their values too."""
    if raw.index.has_duplicates:
        raw = raw.iloc[np.argsort(pd.util.hash_pandas_object(raw, index=False).to_numpy(), kind="stable")]
    return raw.sort_index(kind="stable")
