import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import scale

from evoray.models.preprocessing.screening import in_turns, screen_genes


def test_two_classes_give_the_f_tests_genes():
    X, y = scale(np.random.default_rng(0).normal(size=(30, 200))), np.repeat([0, 1], [21, 9])
    expected = SelectKBest(k=15).fit(X, y).get_support(indices=True)
    assert screen_genes(X, y, 15).tolist() == expected.tolist()


def test_a_very_distinct_class_leaves_room_for_the_others():
    X, y = np.random.default_rng(0).normal(size=(80, 100)), np.repeat([0, 1, 2, 3], 20)
    X[y == 0, :50] += 20
    X[y == 1, 99] += 3
    assert 99 in screen_genes(scale(X), y, 8)


def test_constant_genes_are_never_kept():
    X = np.array([[1, 0, -1], [-1, 0, 1.0]])
    assert screen_genes(X, np.array([0, 1]), None).tolist() == [0, 2]


def test_rows_take_turns_and_the_first_of_equals_wins():
    strengths = np.array([[1, 5, 5, 0, 5], [9, 8, 0, 7, 0]])
    assert in_turns(strengths, 4).tolist() == [1, 0, 2, 4]
    assert in_turns(strengths[:1], 2).tolist() == [1, 2]
