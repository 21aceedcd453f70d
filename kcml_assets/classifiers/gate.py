"""Which terms can be learnt, and which classifiers are good enough to use. The same for every model."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from kcml_assets.classifiers.fits import Problem, TermFits

# The paper's gate.
MAX_FPR = 0.2
MIN_TEST_RECALL = 0.3
MIN_TRAIN_RECALL = 0.4

MAX_FDR = 0.05

MIN_SCREENED = 20
# Of each class: members and other genes.
MIN_TRAINING = 10
MIN_SEALED = 3


def skip_reasons(labels: np.ndarray, sealed: np.ndarray) -> list[str | None]:
    """For each row of `labels` (terms x genes), why it cannot be trained and tested, or None if it can."""
    members, sealed_members = labels.sum(axis=1), labels[:, sealed].sum(axis=1)
    train_members = members - sealed_members
    needs = [
        (members, MIN_SCREENED, "screened genes"),
        (train_members, MIN_TRAINING, "training genes in the term"),
        (sealed_members, MIN_SEALED, "sealed genes in the term"),
        ((~sealed).sum() - train_members, MIN_TRAINING, "training genes outside the term"),
        (sealed.sum() - sealed_members, MIN_SEALED, "sealed genes outside the term"),
    ]
    return [
        next((f"fewer than {least} {what}" for count, least, what in needs if count[row] < least), None)
        for row in range(len(labels))
    ]


def ranking_metrics(scores: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """Each row's `auroc`, average precision `ap` and one-sided Mann-Whitney `p_value`.

    Both arrays are terms x genes. Ties count as in scikit-learn and SciPy's asymptotic test.
    A row that lacks a class, or has a NaN score, is NaN.
    """
    rows = [_rank_one(*row) for row in zip(scores, np.asarray(labels, dtype=bool), strict=True)]
    return pd.DataFrame(rows, columns=["auroc", "ap", "p_value"], dtype=float)


def _rank_one(scores: np.ndarray, members: np.ndarray) -> tuple[float, float, float]:
    everyone, positives = np.sort(scores), np.sort(scores[members])
    n, n_pos = len(everyone), len(positives)
    pairs = n_pos * (n - n_pos)
    if pairs == 0 or np.isnan(everyone[-1]):
        return np.nan, np.nan, np.nan
    below, up_to = everyone.searchsorted(positives, "left"), everyone.searchsorted(positives, "right")
    wins = (below + up_to).sum() / 2 - n_pos**2 / 2
    precision = (n_pos - positives.searchsorted(positives, "left")) / (n - below)
    ties = np.diff(np.flatnonzero(np.r_[True, everyone[1:] != everyone[:-1], True])).astype(float)
    variance = pairs / 12 * (n + 1 - (ties * (ties * ties - 1)).sum() / (n * (n - 1)))
    p_value = ndtr((pairs / 2 + 0.5 - wins) / np.sqrt(variance)) if len(ties) > 1 else 1.0
    return wins / pairs, precision.mean(), p_value


def judge(problem: Problem, fits: TermFits) -> pd.DataFrame:
    """Test each fitted term on the sealed genes. Pass all of a screen's terms: the FDR is across them."""
    from scipy.stats import false_discovery_control

    row_of = {term: row for row, term in enumerate(problem.term_ids)}
    labels = problem.labels[[row_of[term] for term in fits.term_ids]]
    truth = labels[:, problem.sealed]
    calls = fits.sealed_scores > fits.thresholds[:, None]
    ranking = ranking_metrics(fits.sealed_scores, truth)
    n_test = pd.Series(truth.sum(axis=1))
    verdict = pd.DataFrame(
        {
            "term_id": pd.Series(fits.term_ids, dtype=str),
            "n_train": labels.sum(axis=1) - n_test,
            "n_test": n_test,
            "prevalence": n_test / truth.shape[1],
            "test_auroc": ranking.auroc,
            "test_ap": ranking.ap,
            "train_recall": fits.train_recall,
            "test_recall": (calls & truth).sum(axis=1) / n_test,
            "test_fpr": (calls & ~truth).sum(axis=1) / (truth.shape[1] - n_test),
            "p_value": ranking.p_value,
            "q_value": np.nan,
        }
    )
    tested = verdict.p_value.notna()
    if tested.any():
        verdict.loc[tested, "q_value"] = false_discovery_control(verdict.p_value[tested])
    verdict["classifiable"] = (
        (verdict.test_fpr < MAX_FPR)
        & (verdict.test_recall > MIN_TEST_RECALL)
        & (verdict.train_recall > MIN_TRAIN_RECALL)
        & (verdict.q_value <= MAX_FDR)
    )
    return verdict


def reachable_fpr(n_training: int, n_sealed: int) -> float:
    """The false-positive rate to aim for on training genes: three standard errors inside the gate.

    All terms share the sealed genes, so with a thinner margin one unlucky split fails many terms at once.
    """
    error = np.sqrt(MAX_FPR * (1 - MAX_FPR) * (1 / n_training + 1 / max(n_sealed, 1)))
    return float(max(MAX_FPR - 3 * error, MAX_FPR / 2))
