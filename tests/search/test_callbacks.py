import numpy as np
import pytest

import evoray as er
from evoray.search.leaders import Front
from tests.search.objectives import BOX


def two_aims(x):
    if x[2] > 4:
        raise ValueError("out of reach")
    # The constraint is news to the search, and makes the earlier points fail.
    limits = {"reach": x[1] - 3} if x[0] < 0.5 else {}
    return er.Outcome([round(x @ x), round((x - 1) @ (x - 1))], constraints=limits)


def unbeaten_by_hand(result):
    ids = np.flatnonzero(~np.isnan(result.values[:, 0]) & (result.violations == 0))
    values = result.values[ids]
    beats = (values[:, None] <= values).all(axis=2) & (values[:, None] < values).any(axis=2)
    return set(map(tuple, values[~beats.any(axis=0)]))


@pytest.mark.parametrize("seed", range(3))
def test_a_callback_sees_the_front_the_tail_and_the_failures_so_far(seed):
    seen = []

    def check(result):
        seen.append(result.evaluations)
        assert set(map(tuple, result.front_values)) == unbeaten_by_hand(result)
        assert result.tail(3).equals(result.history.tail(3))
        assert result.failures == (result.history["status"] == "failed").sum()

    er.minimize(two_aims, BOX, er.searchers.NSGA2(12), 120, seed, callback=check, start=[1] * 4)
    assert seen[-1] == 120


def test_the_front_takes_late_results_and_serves_earlier_moments():
    history = er.minimize(lambda x: x[:2], BOX, "random", 60, 0)._history
    kept, best = Front(history), Front(history).among(20, ()).tolist()
    for moment in (20, best), (40, best[:1]), (60, ()), (30, ()), (30, best):
        assert np.array_equal(kept.among(*moment), Front(history).among(*moment))
        assert not set(kept.among(*moment)) & set(moment[1])
