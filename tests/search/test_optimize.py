import pickle
import tempfile
import threading
import time
from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import rosen
from threadpoolctl import threadpool_info

import evoray as er
from evoray.search import points
from tests.search.objectives import BOX, MIXED, Counted, mixed_loss, rastrigin, sphere

every_searcher = pytest.mark.parametrize("searcher", er.searchers.names())
EIGHT = dict.fromkeys("abc", er.Choice([0, 1]))


def total(point):
    return sum(point.values())


@every_searcher
def test_every_evaluated_point_is_inside(searcher):
    objective = Counted(np.sum)
    er.minimize(objective, er.Box([1, 1], [5, 10]), searcher, budget=150, seed=0)
    assert (np.array(objective.calls) >= [1, 1]).all()
    assert (np.array(objective.calls) <= [5, 10]).all()


@every_searcher
def test_the_best_is_the_least_of_the_history_and_the_objective_gives_it(searcher):
    result = er.minimize(rastrigin, BOX, searcher, budget=200, seed=1)
    assert rastrigin(result.best) == result.value == result.history["value"].min()


@every_searcher
def test_the_budget_is_exact(searcher):
    kind = type(er.searchers.resolve(searcher))
    objective = Counted(sphere)
    ready = kind(population=20) if hasattr(kind, "population") else kind()
    result = er.minimize(objective, BOX, ready, budget=103, seed=0)
    assert len(objective.calls) == result.evaluations == len(result.history) == 103
    assert result.stopped == "budget"


@every_searcher
def test_a_start_is_evaluated_once_and_without_rounding(searcher):
    optimum = np.array([0.1, 1e-9, -3.3, 2.7])
    objective = Counted(lambda x: abs(x - optimum).sum())
    result = er.minimize(objective, BOX, searcher, budget=30, seed=0, start=optimum)
    assert result.value == 0
    assert objective.calls[0].tolist() == optimum.tolist() != objective.calls[1].tolist()


def test_more_starts_than_the_population_are_all_evaluated_first():
    starts = np.random.default_rng(0).uniform(-5, 5, (30, 4))
    result = er.minimize(sphere, BOX, er.searchers.PSO(population=8), 60, 0, start=starts)
    assert np.array_equal(result.points[:30], starts)


@every_searcher
def test_eight_points_take_eight_calls(searcher):
    objective = Counted(total)
    result = er.minimize(objective, EIGHT, searcher, budget=100, seed=0)
    assert (len(objective.calls), result.stopped, result.value) == (8, "exhausted", 0)


@pytest.mark.parametrize("budget", [1000, 9000])
def test_a_searcher_stuck_on_cached_points_is_restarted_until_the_budget_is_spent(budget):
    objective = Counted(total)
    result = er.minimize(objective, dict.fromkeys("abcd", er.Integer(0, 9)), "pso", budget, 0)
    assert result.evaluations == len({tuple(p.values()) for p in objective.calls}) == budget


def test_a_searcher_that_never_finds_anything_new_leaves_the_budget_to_chance():
    class Stuck:
        def run(self, task):
            while True:
                yield np.full((50, task.dim), 0.5)

    result = er.minimize(np.sum, er.Subset(1000), Stuck(), budget=100, seed=0)
    assert (result.history["subset"].nunique(), result.stopped) == (100, "budget")


def test_mixed_points_have_the_right_types_and_reach_every_value():
    objective = Counted(mixed_loss)
    result = er.minimize(objective, MIXED, "random", budget=300, seed=0)
    for point in objective.calls:
        assert [type(value) for value in point.values()] == [int, str, float, np.ndarray]
    assert set(result.history["depth"]) == {1, 2, 3}
    assert set(result.history["kind"]) == {"a", "b", "c"}
    assert set().union(*result.history["genes"]) == set(range(12))


def test_a_first_nan_is_one_failure():
    values = iter([np.nan])
    result = er.minimize(lambda x: next(values, sphere(x)), BOX, "ga", budget=100, seed=0)
    assert np.isfinite(result.value)
    assert result.failures == 1
    assert result.history.loc[0, ["status", "error"]].tolist() == [
        "failed",
        "the objective returned nan",
    ]


@pytest.mark.parametrize(
    ("function", "shown"),
    [
        (lambda x: 1 / 0, r"ZeroDivisionError: division by zero \(objectives.py, line"),
        (lambda x: np.nan, "returned nan"),
        (lambda x: None, "returned None"),
        (lambda x: -np.inf, "returned -inf"),
        (lambda x: "0.5", "returned '0.5'"),
    ],
)
@pytest.mark.parametrize("budget", [3, 10_000])
def test_a_hopeless_objective_stops_early_with_its_own_error(function, shown, budget):
    objective = Counted(function)
    with pytest.raises(er.ObjectiveError, match=shown):
        er.minimize(objective, BOX, "pso", budget, seed=0)
    assert len(objective.calls) <= 100


def test_maximize_mirrors_minimize():
    lowest = er.minimize(sphere, BOX, "ep", 300, 0)
    highest = er.maximize(lambda x: -sphere(x), BOX, "ep", 300, 0)
    assert np.array_equal(lowest.points, highest.points)
    assert highest.value == -lowest.value


def test_an_objective_that_changes_its_argument_changes_nothing_else():
    def careless(x):
        value = sphere(x)
        x[:] = 0
        return value

    expected = er.minimize(sphere, BOX, "pso", 200, 0).history
    assert er.minimize(careless, BOX, "pso", 200, 0).history.equals(expected)


def test_vectorised_equals_scalar_even_when_one_point_raises():
    def picky(x):
        if (x[..., 0] > 4).any():
            raise ValueError("too far")
        return ((x - 1) ** 2).sum(axis=-1)

    scalar = er.minimize(picky, BOX, "pso", 300, 0)
    assert scalar.failures > 0
    assert er.minimize(picky, BOX, "pso", 300, 0, vectorized=True).history.equals(scalar.history)


def test_vectorised_chunks_depend_on_the_batch_alone():
    objective = Counted(lambda x: x.sum(axis=1))
    er.minimize(objective, BOX, er.searchers.PSO(population=25), 50, 0, vectorized=10)
    assert [len(batch) for batch in objective.calls] == [10, 10, 5] * 2


def test_callbacks_and_results_cost_no_calls_and_a_callback_can_stop():
    objective, seen = Counted(sphere), []

    def callback(result):
        seen.append(result)
        assert sphere(result.best) == result.history["value"].min()
        return result.evaluations >= 120

    result = er.minimize(
        objective, BOX, er.searchers.PSO(population=40), 1000, 0, callback=callback
    )
    assert (result.stopped, len(objective.calls)) == ("callback", 120)
    assert [len(earlier.values) for earlier in seen] == [40, 80, 120]


def test_stop_at_and_max_time_give_prefixes():
    whole = er.minimize(sphere, BOX, "pso", 4000, 0).history
    reached = er.minimize(sphere, BOX, "pso", 4000, 0, stop_at=0.01)
    assert reached.stopped == "stop_at"
    assert reached.value <= 0.01 < reached.values[:-40].min()
    timed = er.minimize(lambda x: time.sleep(0.005) or sphere(x), BOX, "pso", 4000, 0, max_time=0.1)
    assert timed.stopped == "max_time"
    for result in reached, timed:
        assert 0 < result.evaluations < 4000
        assert result.history.equals(whole[: result.evaluations])


def test_each_evaluation_gets_its_own_repeatable_seed():
    def seeds(seed, **options):
        return er.minimize(lambda x, seed: seed, BOX, "ga", 500, seed, **options).values.tolist()

    assert len(set(seeds(0))) == 500
    assert seeds(0) == seeds(0, vectorized=True) != seeds(1)


@pytest.mark.parametrize(
    "objective", [lambda x, seed=7: seed, partial(lambda x, seed: seed, seed=7)]
)
def test_a_seed_that_the_user_has_set_is_left_alone(objective):
    assert set(er.minimize(objective, BOX, "random", 20, 0).values) == {7}


def test_without_a_seed_the_result_names_the_one_drawn():
    result = er.minimize(sphere, BOX, "ga", 60)
    assert er.minimize(sphere, BOX, "ga", 60, result.seed).history.equals(result.history)


def noisy_total(point, seed):
    return total(point) + np.random.default_rng(seed).normal()


def test_a_noisy_search_evaluates_points_again_and_reports_a_mean_with_its_interval():
    result = er.minimize(noisy_total, EIGHT, "ga", budget=300, seed=0, noisy=True)
    repeats = result.values[-20:]
    assert result.evaluations == 300
    assert result.points[-20:] == [result.best] * 20
    assert result.value == pytest.approx(repeats.mean())
    assert result.interval == pytest.approx(stats.ttest_1samp(repeats, 0).confidence_interval())


def test_the_noisy_value_is_not_flattered_by_luck():
    results = [er.minimize(noisy_total, EIGHT, "random", 100, s, noisy=True) for s in range(100)]
    assert abs(np.mean([result.value - total(result.best) for result in results])) < 0.12
    assert sum(r.interval[0] <= total(r.best) <= r.interval[1] for r in results) >= 88


@pytest.mark.parametrize("vectorized", [False, True])
def test_constraints_put_feasible_points_first(vectorized):
    def below_two(x):
        return x[..., :2] + 2

    def objective(x):
        return ((x - 1) ** 2).sum(axis=-1)

    result = er.minimize(
        objective, BOX, "de", 6000, 0, constraints=below_two, vectorized=vectorized
    )
    assert result.feasible
    assert result.value == pytest.approx(2 * 3**2, abs=0.01)
    assert result.value == result.history.query("violation == 0")["value"].min()


@every_searcher
def test_every_searcher_finds_a_small_feasible_region(searcher):
    result = er.maximize(sphere, BOX, searcher, 250, 0, constraints=lambda x: abs(x[0] + 3) - 0.3)
    assert result.feasible
    assert abs(result.best[0] + 3) <= 0.3


def test_without_a_feasible_point_the_closest_is_given_and_the_user_told(caplog):
    result = er.minimize(sphere, BOX, "pso", 400, 0, constraints=lambda x: 6 - x[0])
    assert not result.feasible
    assert result.best[0] == result.history["x0"].max()
    assert "no point met the constraints" in caplog.text


@pytest.mark.parametrize("count", [2, 3])
def test_the_front_holds_exactly_the_unbeaten_points(count):
    def objective(x):
        return None if x[3] > 3 else [sphere(x + shift) for shift in np.eye(4)[:count]]

    result = er.minimize(objective, BOX, "nsga2", 300, 0)
    values = result.values[~np.isnan(result.values[:, 0])]
    unbeaten = {tuple(v) for v in values if not ((values <= v).all(1) & (values < v).any(1)).any()}
    assert set(map(tuple, result.front_values)) == unbeaten
    assert [objective(x) for x in result.front_points] == result.front_values.tolist()
    assert result.front["value_1"].tolist() == result.front_values[:, 1].tolist()


def test_populations_share_one_budget_and_one_cache():
    objective = Counted(total)
    space = dict.fromkeys("abc", er.Integer(0, 9))
    result = er.minimize(objective, space, "ga", 333, 0, populations=4)
    assert result.evaluations == len({tuple(p.values()) for p in objective.calls}) == 333


def test_a_generator_that_returns_is_started_again_on_a_new_seed():
    class Once:
        def run(self, task):
            yield task.first_points(10)

    assert len(np.unique(er.minimize(sphere, BOX, Once(), 95, 0).points, axis=0)) == 95


def test_a_portfolio_gives_each_child_its_share_and_the_best_point_so_far():
    marks = []

    class Chain:
        def run(self, task):
            best = yield from task.child(0.2).drive(er.searchers.Random(population=20))
            child = task.child(start=best)
            marks.append(
                (task.progress, child.progress, child.budget, task.space.decode(best[None]))
            )
            yield from er.searchers.PSO().run(child)

    result = er.minimize(sphere, BOX, Chain(), 1000, 0)
    assert marks[0][:3] == (0.2, 0, 800)
    assert sphere(marks[0][3][0]) == result.values[:200].min()


def test_the_objective_runs_on_one_thread_and_the_setting_is_given_back():
    def threads(_):
        return max(pool["num_threads"] for pool in threadpool_info())

    before = threads(None)
    assert er.maximize(threads, BOX, "random", 2, 0).value == 1
    assert threads(None) == before


def test_points_that_spill_to_disk_come_back_whole_and_results_pickle(monkeypatch):
    expected = er.minimize(sphere, BOX, "pso", 1000, 0)
    monkeypatch.setattr(points, "MEMORY_BYTES", 3000)
    spilled = er.minimize(sphere, BOX, "pso", 1000, 0)
    assert pickle.loads(pickle.dumps(spilled)).history.equals(expected.history)
    assert spilled.rows([999, 3, 500]).equals(expected.history.loc[[999, 3, 500]])


def test_ctrl_c_hands_over_what_was_finished():
    def objective(x):
        if len(counted.calls) > 100:
            raise KeyboardInterrupt
        return sphere(x)

    counted = Counted(objective)
    with pytest.raises(KeyboardInterrupt) as caught:
        er.minimize(counted, BOX, "pso", 1000, 0)
    assert caught.value.result.stopped == "interrupted"
    assert caught.value.result.evaluations >= 80


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"searcher": "pos"}, "unknown searcher 'pos'; choose from .*pso"),
        ({"budget": 0}, "budget must be"),
        ({"seed": -1}, "seed must be"),
        ({"space": [(0, 1)]}, "space must be"),
        ({"start": [9, 0, 0, 0]}, "start: .* inside the box"),
        ({"space": MIXED, "start": {"depth": 2}}, "start: .* lacks"),
        ({"cluster": "ray"}, "cluster must be"),
        ({"cluster": "http://127.0.0.1:8265"}, "evoray submit"),
        ({"cluster": "inline", "evaluation_timeout": 1}, "needs Ray"),
        ({"max_time": -1}, "max_time must be"),
        ({"resources": {"CPU": "two"}}, "resources"),
        ({"objective": lambda x: x}, "returned 4 values.*nsga2"),
        ({"objective": np.sum, "vectorized": True}, "one value for each of \\d+ points"),
        ({"constraints": lambda x: x[0] > 0}, "not True or False"),
        ({"keep": "*.log"}, "needs a run_dir"),
    ],
)
def test_mistakes_name_their_cause(arguments, cause):
    with pytest.raises(er.EvorayError, match=cause):
        er.minimize(**{"objective": sphere, "space": BOX, "searcher": "pso"} | arguments)


@pytest.mark.parametrize("start", [None, np.zeros(10)])
@pytest.mark.parametrize(("searcher", "budget"), [("auto", 2000), ("auto", 100), ("cmaes", 500)])
def test_populations_pay_for_no_point_twice(searcher, budget, start):
    box = er.Box([-5] * 10, 5)
    result = er.minimize(rosen, box, searcher, budget, 0, populations=4, start=start)
    assert len(np.unique(result.points, axis=0)) == budget


def noisy_sphere(x, seed):
    return sphere(x) + np.random.default_rng(seed).normal()


@pytest.mark.parametrize("populations", [1, 3])
@pytest.mark.parametrize(
    "ending", [{"stop_at": -2}, {"callback": lambda r: r.evaluations > 1000}, {"max_time": 0.1}]
)
def test_a_noisy_search_that_ends_early_reports_fresh_repeats(ending, populations, tmp_path):
    options = {"noisy": True, "populations": populations, "run_dir": tmp_path}
    search = partial(er.minimize, noisy_sphere, BOX, "pso", seed=0, **options)
    result = search(10**6, **ending)
    repeats = result.values[(result.points == result.best).all(axis=1)][-15:]
    assert (result.stopped, len(repeats)) == (*ending, 15)
    assert result.value == pytest.approx(sphere(result.best), abs=1)
    stored = er.load_run(tmp_path)
    assert (stored.value, stored.interval) == (result.value, result.interval)
    assert stored.history.equals(result.history)
    longer = search(10**6, callback=lambda r: r.evaluations > 2 * result.evaluations)
    assert longer.history[: result.evaluations].equals(result.history)
    assert longer.value == pytest.approx(sphere(longer.best), abs=1)


def test_an_interrupted_noisy_search_does_not_pass_off_its_luckiest_draw():
    def interrupt(result):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        er.minimize(noisy_sphere, BOX, "pso", 1000, 0, noisy=True, callback=interrupt)
    assert np.isnan(caught.value.result.value)


class Settings:
    def __init__(self):
        self.layers = [8]


@pytest.mark.parametrize("vectorized", [False, True])
def test_edits_to_an_option_never_outlive_the_call(vectorized):
    first, lock = Settings(), threading.Lock()
    space = {
        "layers": er.Choice([[8], [4, 8]]),
        "inner": {"solver": er.Choice([{"name": "adam"}, {"name": "sgd"}])},
        "settings": er.Choice([first, Settings()]),
        "lock": er.Choice([lock]),
        "x": er.Real(0, 1),
    }

    def careless(point):
        point["layers"].append(1)
        point["settings"].layers.append(1)
        name = point["inner"]["solver"].pop("name")
        assert point["lock"] is lock
        lent = 2 if vectorized else len(point["settings"].layers)
        return len(point["layers"]) + len(name) + lent + (point["settings"] is not first)

    objective = (lambda points: [*map(careless, points)]) if vectorized else careless
    result = er.minimize(objective, space, "random", 100, 0, vectorized=vectorized)
    assert (result.failures, result.value, result.values.max()) == (0, 7, 10)
    assert (result.best["layers"], result.best["inner"]) == ([8], {"solver": {"name": "sgd"}})
    assert first.layers == [8]


@pytest.mark.parametrize("vectorized", [False, True])
def test_constraints_are_called_right_after_their_own_objective(vectorized):
    latest = {}

    def simulate(x):
        if (x[..., 1] > 4).any():
            raise ValueError("no mesh")
        latest["stress"] = x[..., 0] + 2
        return ((x - 1) ** 2).sum(axis=-1)

    options = {"constraints": lambda x: latest["stress"], "vectorized": vectorized}
    result = er.minimize(simulate, BOX, "de", 500, 0, **options)
    sound = result.history.query("status == 'ok'")
    assert result.failures
    assert sound["violation"].tolist() == (sound["x0"] + 2).clip(0).tolist()


def test_the_front_keeps_different_points_of_equal_values():
    result = er.minimize(lambda n: (n // 2, 2 - n // 2), er.Integer(0, 5), "nsga2", 6, 0)
    assert sorted(result.front_points) == [0, 1, 2, 3, 4, 5]
    again = er.minimize(lambda n: (n, -n), er.Integer(0, 1), "nsga2", 50, 0, noisy=True)
    assert again.front_points == [0, 1]


@pytest.mark.parametrize("several", [False, True])
def test_a_portfolio_drives_searchers_for_one_objective_or_several(several):
    class Portfolio:
        multi_objective = several

        def run(self, task):
            best = yield from task.child(0.4).drive(er.searchers.NSGA2(population=20))
            yield from task.child(start=best).drive(er.searchers.GA())

    objective = (lambda x: (sphere(x), sphere(-x))) if several else sphere
    assert er.minimize(objective, BOX, Portfolio(), 1000, 0).values.min() < 0.01


@pytest.mark.parametrize(
    ("space", "size"),
    [
        (dict.fromkeys("abcd", er.Integer(0, 9)), 10_000),
        (er.Integer(1, 600, log=True), 600),
        (er.Subset(10, max_size=4, min_size=0), 386),
        ({"on": er.Choice([0, 1]), "n": er.Integer(1, 500, log=True, when={"on": 1})}, 501),
    ],
)
def test_a_space_is_exhausted_only_when_no_point_is_left(space, size):
    result = er.minimize(lambda point: len(str(point)), space, budget=size + 1, seed=0)
    assert (len(set(map(str, result.points))), result.stopped) == (size, "exhausted")
    assert result.evaluations == size


def test_a_nested_parameter_has_its_whole_name_in_the_history():
    space = {
        "opt": {"lr": er.Real(0, 1)},
        "net": {"a": {"b": er.Integer(0, 1)}},
        "x": er.Box([0], 1),
    }
    history = er.minimize(lambda point: 0, space, budget=3, seed=0).history
    assert list(history.columns[:3]) == ["opt.lr", "net.a.b", "x"]


def test_a_full_temporary_folder_is_one_clear_error(monkeypatch):
    monkeypatch.setattr(points, "MEMORY_BYTES", 3000)
    monkeypatch.setattr(tempfile, "TemporaryFile", partial(open, "/dev/full", "r+b"))
    with pytest.raises(er.EvorayError, match="cannot write to the temporary folder"):
        er.minimize(sphere, BOX, "pso", 1000, 0)
