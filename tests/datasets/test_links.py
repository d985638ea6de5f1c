import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evoray.datasets.links import linked_sets


@given(st.integers(1, 300), st.integers(0, 400), st.integers(0, 99))
def test_the_sets_are_scipys_components(count, pairs, seed):
    ends = np.random.default_rng(seed).integers(count, size=(2, pairs))
    expected = connected_components(coo_array((np.ones(pairs), ends), (count, count)), False)[1]
    assert np.array_equal(linked_sets(count, *ends), expected)
