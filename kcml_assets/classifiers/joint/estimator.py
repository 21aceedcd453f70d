"""The joint learner as a scikit-learn classifier, for one gene set or many on a plain matrix."""

from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kcml_assets.classifiers.joint.evidence import as_points
from kcml_assets.classifiers.joint.model import JointModel, View
from kcml_assets.classifiers.joint.processor import one_thread
from kcml_assets.classifiers.joint.thresholds import set_thresholds
from kcml_assets.classifiers.space import fit_space
from kcml_assets.errors import InputError


class JointClassifier(ClassifierMixin, BaseEstimator):
    """`X` is genes x features, z-scored. `y` is a genes x terms matrix of 0 and 1, or two classes.

    After `fit`, `left_out_scores_` holds each training gene's `decision_function` with its own labels left
    out of the evidence. Rank training genes by that: `decision_function(X)` would let them hear themselves.
    """

    def __init__(self, device: str = "cpu", random_state: int | None = 0) -> None:
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        profiles, given = validate_data(self, X, y, dtype=np.float32, multi_output=True, ensure_min_samples=2)
        check_classification_targets(given)
        self.classes_, self.one_term_ = np.unique(given), given.ndim == 1
        members = (given == self.classes_[-1]).reshape(len(profiles), -1)
        if len(self.classes_) != 2 or not (members.any(axis=0) & ~members.all(axis=0)).all():
            raise InputError(
                "Only binary classification is supported. Each column of y needs members and other genes, "
                f"in the same two classes; y has {len(self.classes_)} class(es)."
            )
        self.space_ = fit_space(profiles)
        seed = check_random_state(self.random_state).randint(2**31)
        genes = torch.arange(len(profiles), device=self.device)
        with one_thread():
            view = View(as_points(*self.space_.place(profiles), self.device), genes)
            self.model_ = JointModel([view], torch.as_tensor(members, device=self.device), genes, seed)
            scores = self.model_.score(genes).cpu().numpy()
        self.thresholds_, _ = set_thresholds(scores.T, members.T, len(profiles))
        self.left_out_scores_ = self._decisions(scores)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Log odds above each term's threshold: positive for a predicted member."""
        check_is_fitted(self)
        points = as_points(
            *self.space_.place(validate_data(self, X, dtype=np.float32, reset=False)), self.device
        )
        with one_thread():
            scores = self.model_.voices[0].say(points, torch.full((len(points),), -1, device=self.device))
        return self._decisions(scores.cpu().numpy())

    def predict(self, X: ArrayLike) -> np.ndarray:
        members = self.decision_function(X) > 0
        return self.classes_[members.astype(int)]

    def _decisions(self, scores: np.ndarray) -> np.ndarray:
        return (scores - self.thresholds_)[:, 0] if self.one_term_ else scores - self.thresholds_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = True
        return tags
