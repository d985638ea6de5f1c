import time

import numpy as np
import pytest

import evoray as er
from evoray.search.digest import SearchDigest


def test_the_parameter_that_matters_comes_first():
    result = er.minimize(lambda x: abs(x[7] - 0.5), er.Box([0] * 12, 1), "random", 300, seed=0)
    assert SearchDigest(result).parameters[0] == "x7"


def test_infeasible_points_are_never_among_the_best():
    box, options = er.Box([0], 1), {"constraints": lambda x: x - 0.5, "seed": 0}
    result = er.maximize(np.sum, box, "random", 200, **options)
    digest = SearchDigest(result)
    assert digest.best["value"].iloc[0] == digest.improvements["value"].iloc[-1] == result.value
    assert digest.best["value"].max() <= 0.5


def test_activity_adds_up_to_the_time_spent_evaluating():
    result = er.minimize(lambda x: time.sleep(0.001) or 0, er.Box([0], 1), "random", 20, seed=0)
    digest = SearchDigest(result)
    busy = digest.timeline.busy(120).mean() * digest.seconds
    assert busy == pytest.approx(result.timings["seconds"].sum(), abs=1e-4)
    assert digest.workers["evaluations"].tolist() == [20]
