"""Paired confidence intervals between two ways of ranking the same sealed genes.

Terms share genes, so resampling terms would overstate the certainty. The unit here is the gene: a jackknife
leaves out one group of sealed genes at a time, from every term and both rankings at once.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from kcml_assets.classifiers.fits import Problem
from kcml_assets.stats.fdr import q_values
from kcml_assets.stats.ranking import Grades, grade_subsets, with_p_values

GROUPS = 20
CONFIDENCE = 0.95


def grade(problem: Problem, sealed_scores: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each term, and the `jackknife` of their means."""
    truth = problem.labels[:, problem.sealed]
    grades = _without_each_group(sealed_scores, truth)
    metrics = with_p_values(sealed_scores, grades)
    by_term = metrics.rename(columns={"auroc": "test_auroc", "ap": "test_ap"}).assign(
        term_id=problem.term_ids,
        prevalence=truth.mean(axis=1),
        q_value=q_values(metrics.p_value),
    )
    return by_term, _means(grades)


def grade_ranking(
    problem: Problem, ranking: Callable[[Problem], np.ndarray]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    return grade(problem, ranking(problem))


def jackknife(scores: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """Mean `auroc` and `lift` over terms, on all sealed genes (`left_out` 0) and then without each group."""
    return _means(_without_each_group(scores, labels))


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


def _without_each_group(scores: np.ndarray, labels: np.ndarray) -> Grades:
    """Graded on all genes, and then without each group."""
    count = min(GROUPS, labels.shape[1])
    kept = np.arange(count)[:, None] != np.arange(-1, count)
    return grade_subsets(scores, labels, np.arange(labels.shape[1]) % count, kept)


def _means(grades: Grades) -> pd.DataFrame:
    lift = grades.ap * (grades.n_members + grades.n_others) / grades.n_members.clip(min=1)
    # A group that holds a whole class leaves nothing to measure.
    means = {
        name: np.where(np.isnan(values), values[:, :1], values).mean(axis=0)
        for name, values in {"auroc": grades.auroc, "lift": lift}.items()
    }
    return pd.DataFrame(means).reset_index(names="left_out")
