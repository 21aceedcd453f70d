"""The joint learner: all terms at once, on one screen or on several fused."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kcml_assets.classifiers.joint.estimator import JointClassifier
    from kcml_assets.classifiers.joint.terms import fit_fusion, fit_joint

__all__ = ["JointClassifier", "fit_fusion", "fit_joint"]


def __getattr__(name: str) -> Any:
    """Import torch and scikit-learn on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".estimator" if name == "JointClassifier" else ".terms", __name__), name)
