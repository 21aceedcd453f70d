"""The joint learner: all terms at once, on one screen or on several fused."""

from kcml_assets.classifiers.joint.estimator import JointClassifier
from kcml_assets.classifiers.joint.terms import fit_fusion, fit_joint

__all__ = ["JointClassifier", "fit_fusion", "fit_joint"]
