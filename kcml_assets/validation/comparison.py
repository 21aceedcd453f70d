"""Paired confidence intervals between two ways of ranking the same sealed genes.

Terms share genes, so resampling terms would overstate the certainty. The unit here is the gene: a jackknife
leaves out one group of sealed genes at a time, from every term and both rankings at once.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from scipy.stats import false_discovery_control

from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.gate import ranking_metrics

GROUPS = 20
CONFIDENCE = 0.95


def grade(problem: Problem, sealed_scores: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each term, and the `jackknife` of their means."""
    truth = problem.labels[:, problem.sealed]
    metrics = ranking_metrics(sealed_scores, truth)
    by_term = metrics.rename(columns={"auroc": "test_auroc", "ap": "test_ap"}).assign(
        term_id=problem.term_ids,
        prevalence=truth.mean(axis=1),
        q_value=false_discovery_control(metrics.p_value),
    )
    return by_term, jackknife(sealed_scores, truth)


def grade_ranking(
    problem: Problem, ranking: Callable[[Problem], np.ndarray]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return grade(problem, ranking(problem))


def jackknife(scores: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """Mean `auroc` and `lift` over terms, on all sealed genes (`left_out` 0) and then without each group."""
    groups = np.arange(labels.shape[1]) % min(GROUPS, labels.shape[1])
    terms = [_without_each_group(*term, groups) for term in zip(scores, labels, strict=True)]
    return pd.DataFrame(np.mean(terms, axis=0).T, columns=["auroc", "lift"]).reset_index(names="left_out")


def compare(model: pd.DataFrame, rival: pd.DataFrame) -> dict[str, float]:
    """The difference in mean AUROC and the ratio of mean lift between two results of `jackknife`."""
    gain = _interval(model["auroc"].to_numpy() - rival["auroc"].to_numpy())
    ratio = np.exp(_interval(np.log(model["lift"].to_numpy() / rival["lift"].to_numpy())))
    return {
        "auroc": model["auroc"].iloc[0],
        "rival_auroc": rival["auroc"].iloc[0],
        **dict(zip(("auroc_gain", "auroc_gain_low", "auroc_gain_high"), gain, strict=True)),
        "lift": model["lift"].iloc[0],
        "rival_lift": rival["lift"].iloc[0],
        **dict(zip(("lift_ratio", "lift_ratio_low", "lift_ratio_high"), ratio, strict=True)),
    }


def _interval(values: np.ndarray) -> np.ndarray:
    estimate, freedom = values[0], len(values) - 2
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(freedom * values[1:].var())
    return np.array([estimate, estimate - margin, estimate + margin])


def _without_each_group(scores: np.ndarray, members: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One term's AUROC and lift, as rows. Counts are by group, so that any group's can be taken away."""
    sizes = np.bincount(groups)
    # One sort serves all groups: arctan keeps the order within each, and the offset keeps them apart.
    squashed, offsets = np.arctan(scores, dtype=float), 4.0 * np.arange(len(sizes))[:, None]
    keys, found = squashed + offsets[groups, 0], np.sort(squashed[members])
    everyone, positives, probes = np.sort(keys), np.sort(keys[members]), found + offsets
    own = groups[members][np.argsort(squashed[members])]

    def kept(by_group: np.ndarray) -> np.ndarray:
        total = by_group.sum(axis=0, keepdims=True)
        return np.concatenate([total, total - by_group])

    ends, members_by_group = np.cumsum(sizes)[:, None], np.bincount(own, minlength=len(sizes))
    as_high = kept(ends - everyone.searchsorted(probes, "left"))
    higher = kept(ends - everyone.searchsorted(probes, "right"))
    hits = kept(np.cumsum(members_by_group)[:, None] - positives.searchsorted(probes, "left"))
    counted = own != np.arange(-1, len(sizes))[:, None]
    n, n_members = kept(sizes), kept(members_by_group)
    wins = (counted * (n[:, None] - (as_high + higher) / 2)).sum(axis=1) - n_members**2 / 2
    precision = (counted * hits / as_high.clip(min=1)).sum(axis=1)
    pairs = n_members * (n - n_members)
    metrics = np.array([wins / pairs.clip(min=1), precision * n / n_members.clip(min=1) ** 2])
    # A group that holds a whole class leaves nothing to measure.
    return np.where(pairs > 0, metrics, metrics[:, :1])
