import signal
import sys
from functools import partial

import numpy as np
import pytest

import evoray as er
from tests.search.objectives import BOX, Counted, sphere

REGIONS = {
    "a face": (40, lambda x: x[0] > 0.6),
    "a simplex": (6, lambda x: x.sum() <= 1),
    "a long simplex": (30, lambda x: x.sum() <= 1),
    "the far corner": (8, lambda x: x.sum() >= 7),
    "an edge": (20, lambda x: x[0] > 0.9 and x[1] < 0.1),
    "rising values": (8, lambda x: (np.diff(x) > 0).all()),
}


@pytest.mark.parametrize("searcher", ["auto", "pso", "cmaes"])
@pytest.mark.parametrize("region", REGIONS)
def test_the_part_that_works_is_found(region, searcher):
    dim, works = REGIONS[region]

    def objective(x):
        if not works(x):
            raise ValueError("no mesh")
        return ((x - 0.1) ** 2).sum()

    for seed in range(3):
        result = er.minimize(objective, er.Box([0] * dim, 1), searcher, 1000, seed)
        found = result.values[np.isfinite(result.values)]
        assert (result.evaluations, works(result.best)) == (1000, True)
        assert result.value < found[0]


def test_a_mistake_in_the_code_stops_sooner_than_a_point_that_fails():
    objective = Counted(lambda x: x.undefined)
    with pytest.raises(er.ObjectiveError, match="AttributeError"):
        er.minimize(objective, BOX, "pso", 10_000, 0)
    assert len(objective.calls) == 40


@pytest.mark.parametrize("searcher", ["auto", "random"])
@pytest.mark.parametrize("answer", [{"loss": 1.0}, {1.0}, object()])
def test_an_answer_of_the_wrong_type_raises_at_the_first(answer, searcher):
    objective = Counted(lambda x: answer)
    with pytest.raises(er.ObjectiveError, match=f"returned a {type(answer).__name__}"):
        er.minimize(objective, BOX, searcher, 1000, 0)
    assert len(objective.calls) == 1


@pytest.mark.parametrize("at", [1, 30])
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda: sys.exit(3), "SystemExit: 3"),
        (lambda: 10**400, "too large"),
        (lambda: (1.0, 2.0), "returned 2 values"),
    ],
)
def test_one_odd_answer_is_one_failure(answer, reason, at):
    objective = Counted(lambda x: answer() if len(objective.calls) == at else sphere(x))
    result = er.minimize(objective, BOX, "pso", 100, 0)
    assert (result.evaluations, list(result.errors)) == (100, [at - 1])
    assert reason in result.errors[at - 1]


@pytest.mark.parametrize("at", [1, 130])
@pytest.mark.parametrize("count", [1, 3])
def test_one_odd_number_of_objectives_is_one_failure(count, at, tmp_path):
    objective = Counted(lambda x: x[: count if len(objective.calls) == at else 2])
    result = er.minimize(objective, BOX, "nsga2", 200, 0, run_dir=tmp_path)
    assert result.errors == {at - 1: f"the objective returned {count} values, and 2 elsewhere"}
    assert er.load_run(tmp_path).history.equals(result.history)


def test_a_signal_handler_that_exits_still_ends_the_search():
    before = signal.signal(signal.SIGUSR1, lambda *_: sys.exit(7))
    try:
        with pytest.raises(SystemExit, match="7"):
            er.minimize(lambda x: signal.raise_signal(signal.SIGUSR1), BOX, budget=10, seed=0)
    finally:
        signal.signal(signal.SIGUSR1, before)


class Fragile(Counted):
    works_for = np.inf

    def __call__(self, x):
        value = super().__call__(x)
        if len(self.calls) > self.works_for:
            raise OSError("the licence server is down")
        return value


@pytest.mark.parametrize("populations", [1, 3])
@pytest.mark.parametrize(("searcher", "works_for"), [("auto", 20), ("pso", 20), ("ga", 990)])
def test_an_outage_stops_the_search_and_its_points_are_tried_again(
    tmp_path, searcher, works_for, populations
):
    objective = Fragile(sphere)
    search = partial(er.minimize, objective, BOX, searcher, 1000, 0, populations=populations)
    objective.works_for = works_for
    with pytest.raises(er.ObjectiveError, match="licence server is down") as caught:
        search(run_dir=tmp_path)
    assert len(objective.calls) < works_for + 100
    assert caught.value.result.value == np.nanmin(er.load_run(tmp_path).values)
    with pytest.raises(er.EvorayError, match="licence server is down"):
        search(run_dir=tmp_path)
    objective.works_for = np.inf
    mended = search(run_dir=tmp_path)
    assert mended.history.equals(search().history)
    assert er.load_run(tmp_path).history.equals(mended.history)
    assert search(run_dir=tmp_path).history.equals(mended.history)


def test_failures_that_a_killed_run_ended_in_are_tried_again_if_they_now_succeed(tmp_path):
    def killed(x):
        if len(objective.calls) == 90 and objective.works_for == 20:
            raise KeyboardInterrupt
        return sphere(x)

    objective = Fragile(killed)
    objective.works_for = 20
    with pytest.raises(KeyboardInterrupt):
        er.minimize(objective, BOX, "random", 200, 0, run_dir=tmp_path)
    objective.works_for = np.inf
    assert er.minimize(objective, BOX, "random", 200, 0, run_dir=tmp_path).failures == 0


def test_a_long_run_of_failures_in_a_bad_region_is_no_outage():
    objective = Counted(lambda x: sphere(x) if x[0] > 4.99 else None)
    result = er.minimize(objective, BOX, "random", 500, 0, start=[5, 0, 0, 0])
    assert (result.stopped, result.evaluations) == ("budget", 500)
    assert len(objective.calls) <= 503
