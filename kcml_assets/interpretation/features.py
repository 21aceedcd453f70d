"""What each classifier saw: its features' direction and size, their categories, and terms with like phenotypes."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from kcml_assets.validation.calls import Calls

# A model that uses every feature is described by this many of those that set its calls apart.
STRONGEST = 10
CLUSTERS = 10
OTHER = "other"
# CellProfiler's families of measurements, as they appear in its feature names.
CELLPROFILER = re.compile(
    r"(?:^|_)(AreaShape|Correlation|Granularity|Intensity|Location|Neighbors|RadialDistribution|Texture)_"
)
# The paper's measurement types, for the statistics of features named <name>__<statistic>.
MEASUREMENT_TYPES = {
    "summary": r"mean|median|q\d+|min|max",
    "spread": r"sd|std|mad|iqr|range|cv",
    "distribution shape": r"skew(ness)?|kurtosis|bimodality",
    "distribution distance": r"ks|ranksum",
}


def phenotypes(members: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """Terms x features: the members' mean less the other genes' mean, in the z-scored profiles' units.

    NaN marks a gene that a feature's screen lacks. A feature that either side lacks entirely gives 0.
    """
    measured = np.isfinite(profiles)
    values, weights = np.where(measured, profiles, np.float64(0)), members.astype(float)
    sums = weights @ values
    counts = weights.sum(axis=1, keepdims=True) if measured.all() else weights @ measured.astype(float)
    others = measured.sum(axis=0) - counts
    difference = sums / counts.clip(1) - (values.sum(axis=0) - sums) / others.clip(1)
    # BLAS sums in an order that depends on its threads; rounding keeps that out of the tables.
    return np.where((counts > 0) & (others > 0), difference, 0).round(4)


def classifier_features(
    calls: Calls,
    effects: np.ndarray,
    known_effects: np.ndarray,
    features: pd.Index,
    selected: pd.DataFrame | None,
) -> pd.DataFrame:
    """A row a term and feature. `selected` has `term_id` and `feature`, in the order of selection."""
    if selected is None:
        strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :STRONGEST]
        term, feature = np.repeat(np.arange(len(effects)), strongest.shape[1]), strongest.ravel()
    else:
        selected = selected[selected["term_id"].isin(calls.term_ids)]
        term, feature = (
            calls.term_ids.get_indexer(selected["term_id"]),
            features.get_indexer(selected["feature"]),
        )
    rows = pd.DataFrame(
        {
            "term_id": calls.term_ids[term],
            "feature": features[feature],
            "selected": selected is not None,
            "direction": np.where(effects[term, feature] < 0, "lower", "higher"),
            "effect": effects[term, feature],
            "known_effect": known_effects[term, feature],
        }
    )
    return rows.assign(position=rows.groupby("term_id").cumcount() + 1)


def describe_features(features: Sequence[str], categories: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Each feature's `category`, `statistic` and `measurement` type. `categories` maps names to patterns."""
    rows = []
    for feature in features:
        named = (
            name for name, patterns in categories.items() if any(fnmatchcase(feature, p) for p in patterns)
        )
        family = CELLPROFILER.search(feature)
        statistic = feature.rpartition("__")[2] if "__" in feature else "value"
        kinds = (kind for kind, pattern in MEASUREMENT_TYPES.items() if re.fullmatch(pattern, statistic))
        rows.append((feature, next(named, family[1] if family else OTHER), statistic, next(kinds, OTHER)))
    return pd.DataFrame(rows, columns=["feature", "category", "statistic", "measurement"], dtype="str")


def feature_counts(seen: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """How many of each term's features are higher and lower, by category, statistic and measurement type."""
    classes = described.melt("feature", var_name="counted_by", value_name="class")
    rows = seen.merge(classes, on="feature")
    rows = rows.assign(n_higher=rows["direction"] == "higher", n_lower=rows["direction"] == "lower")
    counts = rows.groupby(["term_id", "counted_by", "class"])[["n_higher", "n_lower"]].sum().reset_index()
    return counts.merge(classes.groupby(["counted_by", "class"]).size().reset_index(name="n_features"))


def cluster_terms(term_ids: pd.Index, effects: np.ndarray) -> pd.DataFrame:
    """Ward's clustering of the terms' phenotypes: each term's `cluster`, and its `position` in the dendrogram."""
    order, labels = np.arange(len(term_ids)), np.ones(len(term_ids), dtype=int)
    if len(term_ids) > 1:
        tree = hierarchy.linkage(effects, "ward")
        order = hierarchy.leaves_list(tree)
        labels = hierarchy.fcluster(tree, min(CLUSTERS, round(len(term_ids) ** 0.5)), "maxclust")
    clusters = pd.factorize(labels[order])[0] + 1
    return pd.DataFrame(
        {"term_id": term_ids[order], "cluster": clusters, "position": np.arange(len(order)) + 1}
    )
