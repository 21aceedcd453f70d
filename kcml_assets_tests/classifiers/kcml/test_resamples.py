import numpy as np
import pytest

from kcml_assets.classifiers.kcml import Settings
from kcml_assets.classifiers.kcml.resamples import MAX_POSITIVES, draw_folds, draw_resamples

sizes = pytest.mark.parametrize(
    ("n_members", "genes"), [(2, 4), (10, 20), (90, 100), (140, 5000), (3000, 9000)]
)


def assert_balanced(resamples, members):
    assert len(set(resamples.genes)) == len(resamples.genes)
    assert resamples.n_positives == min(members.sum(), MAX_POSITIVES)
    assert (resamples.signs * np.where(members[resamples.genes], 1, -1) >= 0).all()
    assert resamples.signs.any(axis=1).all()
    assert not resamples.signs.sum(axis=1).any()


@sizes
def test_resamples_are_balanced_and_hold_out_every_gene_as_often(n_members, genes):
    members = np.arange(genes) < n_members
    resamples = draw_resamples(members, Settings(), np.random.default_rng(0))
    assert_balanced(resamples, members)
    for held in np.split(resamples.signs == 0, [resamples.n_positives], axis=1):
        assert held.any(axis=1).all()
        assert held.any(axis=0).all()
        assert np.ptp(held.sum(axis=0)) <= 1


@sizes
def test_no_svm_votes_on_a_gene_that_it_trained_on(n_members, genes):
    members = np.arange(genes) < n_members
    resamples, voters = draw_folds(members, Settings(), np.random.default_rng(0))
    assert_balanced(resamples, members)
    assert not np.take_along_axis(resamples.signs, voters[:, resamples.genes], axis=0).any()
    assert voters.shape == (10, genes)
    assert (np.diff(voters, axis=0) > 0).all()
