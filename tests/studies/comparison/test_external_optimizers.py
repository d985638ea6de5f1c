import contextlib
import copy

import numpy as np
import pytest
from scipy.optimize import differential_evolution

import evoray as er
from evoray.errors import InputError

BOX = er.Box([1, 1], [5, 10])


def evaluated_by(optimizer, space=BOX, budget=103, value=np.sum):
    """The points that the objective received, and the run's row."""
    seen = []

    def objective(point):
        seen.append(point)
        return value(point)

    result = er.compare(optimizer, (objective, space), budget, repeats=1, cluster="inline")
    return seen, result.runs.iloc[0]


def endless_and_out_of_bounds(func, lower, upper, budget, seed):
    rng = np.random.default_rng(seed)
    while True:
        with contextlib.suppress(Exception):
            func(rng.normal(0, 20, len(lower)).tolist())


def whole_generations(func, lower, upper, budget, seed):
    func = copy.deepcopy(func)
    while True:
        assert func(np.random.default_rng(seed).uniform(lower, upper, (20, 2))).shape == (20,)


def gives_up_early(func, lower, upper, budget, seed):
    func(np.random.default_rng(seed).uniform(lower, upper))


def wraps_errors(func, lower, upper, budget, seed):
    try:
        endless_and_out_of_bounds(func, lower, upper, budget, seed)
    except BaseException as error:
        raise RuntimeError("the callback failed") from error


def scipy_de(func, lower, upper, budget, seed):
    differential_evolution(func, np.c_[lower, upper], rng=seed)


@pytest.mark.parametrize(
    "optimizer",
    [endless_and_out_of_bounds, whole_generations, gives_up_early, wraps_errors, scipy_de],
)
def test_the_budget_is_exact_and_every_point_is_inside(optimizer):
    seen, run = evaluated_by(optimizer)
    assert len(seen) == run["evaluations"] == 103
    assert ((BOX.lower <= seen) & (seen <= BOX.upper)).all()
    assert run["value"] == np.sum(seen, axis=1).min()


def test_each_restart_has_a_new_seed():
    seen, _ = evaluated_by(gives_up_early)
    assert len(np.unique(seen, axis=0)) == 103


def test_it_always_minimises_and_sees_a_failure_as_infinity():
    losses = []

    def probe(func, lower, upper, budget, seed):
        losses.extend([func(lower), func(upper)])

    problem = er.studies.Problem(lambda x: 7 / int(x[0] > 2), BOX, maximize=True)
    er.compare(probe, problem, budget=2, repeats=1, cluster="inline")
    assert losses == [np.inf, -7]


def test_repeated_points_of_a_finite_space_are_free_as_they_are_for_our_searchers():
    space = {"depth": er.Integer(1, 4), "kernel": er.Choice(["rbf", "linear"])}
    seen, run = evaluated_by(gives_up_early, space, value=lambda point: point["depth"])
    assert len(seen) == len({tuple(point.values()) for point in seen}) == run["evaluations"] == 8


def test_an_optimizer_stuck_on_one_point_is_stopped():
    def stuck(func, lower, upper, budget, seed):
        while True:
            func(np.zeros((50, len(lower))))

    seen, _ = evaluated_by(stuck, er.Subset(100, max_size=5))
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("optimizer", "message"),
    [
        (lambda *given: None, "never called func"),
        (lambda func, *rest: func([1, 2, 3]), "func takes 2 numbers"),
        (lambda *given: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_faulty_wrapper_is_named(optimizer, message):
    with pytest.raises(InputError, match=f"theirs on objective: .*{message}"):
        evaluated_by({"theirs": optimizer})
