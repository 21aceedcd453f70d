"""Where a score becomes a call, judged on the training genes' left-out scores."""

import numpy as np

from kcml_assets.classifiers.gate import MIN_TEST_RECALL, MIN_TRAIN_RECALL, reachable_fpr


def set_thresholds(scores: np.ndarray, labels: np.ndarray, n_sealed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each term's threshold and its recall. Both arrays are terms x training genes.

    It is the cut with the best F-score among those whose recall is two standard errors inside the gate, but
    never lower than the false-positive rate allows. A term that the screen cannot see therefore fails on recall.
    """
    n_training = labels.shape[1]
    max_fpr = reachable_fpr(n_training, n_sealed)
    thresholds, recall = np.empty(len(scores)), np.empty(len(scores))
    for term, (score, members) in enumerate(zip(scores, labels, strict=True)):
        positives, negatives = np.sort(score[members])[::-1], np.sort(score[~members])
        hits = np.arange(1, len(positives) + 1)
        f_scores = hits / (len(positives) + hits + len(negatives) - negatives.searchsorted(positives))
        error = 0.5 * np.sqrt((1 + n_training / max(n_sealed, 1)) / len(positives))
        wanted = min(1, max(MIN_TRAIN_RECALL + 0.05, MIN_TEST_RECALL + 2 * error))
        last_called = positives[np.argmax(f_scores * (hits >= wanted * len(positives)))]
        lowest = negatives[-1 - int(max_fpr * len(negatives))]
        thresholds[term] = max(np.nextafter(last_called, -np.inf), lowest)
        recall[term] = np.mean(positives > thresholds[term])
    return thresholds, recall
