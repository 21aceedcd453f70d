"""Do a gene set's first two principal components part the molecular subtypes better than random genes do?"""

from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
from scipy.stats import kruskal

from kcml_assets.compute import Compute
from kcml_assets.stats.components import principal_axes
from kcml_assets.validation.cohort.multiplicity import draws_for, q_values
from kcml_assets.validation.cohort.signatures import GeneSets, signature_score, z_scores

ALL_GENES = "all genes"
MIN_GENES = 2
# Besag and Clifford (1991): once this many random sets do as well, more draws cannot make a finding of it.
ENOUGH_AS_GOOD = 20


@dataclass(frozen=True)
class SubtypeResults:
    tests: pd.DataFrame  # a row a gene set
    components: pd.DataFrame  # a row a gene set and patient


def two_components(values: np.ndarray) -> np.ndarray:
    """Patients x 2, from centred genes x patients. Each component's longer tail points up."""
    _, axes = principal_axes(values.T, 2)
    points = np.zeros((values.shape[1], 2))
    points[:, : axes.shape[1]] = values.T @ axes.astype(values.dtype)
    return points * np.where((points**3).sum(axis=0) < 0, -1, 1)


def silhouette(points: np.ndarray, groups: np.ndarray) -> float:
    """The mean silhouette, for groups numbered from 0. scikit-learn's spends longer on checks than this on sums."""
    sizes, own = np.bincount(groups), (np.arange(len(groups)), groups)
    sums = _distance_sums(np.ascontiguousarray(points), groups, len(sizes))
    within, means = sums[own] / (sizes[groups] - 1).clip(1), sums / sizes
    means[own] = np.inf
    nearest = means.min(axis=1)
    widths = (nearest - within) / np.maximum(nearest, within).clip(1e-300)
    return float(np.where(sizes[groups] > 1, widths, 0).mean())


@numba.njit(nogil=True, cache=True)
def _distance_sums(points: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Patients x groups, without the matrix of all distances."""
    sums = np.zeros((len(points), n_groups))
    for one in range(len(points)):
        for other in range(one):
            across, up = points[one, 0] - points[other, 0], points[one, 1] - points[other, 1]
            distance = np.sqrt(across * across + up * up)
            sums[one, groups[other]] += distance
            sums[other, groups[one]] += distance
    return sums


def subtype_tests(
    expression: pd.DataFrame, subtypes: pd.Series, sets: GeneSets, draws: int, seed: int, compute: Compute
) -> SubtypeResults:
    """Test each set among the patients that have a subtype. The row `all genes` is the paper's yardstick."""
    labelled = subtypes.notna().to_numpy()
    groups, names = pd.factorize(subtypes[labelled], sort=True)
    results = {}
    if len(names) > 1 and expression.shape[1] >= MIN_GENES:
        values = z_scores(expression.to_numpy()[labelled]).T.astype(np.float32, order="C")
        usable = {name: genes for name, genes in sets.items() if len(genes) >= MIN_GENES}
        tasks = [expression.columns.get_indexer(pd.Index(genes)) for genes in usable.values()]
        shared = (values, groups, draws_for(len(sets), draws), seed)
        found = compute.map(_against_random_sets, shared, [*tasks, np.arange(len(values))], "Subtypes")
        results = dict(zip([*usable, ALL_GENES], found, strict=True))

    rows, components = [], [pd.DataFrame(columns=["gene_set", "patient", "pc1", "pc2"])]
    for name in [*sets, ALL_GENES]:
        row: dict[str, object] = {"gene_set": name, "n_patients": len(groups)}
        if name in results:
            points, figures = results[name]
            row |= figures
            patients = {"gene_set": name, "patient": expression.index[labelled]}
            components.append(pd.DataFrame(patients | {"pc1": points[:, 0], "pc2": points[:, 1]}))
        else:
            row["reason"] = "fewer than 2 subtypes" if len(names) < 2 else "fewer than 2 measured genes"
        if sets.get(name) and len(names) > 1:
            score = signature_score(expression, sets[name])[labelled]
            scores = [score[groups == group] for group in range(len(names))]
            row |= {
                "highest_in": names[np.argmax([s.mean() for s in scores])],
                "score_p": kruskal(*scores).pvalue,
            }
        rows.append(row)
    figures_named = [
        "silhouette",
        "random_silhouette",
        "n_random",
        "p_value",
        "highest_in",
        "score_p",
        "reason",
    ]
    tests = pd.DataFrame(rows, columns=["gene_set", "n_patients", *figures_named])
    tested = tests[tests["gene_set"] != ALL_GENES]
    tests = tests.assign(q_value=q_values(tested["p_value"]), score_q=q_values(tested["score_p"]))
    return SubtypeResults(tests, pd.concat(components[1:] or components, ignore_index=True))


def _against_random_sets(
    shared: tuple[np.ndarray, np.ndarray, int, int], genes: np.ndarray
) -> tuple[np.ndarray, dict]:
    values, groups, draws, seed = shared
    points = two_components(values[genes])
    observed = silhouette(points, groups)
    if len(genes) == len(values):
        return points, {"silhouette": observed}
    random = np.random.default_rng([seed, *genes])
    null: list[float] = []
    as_good = 0
    while len(null) < draws and as_good < ENOUGH_AS_GOOD:
        drawn = np.sort(random.choice(len(values), len(genes), replace=False))
        null.append(silhouette(two_components(values[drawn]), groups))
        as_good += null[-1] >= observed
    p = as_good / len(null) if as_good == ENOUGH_AS_GOOD else (1 + as_good) / (1 + draws)
    return points, {
        "silhouette": observed,
        "random_silhouette": np.mean(null),
        "n_random": len(null),
        "p_value": p,
    }
