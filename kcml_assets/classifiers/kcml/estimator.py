"""KCML as a scikit-learn classifier, for one gene set on a plain matrix."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from kcml_assets.classifiers.gate import reachable_fpr
from kcml_assets.classifiers.kcml.model import fit_model
from kcml_assets.classifiers.kcml.ranking import rank_genes
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.errors import InputError


class KCMLClassifier(ClassifierMixin, BaseEstimator):
    """KS ranking, forward selection, sigma search and the mean of balanced RBF SVMs.

    `X` is genes x features and should be z-scored, since sigma is in its units. The greater of the two
    labels in `y` marks the members. After `fit`, `selected_features_` holds the columns in the order in
    which they were kept, `sigma_` the kernel's width, and `model_` all the rest.
    """

    def __init__(self, settings: Settings | None = None, random_state: int | None = 0) -> None:
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        profiles, labels = validate_data(self, X, y, dtype=np.float32, order="C")
        check_classification_targets(labels)
        self.classes_, counts = np.unique(labels, return_counts=True)
        if len(counts) != 2 or counts.min() < 2:
            raise InputError(
                "Only binary classification is supported. y needs two classes of two or more genes each, "
                f"but has {len(counts)} class(es), the smallest of {counts.min()}."
            )
        self.model_ = fit_model(
            profiles,
            rank_genes(profiles),
            labels == self.classes_[1],
            reachable_fpr(len(labels), len(labels)),
            self.settings or Settings(),
            np.random.default_rng(self.random_state),
        )
        self.selected_features_, self.sigma_ = self.model_.svm.features, self.model_.svm.sigma
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The mean SVM's score less the threshold: positive for a predicted member."""
        check_is_fitted(self)
        profiles = validate_data(self, X, dtype=np.float32, order="C", reset=False)
        return self.model_.svm.score(profiles) - self.model_.threshold

    def predict(self, X: ArrayLike) -> np.ndarray:
        members = self.decision_function(X) > 0
        return self.classes_[members.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
