import numpy as np
import pytest

import evoray as er
from tests.search.stopping.trainings import EPOCHS, SPACE, curve, final, same, train, training


def finals(result):
    return np.array([final(point) for point in result.points])


@pytest.mark.parametrize("searcher", ["auto", "random", "ga", "cmaes"])
def test_hopeless_evaluations_stop_and_the_best_is_whole(searcher):
    result = er.minimize(train, SPACE, searcher, 60, 0)
    stopped = (result.history["status"] == "stopped").to_numpy()
    assert result.stopped_early == stopped.sum() > 10 and result.failures == 0
    assert np.isnan(result.values[stopped]).all()
    assert result.value == final(result.best) == finals(result).min()
    lengths = result.curves.groupby("evaluation").size().to_numpy()
    assert np.array_equal(lengths < EPOCHS, stopped)
    last = result.curves.query("evaluation == 59")["value"]
    assert np.array_equal(last, curve(result.points[59])[: len(last)])


def test_a_searcher_is_told_what_a_stopped_evaluation_was_heading_for():
    told = []

    class Listener:
        def run(self, task):
            while True:
                told.extend((yield task.space.sample(task.rng, 5)))

    result = er.minimize(train, SPACE, Listener(), 65, 0)
    stopped = np.isnan(result.values[:60])
    assert stopped.sum() > 20
    misses = np.abs(np.array(told[:60]) / finals(result)[:60] - 1)
    assert np.median(misses[stopped]) < 0.15 and not misses[~stopped].any()


def late_bloomer(point):
    """The better it will end, the worse it is until three quarters are done."""
    return np.where(np.arange(EPOCHS) < 15, 5 - final(point), final(point))


def slow_starter(point):
    epochs = np.arange(1, EPOCHS + 1)
    return final(point) + 30 / (1 + final(point)) * (epochs**-0.5 - EPOCHS**-0.5)


def overfitting(point):
    return final(point) + np.abs(np.arange(EPOCHS) - 8) * point["rate"] / 10


def unrelated(point):
    return np.append(np.random.default_rng(int(1e9 * point["rate"])).random(EPOCHS), final(point))


@pytest.mark.parametrize(
    ("objective", "saves"),
    [
        (training(late_bloomer), False),
        (training(slow_starter), True),
        (training(overfitting, min), True),
        (
            training(lambda point: 100 - 7 * curve(point), lambda values: (100 - values[-1]) / 7),
            True,
        ),
        (training(unrelated), False),
    ],
    ids=["late bloomer", "slow starter", "best epoch", "accuracy for a loss", "noise"],
)
def test_misleading_curves_do_not_cost_the_winner(objective, saves):
    for seed in range(3):
        result = er.minimize(objective, SPACE, er.searchers.Random(10), 80, seed)
        assert result.value == pytest.approx(finals(result).min())
        assert result.stopped_early > 20 or not saves


def test_maximising_is_the_mirror_image():
    low = er.minimize(train, SPACE, "random", 40, 0)
    high = er.maximize(training(lambda point: -curve(point)), SPACE, "random", 40, 0)
    assert low.stopped_early and low.history["status"].equals(high.history["status"])


def test_a_smooth_objective_is_still_solved_to_the_last_digits():
    def solve(x, report):
        for step in range(1, 11):
            report(step, x @ x + 1 / step)
        return x @ x

    assert er.minimize(solve, er.Box([-1.0] * 3, 2.0), budget=100, seed=0).value < 1e-12


def test_an_objective_cannot_undo_a_stop():
    def stubborn(point, report):
        try:
            return train(point, report)
        except er.Stopped:
            return -100

    result = er.minimize(stubborn, SPACE, "random", 40, 0)
    assert result.stopped_early and same(result, er.minimize(train, SPACE, "random", 40, 0))


def test_an_objective_may_stop_itself():
    def picky(point, report):
        if point["rate"] > limit:
            raise er.Stopped
        return final(point)

    limit = 0.5
    result = er.minimize(picky, SPACE, budget=20, seed=0)
    assert result.stopped_early == (result.history["rate"] > limit).sum() > 0 == result.failures
    limit = -1
    with pytest.raises(er.ObjectiveError, match="one has to run to its end"):
        er.minimize(picky, SPACE, "ga", 20, 0)


def test_a_diverged_training_stops_after_three_reports():
    diverging = training(lambda point: curve(point) * (np.nan if point["rate"] > 0.8 else 1))
    result = er.minimize(diverging, SPACE, "random", 60, 0)
    late = result.history.query("rate > 0.8 and evaluation >= 16")
    assert len(late) and (late["status"] == "stopped").all()
    assert (result.curves.groupby("evaluation").size()[late.index] == 3).all()


def test_nothing_stops_when_told_so_or_with_several_objectives_or_before_a_feasible_point():
    two = training(returned=lambda values: [values[-1], -values[-1]])
    infeasible = training(returned=lambda values: er.Outcome(values[-1], constraints=1))
    for objective, options in (train, {"early_stopping": False}), (two, {}), (infeasible, {}):
        result = er.minimize(objective, SPACE, "random", 40, 0, **options)
        assert (result.stopped_early, len(result.curves)) == (0, 40 * EPOCHS)


def test_the_finals_of_a_noisy_search_run_to_their_end():
    def noisy(point, report, seed):
        return train(point, report) + np.random.default_rng(seed).normal(0, 0.02)

    result = er.minimize(noisy, SPACE, "random", 100, 0, noisy=True)
    assert result.stopped_early and (result.history["status"][80:] == "ok").all()


@pytest.mark.parametrize(
    ("reports", "cause"),
    [([(1, 1), (1, 1)], "steps that rise, not 1 after 1"), ([(1, [1, 2])], "one number")],
)
def test_a_wrong_report_is_refused_at_once(reports, cause):
    calls = []

    def wrong(point, report):
        calls.append([report(*each) for each in reports if not calls.append(None)])

    with pytest.raises(er.ObjectiveError, match=cause):
        er.minimize(wrong, SPACE, budget=50, seed=0)
    assert len(calls) <= 2


def own_loop(search, order=list):
    while not search.done:
        for id, point in order(search.ask()):
            if not any(search.report(id, *step) for step in enumerate(curve(point), 1)):
                search.tell(id, curve(point)[-1])
    return search.result()


@pytest.mark.parametrize(("searcher", "reports"), [("auto", False), ("ga", True)])
def test_an_own_loop_stops_the_same_evaluations_in_any_order(searcher, reports):
    result = own_loop(er.Search(SPACE, searcher, 60, 0, reports=reports), reversed)
    assert result.stopped_early and same(result, er.minimize(train, SPACE, searcher, 60, 0))


def test_a_stopped_candidate_is_closed():
    search = er.Search(SPACE, "random", 30, 0, asynchronous=True, workers=1)
    stopped = own_loop(search).history.query("status == 'stopped'").index[0]
    assert search.report(stopped, 99, 0.0) is True
    with pytest.raises(er.InputError, match="which report has stopped"):
        search.tell(stopped, -1.0)
    with pytest.raises(er.InputError, match="yet to be told"):
        search.report(1000, 1, 0.0)


def test_a_resumed_search_equals_an_uninterrupted_one(tmp_path):
    whole = er.minimize(train, SPACE, "de", 70, 0)
    er.minimize(train, SPACE, "de", 70, 0, run_dir=tmp_path, callback=lambda r: r.evaluations > 20)
    assert same(er.minimize(train, SPACE, "de", 70, 0, run_dir=tmp_path), whole)
    assert same(er.load_run(tmp_path), whole) and same(er.replay(tmp_path), whole)


def test_an_own_loop_keeps_its_curves_and_rule_across_processes(tmp_path):
    with er.Search(SPACE, "auto", 40, 0, run_dir=tmp_path) as search:
        while search.result().evaluations < 20:
            for id, point in search.ask():
                if not any(search.report(id, *step) for step in enumerate(curve(point), 1)):
                    search.tell(id, curve(point)[-1])
        search.ask()
    assert same(own_loop(er.Search.load(tmp_path)), er.minimize(train, SPACE, "auto", 40, 0))


def test_earlier_curves_stop_evaluations_from_the_start(tmp_path):
    earlier = er.minimize(train, SPACE, "random", 40, 0)
    result = er.minimize(train, SPACE, "random", 4, 1, prior=earlier, run_dir=tmp_path)
    assert "stopped" in set(result.history["status"][40:]) and result.value <= earlier.value
    assert same(er.replay(tmp_path), result)


def test_on_ray_an_ordered_search_stops_the_same_evaluations(local_ray):
    result = er.minimize(train, SPACE, budget=40, seed=0, cluster="local", populations=2)
    assert result.stopped_early
    assert same(result, er.minimize(train, SPACE, budget=40, seed=0, populations=2))


def test_on_ray_an_asynchronous_search_stops_and_replays(local_ray, tmp_path):
    result = er.minimize(train, SPACE, budget=60, cluster="local", run_dir=tmp_path)
    assert result.asynchronous and result.stopped_early and result.value == final(result.best)
    assert same(er.replay(tmp_path), result)


def test_the_report_and_the_export_show_the_curves(tmp_path):
    result = er.minimize(train, SPACE, "random", 30, 0)
    lines = [line for line in er.reports.plot_curves(result).axes[0].lines if line.get_ls() == "-"]
    assert sum(np.isfinite(line.get_ydata()).sum() for line in lines) == len(result.curves)
    trials = er.integrations.to_optuna(result).trials
    assert sum(trial.state.name == "PRUNED" for trial in trials) == result.stopped_early
    assert trials[0].intermediate_values == dict(enumerate(curve(result.points[0]), 1))
