"""KCML (Sailem et al. 2020): for each term, an ensemble of balanced RBF SVMs on forward-selected features."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kcml_assets.classifiers.kcml.settings import Settings

if TYPE_CHECKING:
    from kcml_assets.classifiers.kcml.estimator import KCMLClassifier
    from kcml_assets.classifiers.kcml.terms import Prepared, fit_terms, prepare

__all__ = ["KCMLClassifier", "Prepared", "Settings", "fit_terms", "prepare"]


def __getattr__(name: str) -> Any:
    """Import numba and scikit-learn on first use, so that reading the settings costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".estimator" if name == "KCMLClassifier" else ".terms", __name__), name)
