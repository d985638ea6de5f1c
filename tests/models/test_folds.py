import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evoray.errors import InputError
from evoray.models.folds import as_splits, assign_folds, inner_folds


@given(st.lists(st.integers(2, 30), min_size=2, max_size=4), st.integers(2, 8), st.integers(0, 99))
def test_each_class_is_dealt_evenly_and_each_sample_is_tested_once_a_repeat(sizes, folds, seed):
    y = np.repeat(np.arange(len(sizes)), sizes)
    fold_of = assign_folds(y, None, folds, 2, seed)
    count = min(folds, max(sizes))
    for label in range(len(sizes)):
        assert np.ptp(np.bincount(fold_of[0, y == label], minlength=count)) <= 1
    tested = np.concatenate([test for _, test in as_splits(fold_of)])
    assert np.bincount(tested).tolist() == [2] * len(y)


@given(st.lists(st.integers(1, 5), min_size=4, max_size=20), st.integers(0, 99))
def test_no_group_is_on_both_sides(sizes, seed):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    for train, test in as_splits(assign_folds(groups % 2, groups, 5, 2, seed)):
        assert len(test) and not set(groups[train]) & set(groups[test])


@pytest.mark.parametrize("groups", [None, np.arange(40) // 2])
def test_repeats_and_seeds_differ(groups):
    y = np.arange(40) // 20
    first, second = assign_folds(y, groups, 5, 2, seed=0)
    assert (first != second).any()
    assert (first == assign_folds(y, groups, 5, 1, seed=0)).all()
    assert (first != assign_folds(y, groups, 5, 1, seed=1)).any()


def test_inner_folds_each_hold_the_rarest_class():
    y = np.array([0] * 30 + [1] * 3)
    assert sorted(inner_folds(y)[y == 1]) == [0, 1, 2]


def test_a_class_inside_one_group_is_named():
    with pytest.raises(InputError, match="class 'b' are in one group"):
        assign_folds(np.array(list("aaabbb")), np.array([0, 1, 2, 3, 3, 3]))
