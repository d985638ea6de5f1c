import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import evoray as er
from evoray.errors import StorageError
from tests.search.objectives import BOX, MIXED, Counted, mixed_loss, sphere

PROBES = 3
"""The stored points that a resume evaluates again."""
SCRIPT = """
import os, signal, sys, time
import numpy as np
import evoray as er

DATA = np.load("data.npy")
SCALE = 2
calls = 0

def distance(x):
    return ((x - DATA) ** 2).sum()

def objective(x):
    global calls
    calls += 1
    with open("calls", "a") as log:
        log.write(".")
    if str(calls) == os.environ.get("KILL_AT"):
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return SCALE * distance(x)

er.minimize(objective, er.Box([-5] * 4, 5), "dmo", int(os.environ.get("BUDGET", 100)), seed=0,
            run_dir="run", accept_edits="accept" in sys.argv)
"""


class Project:
    def __init__(self, folder):
        self.folder = folder
        np.save(folder / "data.npy", np.ones(4))
        self.write(SCRIPT)

    def write(self, text):
        (self.folder / "script.py").write_text(text)

    def start(self, *arguments, preexec_fn=None, **environment):
        return subprocess.Popen(
            [sys.executable, "script.py", *arguments],
            cwd=self.folder,
            env=os.environ | environment,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=preexec_fn,
        )

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).communicate()[1]

    def wait_for_calls(self, count, process):
        while self.calls < count and process.poll() is None:
            time.sleep(0.001)

    @property
    def calls(self):
        log = self.folder / "calls"
        return log.stat().st_size if log.exists() else 0

    def matches_an_undisturbed_run(self, budget=100):
        expected = er.minimize(lambda x: 2 * sphere(x), BOX, "dmo", budget, seed=0)
        return er.load_run(self.folder / "run").history.equals(expected.history)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_killed_at_47_of_100_and_resumed_in_a_new_process(project):
    project.run(KILL_AT="47")
    partial_run = er.load_run(project.folder / "run")
    assert (partial_run.evaluations, partial_run.stopped) == (46, "interrupted")
    assert project.run() == ""
    assert project.calls == 101 + PROBES
    assert project.matches_an_undisturbed_run()


def test_killed_at_twenty_random_moments(project):
    rng = random.Random(0)
    for _ in range(20):
        process = project.start(BUDGET="3000", PAUSE="0.0002")
        project.wait_for_calls(project.calls + rng.randint(1, 80), process)
        time.sleep(rng.random() / 500)
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
    project.run(BUDGET="3000")
    assert project.matches_an_undisturbed_run(3000)
    assert 3000 <= project.calls <= 3000 + 20 * (1 + PROBES)


def test_a_run_can_be_read_but_not_written_while_it_goes_and_ctrl_c_stops_it(project):
    process = project.start(PAUSE="0.2")
    project.wait_for_calls(3, process)
    running = er.load_run(project.folder / "run")
    assert running.stopped == "running"
    assert running.evaluations >= 2
    assert "another process is writing" in project.run()
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert er.load_run(project.folder / "run").stopped == "interrupted"
    project.run()
    assert project.matches_an_undisturbed_run()


def test_a_disk_that_fills_gives_a_clear_error_and_the_run_resumes(project):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6001, 6001))

    assert "cannot write to run: File too large" in project.run(preexec_fn=limit_file_size)
    assert 10 < project.calls < 100
    project.run()
    assert project.calls == 101 + PROBES
    assert project.matches_an_undisturbed_run()


@pytest.mark.parametrize(("old", "new"), [("** 2", "** 4"), ("SCALE = 2", "SCALE = 3")])
def test_an_edited_objective_is_refused_until_it_is_accepted_once(project, old, new):
    project.run(KILL_AT="47")
    project.write(SCRIPT.replace(old, new))
    assert "was run with another objective" in project.run()
    assert project.run("accept") == ""
    assert project.run(BUDGET="120") == ""
    assert er.load_run(project.folder / "run").evaluations == 120


def test_other_data_is_refused_but_edits_that_change_no_value_are_free(project):
    project.run(KILL_AT="47")
    project.write(SCRIPT.replace("    calls += 1\n", "    calls += 1\n    print(calls)\n"))
    assert project.run() == ""
    np.save(project.folder / "data.npy", np.zeros(4))
    assert "or on other data" in project.run()


def test_a_project_that_has_moved_still_resumes(project, tmp_path_factory):
    project.write(SCRIPT.replace('open("calls"', 'open(os.path.dirname(__file__) + "/calls"'))
    project.run(KILL_AT="47")
    project.folder = project.folder.rename(tmp_path_factory.mktemp("new") / "place")
    assert project.run() == ""
    assert project.calls == 101 + PROBES


@dataclass
class Fit:
    target: np.ndarray

    def __call__(self, x):
        return self.loss(x)

    def loss(self, x):
        return abs(x - self.target).sum()


class Refit(Fit):
    def __init__(self):
        self.calls = 0

    def fit(self, target):
        self.target = target
        return self

    def loss(self, x):
        self.calls += 1
        return super().loss(x)


def clipped(data):
    data = data.copy()
    data[data < 0] = 0
    return data


def test_what_the_objective_changes_as_it_runs_does_not_block_a_second_call(tmp_path):
    model, settings, folds = Ridge(), {"tol": 0.1}, KFold(2)

    def objective(x):
        settings.update(alpha=abs(x[0]))
        return model.set_params(**settings).fit(np.eye(4), x).coef_[0] * folds.n_splits

    for budget in 5, 10:
        assert er.minimize(objective, BOX, "ga", budget, 0, run_dir=tmp_path).evaluations == budget
    folds = KFold(3)
    with pytest.raises(StorageError, match="another objective"):
        er.minimize(objective, BOX, "ga", 15, 0, run_dir=tmp_path)


def test_a_noisy_run_is_not_extended_by_too_little_to_confirm_its_best(tmp_path):
    search = partial(er.minimize, sphere, BOX, "ga", seed=0, noisy=True, run_dir=tmp_path)
    search(100)
    with pytest.raises(StorageError, match="at least 141"):
        search(101)
    assert search(141).interval


def test_a_later_call_that_stops_sooner_hides_nothing(tmp_path):
    whole = er.minimize(sphere, BOX, "ga", 400, 0, run_dir=tmp_path)
    er.minimize(sphere, BOX, "ga", 400, 0, run_dir=tmp_path, stop_at=100)
    assert er.load_run(tmp_path).history.equals(whole.history)


@pytest.mark.parametrize(
    "make",
    [
        Fit,
        lambda data: Fit(data).loss,
        lambda data: lambda x: x @ data,
        lambda data: Refit().fit(data),
        lambda data: lambda x: clipped(data) @ x,
        lambda data: partial(
            lambda model, x: model.predict([x]), Ridge().fit(np.diag(data), range(4))
        ),
        lambda data: partial(lambda curve, x: curve(x[0]), CubicSpline(range(4), data)),
        lambda data: partial(np.dot, data),
        lambda data: lambda x, held={"a": [data]}: x @ held["a"][0],
    ],
)
def test_data_is_found_wherever_the_objective_holds_it(tmp_path, make):
    for _ in range(2):
        er.minimize(make(np.ones(4)), BOX, "ga", 10, 0, run_dir=tmp_path)
    with pytest.raises(StorageError, match="other data"):
        er.minimize(make(np.zeros(4)), BOX, "ga", 10, 0, run_dir=tmp_path)
    accepted = {"accept_edits": True, "run_dir": tmp_path}
    assert er.minimize(make(np.zeros(4)), BOX, "ga", 11, 0, **accepted).evaluations == 11


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"searcher": "ga"}, "its searcher is 'PSO"),
        ({"searcher": er.searchers.PSO(population=9)}, "population=9"),
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"space": er.Box([-4.0] * 4, 5)}, "its space lower"),
        ({"populations": 2}, "its populations"),
        ({"budget": 10}, "already holds 50 evaluations"),
    ],
)
def test_other_settings_are_refused_by_name(tmp_path, change, named):
    arguments = {"space": BOX, "searcher": "pso", "budget": 50, "seed": 0, "run_dir": tmp_path}
    first = er.minimize(sphere, **arguments)
    with pytest.raises(StorageError, match=named):
        er.minimize(sphere, **arguments | change)
    assert er.load_run(tmp_path).history.equals(first.history)


@settings(max_examples=25)
@given(
    st.sampled_from(["ga", "pso", "dmo", "ep", "de", "cmaes"]),
    st.sampled_from([(sphere, BOX), (mixed_loss, MIXED), (np.sum, er.Subset(30, 4))]),
    st.integers(1, 3),
    st.booleans(),
    st.lists(st.integers(1, 300), min_size=2, max_size=4).map(sorted),
)
def test_extending_keeps_every_evaluation_and_pays_for_none_twice(
    tmp_path_factory, name, problem, populations, noisy, budgets
):
    objective, folder = Counted(problem[0]), tmp_path_factory.mktemp("run")
    options = {"populations": populations, "noisy": noisy, "run_dir": folder, "seed": 0}
    earlier = []
    if noisy:  # Each extension needs room for its finals.
        budgets = [budget * 2**turn + 5 * turn for turn, budget in enumerate(budgets[:2])]
    for resumes, budget in enumerate([*budgets, budgets[-1]]):
        result = er.minimize(objective, problem[1], name, budget, **options)
        assert budget == result.evaluations <= len(objective.calls) <= budget + PROBES * resumes
        assert result.values[: len(earlier)].tolist() == earlier
        earlier = result.values.tolist()
    loaded = er.load_run(folder)
    assert loaded.history.equals(result.history)
    assert (loaded.value, loaded.interval, loaded.stopped) == (
        result.value,
        result.interval,
        "budget",
    )
    if not noisy:
        assert not any(b'"epoch"' in path.read_bytes() for path in folder.glob("journal/*"))


def test_a_run_without_a_seed_resumes_under_the_one_it_drew(tmp_path):
    first, again = (er.minimize(sphere, BOX, "ga", 50, run_dir=tmp_path) for _ in range(2))
    assert first.history.equals(again.history)


@dataclass(frozen=True)
class Drifting:
    """Stands for a searcher whose arithmetic differs on another machine."""

    def run(self, task):
        points = task.first_points(10)
        while True:
            losses = yield points
            spread = float(os.environ["SPREAD"])
            points = task.rng.normal(points[losses.argmin()], spread, points.shape)


def test_a_diverging_replay_keeps_everything_goes_on_and_says_so(tmp_path, monkeypatch, caplog):
    objective = Counted(sphere)
    search = partial(er.minimize, objective, BOX, Drifting(), 200, 0, run_dir=tmp_path)
    monkeypatch.setenv("SPREAD", "0.05")
    before = search(callback=lambda result: result.evaluations >= 70)
    monkeypatch.setenv("SPREAD", "0.04")
    after = search()
    assert "All 70 evaluations are kept" in caplog.text
    assert after.history[:70].equals(before.history)
    assert after.value < before.value
    caplog.clear()
    assert search().history.equals(after.history)
    assert er.load_run(tmp_path).history.equals(after.history)
    assert (len(objective.calls), caplog.text) == (200 + 2 * PROBES, "")


def test_a_run_of_nothing_but_failures_starts_afresh_once_the_objective_is_mended(tmp_path):
    with pytest.raises(er.ObjectiveError):
        er.minimize(lambda x: x[9], BOX, "pso", 100, 0, run_dir=tmp_path)
    result = er.minimize(sphere, BOX, "pso", 100, 0, run_dir=tmp_path)
    assert result.history.equals(er.minimize(sphere, BOX, "pso", 100, 0).history)
    assert er.load_run(tmp_path).history.equals(result.history)


def test_failures_constraints_and_several_objectives_survive_on_object_storage():
    def objective(x):
        return (sphere(x), sphere(x + 1)) if x[0] > -4 else x[9]

    url = f"memory://runs/{uuid.uuid4()}"
    options = {"constraints": lambda x: x[1], "start": [-4.5, 0.1, 0.1, 0.1]}
    search = partial(er.minimize, objective, BOX, "nsga2", 300, 0, **options)
    search(run_dir=url, callback=lambda result: result.evaluations > 100)
    expected = search()
    assert expected.failures
    assert search(run_dir=url).history.equals(expected.history)
    assert er.load_run(url).front.equals(expected.front)


def test_a_simulator_gets_a_folder_and_its_files_and_error_output_come_back(tmp_path):
    def simulate(x, workdir):
        script = f'ls > seen.log; echo {x} > out.log; touch big.tmp; echo "at {x}" >&2; exit {x}'
        subprocess.run(["sh", "-c", script], cwd=workdir, check=True)
        return x

    result = er.minimize(simulate, er.Integer(0, 1), "random", 2, 0, run_dir=tmp_path, keep="*.log")
    for evaluation, x in enumerate(result.points):
        kept = {p.name: p.read_text() for p in (tmp_path / f"evaluations/{evaluation}").iterdir()}
        assert kept == {"seen.log": "seen.log\n", "out.log": f"{x}\n", "stderr.txt": f"at {x}\n"}
    assert re.search(r"exit status 1\..*\nat 1$", result.errors[result.points.index(1)])


def test_format_1_still_opens():
    result = er.load_run(Path(__file__).parent / "format_1")
    assert json.loads((Path(__file__).parent / "format_1/run.json").read_text())["format"] == 1
    assert (result.evaluations, result.failures, result.stopped) == (12, 1, "budget")
    assert result.errors == {0: "the objective returned None"}
    assert result.values[1:].tolist() == [mixed_loss(point) for point in result.points[1:]]


def test_simulations_in_two_threads_keep_their_own_error_output(tmp_path, capfd):
    def search(name):
        def simulate(x, workdir):
            subprocess.run(f"echo {name} >&2; sleep 0.01; echo {name} >&2", shell=True)
            return x

        er.minimize(simulate, er.Real(0, 1), "random", 10, 0, run_dir=tmp_path / name)
        return [path.read_text() for path in tmp_path.glob(f"{name}/evaluations/*/stderr.txt")]

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(search, "ab")) == [["a\na\n"] * 10, ["b\nb\n"] * 10]
    os.write(2, b"still here")
    assert capfd.readouterr().err == "still here"
