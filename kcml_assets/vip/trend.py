"""The smooth part of a position effect (gradients, a bowl, the plate's edge), fitted to the control wells."""

import numpy as np

FEWEST_POSITIONS = 7
# Terms of `_terms`: none but the mean, then the gradients, with the bowl, with the edge, and with both.
MODELS = ([0], [0, 1, 2], [0, 1, 2, 3], [0, 1, 2, 4], [0, 1, 2, 3, 4])
# A model must predict left-out positions this much better than the simpler one before it.
GAIN = 0.95


def position_trend(places: np.ndarray, controls: np.ndarray, means: np.ndarray) -> np.ndarray | None:
    """The trend at each of `places` (row, column), from the mean profiles at the places numbered `controls`.

    None if no model predicts left-out controls better than their mean does. A model is not tried where the
    controls do not surround the other wells: its error there would be larger than any control can show.
    """
    if len(controls) < FEWEST_POSITIONS:
        return None
    best, least_error = None, np.inf
    for model in MODELS:
        terms = _terms(places)[:, model]
        if np.linalg.matrix_rank(terms[controls]) < len(model):
            continue
        weights = terms @ np.linalg.pinv(terms[controls])
        leverage = weights[controls].diagonal()
        if leverage.max() > 0.9 or np.square(weights).sum(axis=1).mean() > 3 * leverage.mean():
            continue
        left_out = (means - weights[controls] @ means) / (1 - leverage[:, None])
        if (error := np.square(left_out).mean()) < GAIN * least_error:
            best, least_error = weights if len(model) > 1 else None, error
    return None if best is None else best @ means


def _terms(places: np.ndarray) -> np.ndarray:
    low, high = places.min(axis=0), places.max(axis=0)
    centred = (2 * places - low - high) / np.maximum(high - low, 1)
    on_edge = (np.abs(centred) == 1).any(axis=1)
    return np.c_[np.ones(len(places)), centred, np.square(centred).sum(axis=1), on_edge]
