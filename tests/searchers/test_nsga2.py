import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import evoray as er
from evoray.searchers.nsga2 import crowding, survivors
from tests.searchers.fronts import PROBLEMS, hypervolume


@pytest.mark.parametrize(
    ("name", "whole"),
    [("zdt1", 1.21 - 1 / 3), ("zdt2", 1.21 - 2 / 3), ("dtlz2", 1.331 - np.pi / 6)],
)
def test_the_front_nears_the_true_one(name, whole):
    objective, dim = PROBLEMS[name]
    budget = 6000 if name == "dtlz2" else 15_000
    result = er.minimize(objective, er.Box([0] * dim, 1), "nsga2", budget, 0, vectorized=True)
    assert 0.94 * whole < hypervolume(result.front_values) <= whole


def test_value_against_size_has_a_point_for_every_size():
    worth = np.random.default_rng(0).random(60)
    result = er.minimize(
        lambda items: (-worth[items].sum(), len(items)), er.Subset(60, 5), "nsga2", 5000, 0
    )
    expected = np.sort(worth)[::-1][:5].cumsum()
    assert np.sort(-result.front_values[:, 0]) == pytest.approx(expected, rel=0.02)


def test_crowding_by_hand():
    front = np.array([[0.0, 10], [1, 4], [3, 2], [4, 0]])
    assert crowding(front) == pytest.approx([np.inf, 3 / 4 + 8 / 10, 3 / 4 + 4 / 10, np.inf])


@given(arrays(float, (14, 3), elements=st.sampled_from([-1, 0, 2, np.inf])), st.integers(1, 14))
def test_no_survivor_comes_before_a_row_that_dominates_it(losses, count):
    order = survivors(losses, count).tolist()
    assert len(set(order)) == count
    for place, row in enumerate(order):
        better = (losses <= losses[row]).all(axis=1) & (losses < losses[row]).any(axis=1)
        assert set(np.flatnonzero(better)) <= set(order[:place])
