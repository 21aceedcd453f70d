"""ROC and precision-recall curves, thinned to what a plot needs."""

import numpy as np
import pandas as pd

POINTS = 20


def term_curves(term_ids: list[str], scores: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    """For each row of terms x genes, the false-positive rate and precision at up to 20 levels of recall."""
    points = []
    for term, row, members in zip(term_ids, scores, labels, strict=True):
        positives, negatives = np.sort(row[members]), np.sort(row[~members])
        cuts = np.unique(positives[np.linspace(0, len(positives) - 1, POINTS).round().astype(int)])[::-1]
        hits, false = (
            len(positives) - positives.searchsorted(cuts),
            len(negatives) - negatives.searchsorted(cuts),
        )
        rates = zip(hits / len(positives), false / len(negatives), hits / (hits + false), strict=True)
        points += [(term, *rate) for rate in rates]
    return pd.DataFrame(points, columns=["term_id", "recall", "fpr", "precision"])
