import json
import subprocess
import sys

import numpy as np
import pytest

import evoray as er
from evoray.errors import InputError
from evoray.reports.charts.description import Bars
from evoray.reports.charts.interactive import to_plotly
from evoray.reports.search.catalogue import PLOTS, plots_for
from evoray.reports.search.convergence import overlay
from evoray.search.digest import SearchDigest

BOX = er.Box([0, 0], 1)
SPACE = {
    "rate": er.Real(0.5, 2, log=True),
    "decay": er.Real(0.001, 1000),
    "depth": er.Integer(1, 3),
    "fixed": 7,
    "kind": ["tree", None, "linear", 1],
    "leaves": er.Integer(2, 4096, log=True, when={"kind": "tree"}),
}


def chart(name, result, **options):
    digest = SearchDigest(result)
    [plot] = [plot for plot in plots_for(digest) if plot.name == name]
    return plot.chart(digest, **options)


def mark(panel, name):
    [found] = [each for each in panel.marks if each.name == name]
    return found


def run_on(result, workers, ends, seconds):
    """Rewrites who ran each evaluation, and when."""
    history, rows = result._history, slice(result.evaluations)
    history.workers = {f"w{number:04}": number for number in range(np.max(workers) + 1)}
    history.worker_of[rows], history.seconds[rows] = workers, seconds
    history.finished[rows] = 1.7e9 + np.asarray(ends)
    return result


def returning(values, **options):
    left = iter(values)
    return er.minimize(lambda x: next(left), BOX, "random", len(values), 0, **options)


@pytest.fixture(scope="module")
def tuned():
    """Its `decay` ends up spanning decades, and its `rate` does not."""

    def objective(point):
        return np.nan if point["kind"] == 1 else point["decay"] + point["rate"]

    return er.minimize(objective, SPACE, "ga", 400, seed=0)


def test_axes_follow_the_space_in_both_libraries(tuned):
    axes = {axes.get_xlabel(): axes for axes in er.reports.plot_parameters(tuned).axes}
    page = [figure["layout"]["xaxis"] for figure in to_plotly(chart("slices", tuned))]
    scales = ["log", "linear", "linear", "linear", "log"]
    assert list(axes) == ["rate", "decay", "depth", "kind", "leaves"]
    assert [each.get_xscale() for each in axes.values()] == [x["type"] for x in page] == scales
    assert axes["rate"].get_xlim() == pytest.approx((0.5, 2), rel=0.06)
    assert 10 ** np.array(page[0]["range"]) == pytest.approx(axes["rate"].get_xlim())
    assert axes["decay"].get_xlim() == pytest.approx((0, 1000), abs=41)
    assert set(axes["depth"].get_xticks() % 1) == {0} and page[2]["tickvals"] == [1, 2, 3]
    labels = [label.get_text() for label in axes["kind"].get_xticklabels()]
    assert labels == page[3]["ticktext"] == ["tree", "None", "linear", "1"]


def test_the_caption_explains_the_ticks(tuned):
    assert "an evaluation without a value" in chart("convergence", tuned).caption


def test_each_dot_is_the_evaluation_that_it_names(tuned):
    _, decay, _, kind, leaves = chart("slices", tuned).panels
    dots, history = mark(decay, "Evaluation"), tuned.history
    assert ([dots.x, dots.y] == history.loc[dots.ids, ["decay", "value"]].to_numpy().T).all()
    assert list(mark(kind, "Failed").ids) == list(tuned.errors)
    assert set(mark(kind, "Failed").x.round()) == {3}
    assert mark(decay, "Best").y == tuned.value
    assert list(mark(leaves, "Evaluation").ids) == list(history.index[history["kind"] == "tree"])


def test_parallel_coordinates_follow_each_scale_and_set_unused_parameters_apart(tuned):
    [panel] = chart("parallel", tuned, names=["rate", "leaves"]).panels
    for line in (each for each in panel.marks if each.ids is not None):
        rows, heights = tuned.history.loc[line.ids[::4]], line.y.reshape(-1, 4)
        shares = np.log(rows["rate"] / 0.5) / np.log(4)
        assert heights[:, 0] == pytest.approx((shares.to_numpy() + 0.04) / 1.08)
        assert list(heights[:, 1] < 0) == list(rows["kind"] != "tree")
    assert {"unused", "none"} <= set(panel.marks[-1].texts)


def test_close_values_get_distinct_entries_in_the_legend():
    [panel] = chart("parallel", returning([1 + step * 1e-6 for step in range(5)])).panels
    names = [each.name for each in panel.marks if each.name]
    assert names == ["1.000004", "1.000003", "1.000002", "1.000001", "1", "Best"]


def test_the_clock_goes_by_finishing_time_and_leaves_a_pause_out():
    result = run_on(returning([1, 3, 2, 0]), [0, 1, 1, 2], [6, 2, 4, 9003], [6, 2, 2, 3])
    drawn = chart("clock", result)
    line = mark(drawn.panels[0], "Best so far")
    assert list(zip(line.x, line.y, strict=True)) == [(2, 3), (4, 2), (6, 1), (9, 0), (9, 0)]
    assert mark(drawn.panels[0], "Pause").x[0] == 6 and "150 minutes" in drawn.caption
    bars = mark(chart("timeline", result).panels[0], "Finished")
    assert list(bars.x) == [0, 0, 2, 6] and list(bars.y) == [2, 1, 1, 0]
    assert bars.lengths == pytest.approx([6, 2, 2, 3], abs=0.02)


def test_runs_share_a_panel_only_if_they_seek_the_same(tmp_path):
    low, failed = returning([3, 1, 2], run_dir=tmp_path), er.Search(BOX, "random", 5, 0)
    high = er.maximize(np.sum, BOX, "random", 9, 0)
    runs = {"a": low, "b": high, "c": returning([5, 4]), "d": failed.result()}
    drawn = overlay({name: SearchDigest(run) for name, run in runs.items()})
    assert [[each.name for each in p.marks if each.name] for p in drawn.panels] == [
        ["a", "c"],
        ["b"],
    ]
    assert "higher is better" in drawn.panels[1].y.label and drawn.caption.endswith("draw: d.")
    [axes] = er.reports.plot_convergence([low, low, tmp_path], by="clock").axes
    assert len({text.get_text() for text in axes.get_legend().get_texts()}) == 3
    assert list(axes.lines[2].get_ydata()) == [3, 1, 1]


@pytest.mark.parametrize(
    ("limit", "pink", "line"), [(2, False, True), (0.5, True, True), (-1, True, False)]
)
def test_the_caption_of_convergence_explains_what_is_drawn(limit, pink, line):
    result = er.minimize(lambda x: x, BOX, "random", 30, 0, constraints=lambda x: x[0] - limit)
    drawn = chart("convergence", result)
    names = {each.name for each in drawn.panels[0].marks}
    assert ("Infeasible" in names) == ("Pink dots are infeasible" in drawn.caption) == pink
    assert ("Best so far" in names) == ("The line is" in drawn.caption) == line
    assert ("No evaluation is feasible" in drawn.caption) != line


def test_each_objective_keeps_its_own_direction():
    result = returning([(1, 1), (3, 2), (2, 0)], objectives={"gain": "max", "cost": "min"})
    gain, cost = chart("convergence", result).panels
    assert list(mark(gain, "Best so far").y) == [1, 3, 3]
    assert list(mark(cost, "Best so far").y) == [1, 0, 0]
    assert SearchDigest(result).best["gain"].tolist() == [3, 2, 1]
    assert list(mark(chart("front", result).panels[0], "Front").ids) == [1, 2]


@pytest.mark.parametrize(("count", "panels"), [(3, 2), (5, 1)])
def test_a_front_of_many_objectives_has_a_line_for_each_point(count, panels):
    result = er.minimize(lambda x: x, er.Box([0] * count, 1), "random", 60, 0)
    drawn = chart("front", result).panels
    ids = np.hstack([each.ids for each in drawn[-1].marks if each.ids is not None])
    assert len(drawn) == panels and set(ids) == set(result.front.index)


def test_constraints_and_metrics():
    def plant(x):
        parts = {"constraints": {"load": x[0] - 0.6}, "metrics": {"hours": x[1]}}
        return er.Outcome(-x[0], equalities={"mass": 0 if x[1] < 0.8 else -1}, **parts)

    result = er.minimize(plant, BOX, "random", 40, 0)
    share, load, mass = chart("constraints", result).panels
    x, y = result.points.T
    assert share.marks[0].y[:-1] == pytest.approx(((x <= 0.6) & (y < 0.8)).reshape(4, 10).mean(1))
    assert list(mark(load, "Violated").ids) == list(np.flatnonzero(x > 0.6))
    assert list(mark(mass, "Violated").ids) == list(np.flatnonzero(y >= 0.8))
    assert list(chart("metrics", result).panels[0].marks[0].y) == list(y)


def test_a_long_search_on_many_workers_is_small_and_keeps_its_rare_events():
    count = 200_000
    values = -np.arange(count, dtype=float)
    values[123_456] = np.nan
    left = iter(values.reshape(-1, 20_000))
    searcher = er.searchers.PSO(population=20_000)
    result = er.minimize(lambda x: next(left), BOX, searcher, count, 0, vectorized=20_000)
    workers = np.arange(count) % 1000
    run_on(result, workers, 1 + np.arange(count) // 1000, np.where(workers < 500, 1, 0.1))
    digest = SearchDigest(result)
    charts = {plot.name: plot.chart(digest) for plot in plots_for(digest) if not plot.slow}
    assert all(len(json.dumps(to_plotly(each))) < 250_000 for each in charts.values())
    assert mark(charts["convergence"].panels[0], "Best so far").y[-1] == result.value
    assert list(mark(charts["convergence"].panels[0], "Failed").ids) == [123_456]
    [panel] = charts["timeline"].panels
    assert list(mark(panel, "Failed").ids) == [123_456] and panel.y.names[-1] == "1 to 25"
    assert set(mark(panel, "Over 75%").y) == set(range(20, 40))
    assert set(mark(panel, "Under 25% busy").y) == set(range(20))
    assert sum(len(each.x) for each in panel.marks if isinstance(each, Bars)) == 41
    assert charts["activity"].panels[0].marks[0].y[:-1].mean() == pytest.approx(550)


def own_loop(answers, space=BOX, **options):
    search = er.Search(space, "random", 20, 0, asynchronous=True, workers=4, **options)
    asked = search.ask(4)
    for candidate, answer in zip(asked[1:], answers, strict=False):
        search.report(candidate.id, 1, np.nan)
        search.tell(candidate.id, answer)
    return search.result()


ODD = {"one": er.Real(2, 2), "only": [np.ones(2)], "all": er.Subset(2, 2, 2), "x": {"y": BOX}}
ODD |= {"huge": er.Real(1e-300, 1e300, log=True), "never": er.Bits(2, when={"n": 0})}
ODD |= {"n": er.Integer(0, 10**15)}
USUAL = {"convergence", "clock", "slices", "parallel"}
UNUSUAL = {
    "none": (lambda: own_loop([]), set()),
    "one": (lambda: returning([0]), USUAL - {"clock"} | {"timeline"}),
    "all failed": (lambda: own_loop([np.nan] * 3), USUAL | {"curves"}),
    "odd parameters": (
        lambda: own_loop([1e308, -1e308, 0], ODD), USUAL | {"curves", "items", "importances"}
    ),
    "never feasible": (
        lambda: returning([(1, 2)] * 3, constraints=lambda x: 1),
        USUAL | {"constraints", "timeline", "importances"},
    ),
    "a prior": (
        lambda: er.minimize(np.sum, BOX, "random", 3, 1, prior=er.minimize(np.sum, BOX, budget=9)),
        USUAL | {"timeline", "importances"},
    ),
    "1,000 dimensions": (
        lambda: er.minimize(np.sum, er.Box([0] * 1000, 1), "random", 9, 0), USUAL | {"timeline"}
    ),
}  # fmt: skip


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", UNUSUAL)
def test_unusual_searches_get_the_plots_that_apply(case):
    make, expected = UNUSUAL[case]
    plots = plots_for(digest := SearchDigest(make()))
    assert {plot.name for plot in plots} == expected
    for plot in (plot for plot in plots if not plot.slow):
        for figure in json.loads(json.dumps(to_plotly(plot.chart(digest)), allow_nan=False)):
            named = {id for trace in figure["data"] for id in trace.get("customdata", ())}
            assert named <= set(digest.ids)


def test_the_page_waits_for_no_plotting_library_and_no_importances(tuned):
    script = "import sys, evoray.reports.search.catalogue, evoray.reports.charts.interactive\n"
    loaded = subprocess.check_output([sys.executable, "-c", script + "print(*sys.modules)"])
    assert not {b"matplotlib", b"plotly", b"scipy.optimize"} & set(loaded.split())
    digest = SearchDigest(tuned)
    assert all(plot.chart(digest).panels for plot in plots_for(digest) if not plot.slow)
    assert "importances" not in vars(digest) and len({plot.name for plot in PLOTS}) == len(PLOTS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: er.reports.plot_convergence(run, by="time"), "evaluations, clock"),
        (lambda run: er.reports.plot_convergence([]), "no result"),
        (lambda run: er.reports.plot_convergence([run, 3]), "not a int"),
        (lambda run: er.reports.plot_convergence(own_loop([])), "no evaluations"),
        (lambda run: er.reports.plot_parallel(run, ["rat"]), "no parameter named 'rat'"),
        (lambda run: er.reports.plot_parameters(run, objective="cost"), "one of value"),
        (lambda run: er.reports.plot_timeline(own_loop([1])), "timed itself"),
        (er.reports.plot_constraints, "no constraints"),
        (er.reports.plot_metrics, "no metrics"),
        (er.reports.plot_items, "no subset"),
    ],
)
def test_mistakes_are_named(tuned, call, message):
    with pytest.raises(InputError, match=message):
        call(tuned)
