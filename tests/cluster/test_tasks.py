import _thread
import importlib
import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info

import evoray as er
from evoray.cluster import capacity, map_tasks, tasks
from evoray.errors import ClusterError
from tests.search.objectives import BOX, MIXED, Counted, mixed_loss, sphere

pytestmark = pytest.mark.usefixtures("local_ray")


@pytest.mark.parametrize("searcher", er.searchers.names())
def test_one_seed_gives_one_history_inline_and_on_ray(searcher):
    search = partial(er.minimize, mixed_loss, MIXED, searcher, 60, 0)
    on_ray = search(cluster="local")
    assert on_ray.history.equals(search(cluster="inline").history)
    assert not on_ray.timings["worker"].str.endswith(f":{os.getpid()}").any()


@pytest.mark.parametrize("share", [1, 0.5])
@pytest.mark.parametrize("populations", [1, 3])
def test_random_delays_and_more_workers_change_nothing(share, populations):
    def objective(x, seed):
        time.sleep(np.random.default_rng().exponential(0.002))
        return x[9] if seed % 10 == 0 else sphere(x) + seed % 3

    search = partial(
        er.minimize, objective, BOX, "dmo", 200, 0, populations=populations, noisy=True
    )
    assert search(cluster="local", resources={"CPU": share}).history.equals(search().history)


def test_a_vectorised_objective_gives_the_same_bits():
    weights = np.random.default_rng(0).random((4, 500), dtype=np.float32)

    def objective(x):
        return (x.astype(np.float32) @ weights).std(axis=1)

    search = partial(er.minimize, objective, BOX, "pso", 200, 0, vectorized=7)
    assert search(cluster="local").history.equals(search().history)


def test_auto_never_moves_a_users_objective_to_the_embedded_ray():
    objective = Counted(sphere)
    er.minimize(objective, BOX, "pso", 50, 0)
    assert len(objective.calls) == 50


def test_slow_work_that_is_safe_to_move_goes_to_ray_and_quick_work_stays():
    def pid_after(seconds):
        time.sleep(seconds)
        return os.getpid()

    assert set(map_tasks(pid_after, [0] * 20)) == {os.getpid()}
    pids = map_tasks(pid_after, [0.1] * 12)
    assert pids[0] == os.getpid() != pids[-1]


@pytest.mark.parametrize("cpus", [1, 2])
def test_threads_follow_the_cpus_asked_for(cpus):
    def threads(_):
        return max(pool["num_threads"] for pool in threadpool_info())

    for cluster in "inline", "local":
        assert map_tasks(threads, [0], cluster=cluster, resources={"CPU": cpus}) == [cpus]


def test_the_objective_is_unpacked_once_a_worker_and_its_arrays_are_writable():
    scratch = np.zeros(1)

    def objective(x):
        time.sleep(0.002)
        scratch[0] += 1
        return scratch[0]

    result = er.minimize(objective, BOX, "pso", 200, 0, cluster="local")
    assert (result.values == 1).sum() == result.timings["worker"].nunique()


def test_searches_inside_tasks_do_not_deadlock():
    def best(cluster, seed):
        return er.minimize(sphere, BOX, "pso", 60, seed, cluster=cluster).value

    nested = map_tasks(partial(best, "local"), range(4), cluster="local")
    assert nested == [best("inline", seed) for seed in range(4)]


def test_an_error_in_a_task_arrives_as_itself():
    with pytest.raises(ZeroDivisionError):
        map_tasks(lambda n: 1 / n, [1, 0], cluster="local")


def test_an_edited_module_is_loaded_again_by_workers(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for answer in 1, 222:
        (tmp_path / "edited.py").write_text(f"def f(x):\n    return {answer}\n")
        sys.modules.pop("edited", None)
        function = importlib.import_module("edited").f
        assert set(er.minimize(function, BOX, "random", 20, 0, cluster="local").values) == {answer}
    del sys.modules["edited"]


def test_workers_see_a_modules_present_state_the_folder_and_the_environment(tmp_path, monkeypatch):
    source = """
import os
from pathlib import Path

SHIFT = 0

def f(x):
    value = SHIFT + int(Path("number").read_text()) + int(os.environ["EVORAY_TEST_NUMBER"])
    return value
"""
    (tmp_path / "configured.py").write_text(source)
    (tmp_path / "number").write_text("20")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EVORAY_TEST_NUMBER", "3")
    module = importlib.import_module("configured")
    module.SHIFT = 100
    assert set(er.minimize(module.f, BOX, "random", 20, 0, cluster="local").values) == {123}
    del sys.modules["configured"]
    monkeypatch.delenv("EVORAY_TEST_NUMBER")
    assert not any(map_tasks(os.getenv, ["EVORAY_TEST_NUMBER"] * 8, cluster="local"))


def test_a_captured_lock_fails_at_once_by_name():
    guard = threading.Lock()

    def objective(x):
        with guard:
            return sphere(x)

    with pytest.raises(er.InputError, match=r"'guard'.*lock"):
        er.minimize(objective, BOX, cluster="local")


def test_more_cpus_than_any_node_has_is_an_error():
    with pytest.raises(ClusterError, match="each task needs 999 CPU, but no node has more than"):
        er.minimize(sphere, BOX, resources={"CPU": 999})


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_candidate_that_loops_forever_is_killed_with_its_programs(tmp_path):
    def objective(n):
        if n == 0:
            child = subprocess.Popen(["sleep", "300"], env={}, start_new_session=True)
            daemon = subprocess.getoutput("setsid sleep 300 >/dev/null 2>&1 & echo $!")
            (tmp_path / "pids").write_text(f"{os.getpid()} {child.pid} {daemon}")
            sum(range(10**15))  # Holds the interpreter lock throughout.
        time.sleep(0.6)
        return n

    search = partial(er.minimize, objective, er.Integer(0, 7), "random", 8, 0, start=0)
    result = search(evaluation_timeout=2, run_dir=tmp_path / "run")
    # The last candidates queued for longer than the timeout.
    assert result.history["status"].tolist() == ["timeout"] + ["ok"] * 7
    assert all(is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split())
    assert search(run_dir=tmp_path / "run").history.equals(result.history)


def test_set_up_is_once_per_worker_and_outside_the_timeout_also_after_a_kill(tmp_path):
    def load():
        with (tmp_path / "loads").open("a") as loads:
            loads.write(f"{os.getpid()}\n")
        time.sleep(1.2)
        return threading.Lock(), os.getpid()

    def objective(n, context):
        time.sleep(300 * (n == 1))
        return context[1] - os.getpid()

    options = {"setup": load, "evaluation_timeout": 1, "resources": {"CPU": 2}}
    result = er.minimize(objective, er.Integer(0, 5), "ga", 6, 0, start=[*range(6)], **options)
    assert result.history["status"].tolist() == ["ok", "timeout"] + ["ok"] * 4
    assert result.history["value"].abs().max() == 0
    loads = (tmp_path / "loads").read_text().split()
    assert 1 < len(loads) == len(set(loads))
    with pytest.raises(er.ObjectiveError, match=r"set-up failed on .*ZeroDivisionError"):
        er.minimize(objective, er.Integer(0, 5), setup=lambda: 1 / 0, cluster="local")


def test_a_crash_is_retried_and_a_candidate_that_always_crashes_fails_alone(tmp_path):
    def objective(n):
        if n == 100 or (n == 50 and not (tmp_path / "crashed").exists()):
            (tmp_path / ("crashed" if n == 50 else f"attempt{os.getpid()}")).touch()
            os._exit(1)
        return n

    start = list(range(120))
    result = er.minimize(objective, er.Integer(0, 119), "ga", 120, 0, start=start, cluster="local")
    assert result.errors == {100: "it crashed its worker"}
    assert result.history.loc[100, "status"] == "crashed"
    assert (tmp_path / "crashed").exists()
    assert len(list(tmp_path.glob("attempt*"))) == 4


def test_max_time_cancels_running_work_and_gives_a_prefix():
    def objective(n):
        time.sleep(0 if n < 3 else 300)
        return n

    options = {"start": list(range(10)), "max_time": 3, "resources": {"CPU": 2}}
    result = er.minimize(
        objective, er.Integer(0, 9), "random", 10, 0, evaluation_timeout=200, **options
    )
    assert (result.stopped, result.points) == ("max_time", [0, 1, 2][: result.evaluations])
    assert map_tasks(abs, [-1], resources={"CPU": 2}) == [1]


def test_a_simulators_files_come_back_from_workers(tmp_path):
    def simulate(n, workdir):
        subprocess.run(f"echo {n} > out.txt; echo careful >&2", shell=True, cwd=workdir)
        return n

    options = {"cluster": "local", "run_dir": tmp_path, "keep": "*.txt", "start": [5, 6]}
    er.minimize(simulate, er.Integer(0, 9), "random", 2, 0, **options)
    assert (tmp_path / "evaluations/1/out.txt").read_text() == "6\n"
    assert (tmp_path / "evaluations/1/stderr.txt").read_text() == "careful\n"


class OneByOne:
    def run(self, task):
        while True:
            yield task.space.sample(task.rng, 1)


@pytest.mark.parametrize(
    ("searcher", "seed", "remedy"),
    [
        (er.searchers.Random(population=1), 0, "`asynchronous=True` never waits"),
        (OneByOne(), None, "`populations="),
        (er.searchers.Random(population=1), None, ""),
    ],
    ids=["ordered", "generator", "asynchronous"],
)
def test_a_search_that_cannot_fill_the_cluster_says_what_would(
    monkeypatch, caplog, searcher, seed, remedy
):
    monkeypatch.setattr(capacity, "JUDGE_AFTER_SECONDS", 0.3)
    options = {"cluster": "local", "max_time": 1}
    er.minimize(lambda x: time.sleep(0.02) or 0, BOX, searcher, 200, seed, **options)
    assert caplog.text.count("workers busy") == bool(remedy)
    assert remedy in caplog.text


def test_a_slight_overrun_ends_and_kills_nothing_else(tmp_path):
    def objective(n):
        with (tmp_path / "calls").open("a") as calls:
            print(n, file=calls)
        time.sleep([0.15, 0.52, 0.15, 0.9][n % 4])
        return n

    options = {"evaluation_timeout": 0.5, "start": list(range(16))}
    result = er.minimize(objective, er.Integer(0, 15), "random", 16, 0, **options)
    assert result.history["status"].tolist() == ["ok", "timeout"] * 8
    assert sorted(map(int, (tmp_path / "calls").read_text().split())) == list(range(16))


@pytest.mark.parametrize("seconds", [0, 1.02, 300])
def test_a_timed_out_simulation_leaves_its_files_and_no_folder(tmp_path, seconds):
    def simulate(n, workdir):
        (tmp_path / "where").write_text(str(workdir))
        if not seconds:  # The worker stalls at its very last step, and is killed there.
            Path.rmdir = lambda _: time.sleep(300)
        script = f"echo half > out.txt; echo stuck >&2; sleep {seconds}"
        return subprocess.call(script, shell=True, cwd=workdir) + n

    options = {"run_dir": tmp_path / "run", "keep": "*.txt", "evaluation_timeout": 1}
    with pytest.raises(er.ObjectiveError, match="still running after 1 s\nstuck"):
        er.minimize(simulate, er.Integer(0, 9), "random", 1, 0, **options)
    kept = {path.name: path.read_text() for path in tmp_path.glob("run/evaluations/0/*")}
    assert kept == {"out.txt": "half\n", "stderr.txt": "stuck\n"}
    assert not os.path.lexists((tmp_path / "where").read_text())


def test_evaluations_that_turn_slow_are_journalled_within_a_second(tmp_path):
    def objective(x):
        if (tmp_path / "slow").exists():
            time.sleep(0.1)
            with (tmp_path / "slow").open("a") as finished:
                finished.write(".")
        return sphere(x)

    unjournalled = []

    def watch():
        while len(unjournalled) < 20:
            time.sleep(0.1)
            finished = (tmp_path / "slow").stat().st_size
            unjournalled.append(500 + finished - er.load_run(tmp_path / "run").evaluations)
        _thread.interrupt_main()

    def turn_slow(result):
        (tmp_path / "slow").touch()
        threading.Thread(target=watch).start()

    options = {"cluster": "local", "run_dir": tmp_path / "run", "callback": turn_slow}
    with pytest.raises(KeyboardInterrupt):
        er.minimize(objective, BOX, er.searchers.Random(500), 1000, 0, **options)
    assert (tmp_path / "slow").stat().st_size > 25
    assert max(unjournalled) <= 2 * 10


def test_options_and_odd_answers_give_the_inline_history():
    def careless(point):
        point["layers"].append(1)
        if point["n"] == 3:
            sys.exit("diverged")
        return {5: 10**400, 7: (1, 2)}.get(point["n"], len(point["layers"]))

    space = {"layers": er.Choice([[8], [4, 8]]), "n": er.Integer(0, 19)}
    search = partial(er.minimize, careless, space, "random", 40, 0)
    assert search().failures == 6
    assert search(cluster="local").history.equals(search().history)


def test_a_worker_that_joins_late_gets_the_objective_too(tmp_path):
    def objective(x):
        if x[0] > 4.9 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        time.sleep(0.002)
        return os.getpid()

    pids = er.minimize(objective, BOX, "random", 2500, 3, cluster="local").values
    assert (tmp_path / "died").exists()
    assert len(set(pids)) >= 3


def test_quick_batches_share_tasks_which_make_way_for_others_and_may_die(tmp_path):
    def objective(x):
        import ray

        if (tmp_path / "die").exists() and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        task = hash(ray.get_runtime_context().get_task_id()) % 2**40
        return er.Outcome(sphere(x), metrics={"task": task})

    def disturb(result):
        if result.evaluations == 1000:
            assert map_tasks(abs, [-1, -2], cluster="local") == [1, 2]
        if result.evaluations == 2000:
            (tmp_path / "die").touch()

    result = er.minimize(objective, BOX, "pso", 3000, 0, cluster="local", callback=disturb)
    assert (tmp_path / "died").exists()
    assert np.array_equal(result.values, er.minimize(sphere, BOX, "pso", 3000, 0).values)
    assert result.history["metric_task"].nunique() < 3000 / 20 / 2


def test_workers_that_cannot_reach_the_drivers_socket_answer_through_ray(monkeypatch):
    class Elsewhere(tasks.Channels):
        def __init__(self):
            super().__init__()
            self.address += "-on-another-machine"

    monkeypatch.setattr(tasks, "Channels", Elsewhere)
    search = partial(er.minimize, sphere, BOX, "pso", 200, 0)
    assert search(cluster="local").history.equals(search().history)
