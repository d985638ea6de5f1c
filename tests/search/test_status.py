import json
import shutil
import time
from functools import partial

import numpy as np
import pytest

import evoray as er
from evoray.cluster.mapping import run_tasks
from evoray.search.resume.following import Follower
from evoray.search.watching.listing import RunList
from evoray.storage import files, heartbeat
from evoray.storage.folder import RunFolder, open_run
from tests.released import recipes
from tests.search.objectives import BOX, sphere

NASTY = "too \x1b[2Jhot\n[bold]"


@pytest.fixture(autouse=True)
def quick_heartbeat(monkeypatch):
    monkeypatch.setattr(heartbeat, "DISK_SECONDS", 0.003)
    monkeypatch.setattr(heartbeat, "STORE_SECONDS", 0.003)
    monkeypatch.setattr("evoray.storage.journal.SYNC_SECONDS", 0.003)


def fragile(x):
    if x[0] > 2:
        raise ValueError(NASTY)
    return None if x[1] > 3 else sphere(x)


def when(condition, look):
    deadline = time.monotonic() + 30
    while not condition(found := look()):
        assert time.monotonic() < deadline, found
        time.sleep(0.003)
    return found


def listed_at(done, run):
    when(lambda beat: beat.get("done") == done, RunFolder(run).last_heartbeat)
    return RunList(run).refresh()["."]


def watched_at(evaluation, objective, look):
    """The objective, which calls `look` in the middle of one evaluation; and what that gave."""
    calls, seen = iter(range(10**6)), []

    def watched(x):
        if next(calls) == evaluation:
            seen.append(look())
        return objective(x)

    return watched, seen


@pytest.mark.parametrize("scheme", ["", "memory://"])
def test_a_search_that_runs_and_then_has_finished(tmp_path, scheme):
    run = f"{scheme}{tmp_path}/run"

    def look():
        listed = listed_at(25, run)
        return listed, when(lambda status: status.done == 25, partial(er.status, run))

    objective, seen = watched_at(25, fragile, look)
    result = er.minimize(objective, BOX, "random", 60, 0, run_dir=run, max_time=3000)
    for status in seen[0]:
        assert (status.state, status.total, status.busy, status.workers) == ("running", 60, 1, 1)
        assert status.value == np.nanmin(result.values[:25])
        assert status.failures == np.isnan(result.values[:25]).sum()
        assert 0 <= status.seconds_left < 3000
    for status in RunList(run).refresh()["."], er.status(run):
        assert (status.state, status.reason, status.done) == ("finished", "budget", 60)
        assert (status.value, status.failures) == (result.value, result.failures)
        assert (status.busy, status.seconds_left, status.resume) == (None, None, None)
    assert np.array_equal(status.best, result.best)
    assert (
        status.failure_reasons == result.history.error[lambda e: e != ""].value_counts().to_dict()
    )


def test_a_killed_search_is_read_from_its_journal_and_its_pace_outlasts_it(tmp_path):
    run, copy = tmp_path / "run", tmp_path / "my copy"

    def kill():
        listed_at(20, run)
        shutil.copytree(run, copy, ignore=shutil.ignore_patterns("*.partial"))

    first = er.minimize(watched_at(20, sphere, kill)[0], BOX, "random", 50, 0, run_dir=run)
    beat = json.loads((copy / "status.json").read_text()) | {"done": 3, "cost": 60}
    (copy / "status.json").write_text(json.dumps(beat | {"host": "elsewhere"}))
    assert er.status(copy).state == "running"
    (copy / "status.json").write_text(json.dumps(beat))
    (copy / "command.json").write_text("{}")
    for status in er.status(copy), RunList(tmp_path).refresh()["my copy"]:
        assert (status.state, status.reason, status.done) == ("interrupted", "killed", 20)
        assert (status.seconds_left, status.resume) == (None, f"evoray resume '{copy}'")

    def objective(x):
        if np.array_equal(x, first.points[20]):
            seen.append(listed_at(20, copy))
        return sphere(x)

    seen = []
    er.minimize(objective, BOX, "random", 50, 0, run_dir=copy)
    assert seen[0].seconds_left == pytest.approx(30 * 60, abs=60)


def test_how_a_search_went_wrong(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        er.minimize(watched_at(7, sphere, interrupt)[0], BOX, "de", 50, 0, run_dir=tmp_path / "a")
    with pytest.raises(er.ObjectiveError):
        er.minimize(lambda x: 1 / 0, BOX, "de", 50, 0, run_dir=tmp_path / "b")
    listed = RunList(tmp_path).refresh()
    for stopped, failed in listed.values(), map(er.status, sorted(tmp_path.iterdir())):
        assert (stopped.state, stopped.reason, stopped.done) == ("interrupted", None, 7)
        assert (failed.state, failed.value, failed.resume) == ("failed", None, stopped.resume)
        assert "ZeroDivisionError" in failed.reason and "Python call" in failed.resume


def test_fronts_constraints_and_noise(tmp_path):
    def search(name, objective, **options):
        result = er.minimize(objective, BOX, "auto", 60, 0, run_dir=tmp_path / name, **options)
        return result, er.status(tmp_path / name), RunList(tmp_path).refresh()[name].line()

    result, status, line = search("front", lambda x: (x[0], -x[0] + x[1]), objectives=["a", "b"])
    assert (status.front, status.value) == (len(result.front), result.front["a"].min())
    assert f"front of {status.front}" in line and "best       a = " in repr(status)
    result, status, line = search("never", sphere, constraints=lambda x: 1 + x[0] ** 2)
    assert (status.feasible, status.value) == (False, result.value) and "(infeasible)" in line
    result, status, line = search("noisy", lambda x, seed: sphere(x) + np.sin(seed), noisy=True)
    assert (status.value, status.interval) == (result.value, result.interval)
    assert f"best {result.value:.6g}," in line


def test_ask_and_tell(tmp_path):
    with er.Search(BOX, "de", 30, run_dir=tmp_path) as search:
        for candidate in search.ask(7)[:4]:
            search.tell(candidate.id, sphere(candidate.point))
        status = when(lambda status: status.seconds_left is not None, partial(er.status, tmp_path))
        assert (status.state, status.done, status.total, status.busy) == ("running", 4, 30, 3)
    for status in er.status(tmp_path), RunList(tmp_path).refresh()["."]:
        assert (status.state, status.done, status.busy) == ("waiting", 4, 3)
    assert "3 awaiting a result" in repr(status) and "evoray tell" in status.resume


def test_another_kind_of_run_counts_its_stage_with_what_earlier_calls_did(tmp_path):
    def fold(number):
        if number == 3:
            status = when(lambda status: status.done == 9, partial(er.status, tmp_path))
            assert (status.state, status.unit, status.busy) == ("running", "folds", 1)
            assert status.seconds_left is not None
            raise ValueError("no rank")

    with pytest.raises(ValueError, match="no rank"), open_run(tmp_path, "select", dict):
        list(run_tasks(fold, [0, 1, 2, 3], cluster="inline", progress="folds", total=10))
    status = er.status(tmp_path)
    assert (status.kind, status.state, status.reason) == ("select", "failed", "ValueError: no rank")
    assert status.line() == "9/10 folds (90%)"
    with open_run(tmp_path, "select", dict):
        pass
    assert (er.status(tmp_path).state, er.status(tmp_path).reason) == ("finished", None)


@pytest.mark.parametrize(
    "content", ["", "[]", '{"done": "many", "state": 1, "value": NaN, "updated": 1e999}', None]
)
def test_a_heartbeat_that_is_damaged_or_cannot_be_written_costs_nothing(tmp_path, content):
    search = partial(er.minimize, sphere, BOX, "de", seed=0, run_dir=tmp_path)
    search(10)
    (path := tmp_path / "status.json").unlink()
    path.mkdir() if content is None else path.write_text(content)
    for status in er.status(tmp_path), RunList(tmp_path).refresh()["."]:
        assert (status.state, status.done) == ("finished", 10)
    assert search(20).evaluations == er.status(tmp_path).done == 20


def test_a_journal_that_has_lost_its_end_is_not_taken_for_a_plain_interruption(tmp_path):
    er.minimize(sphere, BOX, "de", 10, 0, run_dir=tmp_path)
    (tmp_path / "journal/00000001.bin").write_bytes(b"not a journal" * 100)
    status = er.status(tmp_path)
    assert (status.state, status.done) == ("interrupted", 0) and "damaged" in status.reason


def test_released_runs_are_listed_and_their_journals_read_once(monkeypatch):
    runs = RunList(recipes.STORED / "runs")
    first = runs.refresh()
    assert first.keys() == {path.name for path in (recipes.STORED / "runs").iterdir()}
    assert first["constrained"].done == 60
    assert {status.state for status in first.values()} <= {"finished", "interrupted"}
    monkeypatch.delattr(Follower, "refresh")
    assert runs.refresh() == first


def test_the_command(cli, tmp_path, monkeypatch):
    run = tmp_path / "group" / "a\x1b[31m"
    result = er.minimize(fragile, BOX, "random", 40, 0, run_dir=run)
    done = cli("status", run)
    assert (done.status, done.err) == (0, "")
    assert "finished: the budget is spent" in done.out and "40/40 evaluations" in done.out
    assert r"ValueError: too \x1b[2Jhot [bold]" in done.out and "\x1b" not in done.out
    assert json.loads(cli("status", run, "--json").out)["best"] == result.best.tolist()

    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/run.json").write_text("{")
    (tmp_path / "link").symlink_to(run)
    shutil.copytree(run, run / "nested")
    monkeypatch.delattr(files.Files, "open")  # A finished run is listed without its journal.
    broken, listed = cli("status", tmp_path).out.splitlines()
    assert broken.split()[:2] == ["broken", "damaged"] and "run.json is damaged" in broken
    assert listed.split()[:4] == [r"group/a\x1b[31m", "search", "finished", "40/40"]
    shutil.copytree(run, tmp_path / "memory::x")
    listed = json.loads(cli("status", tmp_path, "--json").out)
    assert [each["state"] for each in listed] == ["damaged", "finished", "damaged"]
    for name, words in {
        "broken": "run.json is damaged",
        "missing": "does not exist",
        "link/journal": "holds no runs",
    }.items():
        done = cli("status", tmp_path / name)
        assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and words in done.err
    with pytest.raises(er.InputError, match="not a Result"):
        er.status(result)


def test_a_search_that_hangs_is_said_to_have_stalled(tmp_path, monkeypatch):
    monkeypatch.setattr("evoray.progress.stage.STALL_SECONDS", 0.05)
    look = partial(when, lambda status: status.stalled, partial(er.status, tmp_path))
    objective, seen = watched_at(25, sphere, look)
    er.minimize(objective, BOX, "random", 60, 0, run_dir=tmp_path)
    assert seen[0].seconds_left is None and "stalled    no result for" in repr(seen[0])
    assert er.status(tmp_path).stalled is None


def test_failures_that_differ_only_in_their_numbers_have_one_reason(tmp_path):
    def solve(x):
        if x[0] < 0:
            raise ValueError(f"solver 2 diverged at {x[1]} after {1e-9 * x[0]:.1e} s")
        return 1 / 0 if x[0] > 4 else 1.0

    first = np.array(er.minimize(solve, BOX, "random", 200, 0, run_dir=tmp_path).points)[:, 0]
    (diverged, many), (divided, few) = er.status(tmp_path).failure_reasons.items()
    assert (many, few) == ((first < 0).sum(), (first > 4).sum())
    assert diverged.startswith("ValueError: solver 2 diverged at # after # s (")
    assert divided.startswith("ZeroDivisionError") and "#" not in divided
