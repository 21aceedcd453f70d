from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from kcml_assets.stats.hypergeometric import fisher_right_tail, stratified_right_tail


@given(st.integers(1, 20_000), st.floats(0, 1), st.floats(0, 1))
def test_fisher_tail_matches_scipy(total, first, second):
    first, second = int(first * total), int(second * total)
    shared = np.unique(np.linspace(0, min(first, second) + 1, 25).astype(int))
    expected = hypergeom.sf(shared - 1, total, first, second)
    np.testing.assert_allclose(
        fisher_right_tail(shared, first, second, total), expected, rtol=1e-7, atol=1e-290
    )


def test_stratified_tail_matches_enumeration():
    drawn, hits, total = np.array([2, 3, 0, 4]), np.array([3, 2, 1, 4]), np.array([5, 6, 2, 5])
    each = [
        [sum(g < h for g in pick) for pick in combinations(range(n), d)]
        for d, h, n in zip(drawn, hits, total, strict=True)
    ]
    sums = np.array([sum(counts) for counts in product(*each)])
    for shared in range(10):
        assert stratified_right_tail(shared, drawn, hits, total) == pytest.approx((sums >= shared).mean())
