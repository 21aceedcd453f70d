import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from kcml_assets.classifiers.kcml import KCMLClassifier, Settings
from kcml_assets.errors import InputError


@pytest.fixture
def screen():
    profiles, members = np.random.default_rng(0).normal(size=(600, 6)), np.arange(600) < 90
    profiles[members, 4] += 2
    return pd.DataFrame(profiles, columns=list("abcdef")), np.where(members, "yes", "no")


def test_it_learns_the_planted_feature(screen):
    profiles, labels = screen
    classifier = KCMLClassifier(Settings(max_features=1)).fit(profiles, labels)
    assert classifier.feature_names_in_[classifier.selected_features_].tolist() == ["e"]
    called = classifier.predict(profiles) == "yes"
    np.testing.assert_array_equal(called, classifier.decision_function(profiles) > 0)
    assert called[:90].mean() > 0.6 > 0.2 > called[90:].mean()


def test_cross_validation_finds_the_signal_and_nothing_in_shuffled_labels(screen):
    profiles, labels = screen
    shuffled = np.random.default_rng(1).permutation(labels)
    assert cross_val_score(KCMLClassifier(), profiles, labels, scoring="roc_auc").mean() > 0.85
    assert cross_val_score(KCMLClassifier(), profiles, shuffled, scoring="roc_auc").mean() < 0.6


def test_labels_without_two_classes_are_refused(screen):
    profiles, _ = screen
    for bad in (np.zeros(600), np.arange(600) % 3, np.arange(600) == 0):
        with pytest.raises(InputError, match="two classes"):
            KCMLClassifier().fit(profiles, bad)


def test_it_passes_the_checks_of_scikit_learn():
    check_estimator(KCMLClassifier(Settings(resamples=5)), on_skip=None)
