"""KCML (Sailem et al. 2020): for each term, an ensemble of balanced RBF SVMs on forward-selected features."""

from kcml_assets.classifiers.kcml.estimator import KCMLClassifier
from kcml_assets.classifiers.kcml.settings import Settings
from kcml_assets.classifiers.kcml.terms import Prepared, fit_terms, prepare

__all__ = ["KCMLClassifier", "Prepared", "Settings", "fit_terms", "prepare"]
