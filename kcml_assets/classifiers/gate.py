"""Which terms can be learnt, and which classifiers are good enough to use. The same for every model."""

import numpy as np
import pandas as pd

from kcml_assets.classifiers.fits import Problem, TermFits
from kcml_assets.stats.fdr import FDR, q_values
from kcml_assets.stats.ranking import ranking_metrics

# The paper's gate.
MAX_FPR = 0.2
MIN_TEST_RECALL = 0.3
MIN_TRAIN_RECALL = 0.4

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


def judge(problem: Problem, fits: TermFits) -> pd.DataFrame:
    """Test each fitted term on the sealed genes. Pass all of a screen's terms: the FDR is across them."""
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
            "q_value": q_values(ranking.p_value),
        }
    )
    verdict["classifiable"] = (
        (verdict.test_fpr < MAX_FPR)
        & (verdict.test_recall > MIN_TEST_RECALL)
        & (verdict.train_recall > MIN_TRAIN_RECALL)
        & (verdict.q_value <= FDR)
    )
    return verdict


def reachable_fpr(n_training: int, n_sealed: int) -> float:
    """The false-positive rate to aim for on training genes: three standard errors inside the gate.

    All terms share the sealed genes, so with a thinner margin one unlucky split fails many terms at once.
    """
    error = np.sqrt(MAX_FPR * (1 - MAX_FPR) * (1 / n_training + 1 / max(n_sealed, 1)))
    return float(max(MAX_FPR - 3 * error, MAX_FPR / 2))
