import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoray as er
from evoray.search.analysis.timeline import Timeline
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


def test_evaluations_of_one_chunk_follow_each_other():
    workers, seconds = np.array([0, 0, 0, 1, 0]), np.array([2, 2, 2, 6, 0.0])
    timeline = Timeline(workers, np.array([106, 106, 106, 106, np.nan]), seconds)
    assert timeline.starts.tolist() == [0, 2, 4, 0, 0] and timeline.ends.tolist() == [2, 4, 6, 6, 0]


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(1, 9), st.integers(0, 2)), min_size=1))
def test_busy_workers_are_those_counted_second_by_second(evaluations):
    starts, seconds, lanes = np.array(evaluations).T
    timeline = Timeline(np.arange(len(starts)), 1e9 + starts + seconds, seconds.astype(float))
    expected = np.zeros((lanes.max() + 1, round(timeline.seconds)))
    for start, length, lane in zip(starts - starts.min(), seconds, lanes, strict=True):
        expected[lane, start : start + length] += 1
    assert timeline.busy(expected.shape[1], lanes) == pytest.approx(expected, abs=1e-9)
    assert timeline.busy(7).mean() == pytest.approx(expected.sum(axis=0).mean())


def test_the_sample_changes_little_as_a_search_grows():
    def drawn(budget):
        result = er.minimize(
            lambda x: x[:, 0], er.Box([0], 1), "random", budget, 0, vectorized=True
        )
        return set(SearchDigest(result).sample.index)

    assert len(drawn(10_000) & drawn(10_100)) > 1950
