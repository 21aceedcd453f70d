"""Where a score becomes a call: the shortest list that should pass the gate, judged on training genes."""

import numpy as np

from kcml_assets.classifiers.gate import MIN_TEST_RECALL, MIN_TRAIN_RECALL, reachable_fpr


def set_thresholds(scores: np.ndarray, labels: np.ndarray, n_sealed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each term's threshold and recall, from the training genes' left-out scores (terms x genes).

    The threshold falls until recall is two standard errors inside the gate, but never so far that the
    false-positive rate is not. A term that the screen cannot see therefore fails on recall.
    """
    n_training = labels.shape[1]
    max_fpr = reachable_fpr(n_training, n_sealed)
    thresholds, recall = np.empty(len(scores)), np.empty(len(scores))
    for term, (score, members) in enumerate(zip(scores, labels, strict=True)):
        positives = np.sort(score[members])[::-1]
        error = 0.5 * np.sqrt((1 + n_training / max(n_sealed, 1)) / len(positives))
        wanted = max(MIN_TRAIN_RECALL + 0.05, MIN_TEST_RECALL + 2 * error)
        enough = np.nextafter(positives[min(int(wanted * len(positives)), len(positives) - 1)], -np.inf)
        thresholds[term] = max(enough, np.quantile(score[~members], 1 - max_fpr, method="higher"))
        recall[term] = np.mean(positives > thresholds[term])
    return thresholds, recall
