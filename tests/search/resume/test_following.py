"""A follower sees, a few bytes at a time, what the search itself holds in memory."""

import fcntl
import shutil
import threading

import numpy as np
import pytest

import evoray as er
from evoray.errors import StorageError
from evoray.search.outcomes import Outcomes
from evoray.search.resume import records
from evoray.search.resume.following import Follower
from evoray.storage import RunFolder, reader, uploads
from tests.released import recipes
from tests.search.objectives import BOX, sphere
from tests.search.simulated import run_on
from tests.storage.mock_store import MockStore


def fragile(x):
    metrics = {"size": abs(x[2])} if x[2] > 0 else {}
    return None if x[0] > 3 else er.Outcome(sphere(x), constraints=x[1], metrics=metrics)


def out_of_order(folder):
    prior = er.minimize(fragile, BOX, "random", 5, 0)
    with er.Search(BOX, "de", 90, 0, asynchronous=True, prior=prior, run_dir=folder) as search:
        search.add([1, -0.1, 1, 1], fragile(np.array([1, -0.1, 1, 1])))
        run_on(search, fragile, 7)
        return search.result()


def two_objectives(folder):
    answers = iter([(1, 2, 3)])
    objective = lambda x: next(answers, None) or (sphere(x), sphere(-x))  # noqa: E731
    return er.minimize(objective, BOX, "random", 60, 0, run_dir=folder)


def noisy_and_extended(folder):
    def noisy(x, seed):
        return sphere(x) + np.sin(seed)

    er.minimize(noisy, BOX, "de", 60, 0, noisy=True, run_dir=folder)
    return er.minimize(noisy, BOX, "de", 150, 0, noisy=True, run_dir=folder)


def mended(folder):
    with pytest.raises(er.ObjectiveError):
        er.minimize(lambda x: None, BOX, "de", 40, 0, run_dir=folder)
    return er.minimize(fragile, BOX, "de", 40, 0, run_dir=folder)


def after_an_outage(folder):
    calls = iter(range(20))
    with pytest.raises(er.ObjectiveError):
        er.minimize(lambda x: sphere(x) + 0 * next(calls), BOX, "de", 90, 0, run_dir=folder)
    return er.minimize(sphere, BOX, "de", 90, 0, run_dir=folder)


def followed(run, copy, step):
    """The follower's result after each `step` bytes of the journal."""
    shutil.copytree(run, copy, ignore=shutil.ignore_patterns("*.bin"))
    follower = Follower(copy)
    for segment in sorted(run.glob("journal/*")):
        content = segment.read_bytes()
        with (copy / "journal" / segment.name).open("ab", buffering=0) as file:
            for at in range(0, len(content), step):
                file.write(content[at : at + step])
                yield follower.refresh()


@pytest.mark.parametrize(
    "search", [out_of_order, two_objectives, noisy_and_extended, mended, after_an_outage]
)
def test_following_and_loading_give_the_search_s_own_result(search, tmp_path, monkeypatch, caplog):
    own = search(tmp_path / "run")
    caplog.clear()
    *earlier, last = followed(tmp_path / "run", tmp_path / "copy", 397)
    monkeypatch.setattr(reader, "READ_BYTES", 1500)
    for result in last, er.load_run(tmp_path / "run"):
        assert result.history.equals(own.history)
        assert result.timings.equals(own.timings)
        assert repr(result) == repr(own)
    assert len({result.evaluations for result in earlier}) > 10
    assert caplog.text == ""


def test_an_earlier_result_stays_as_it_was_and_nothing_new_gives_the_same(tmp_path):
    own = out_of_order(tmp_path / "run")
    results = [(r, r.history.copy()) for r in followed(tmp_path / "run", tmp_path / "copy", 9000)]
    for result, then in results:
        assert result.rows(result.ids).equals(then)
        assert np.array_equal(result.values, own.values[result.ids], equal_nan=True)
    assert any(result.ids[-1] >= len(result.ids) for result, _ in results)
    follower = Follower(tmp_path / "run")
    assert follower.refresh() is follower.refresh()


def test_format_1_is_followed(tmp_path):
    *_, last = followed(recipes.STORED / "runs/constrained", tmp_path / "copy", 1000)
    assert last.history.equals(er.replay(recipes.STORED / "runs/constrained").history)


def test_gaps_keep_their_ids_until_an_epoch_closes_them_or_a_stop_cuts_them_off(tmp_path):
    er.minimize(sphere, BOX, "random", 2, 0, run_dir=tmp_path)
    follower = Follower(tmp_path)
    with RunFolder.open(tmp_path, "search", {}) as run:
        records.write_event(run.journal, "start", first=2, budget=9)
        for id in 6, 2, 4:
            outcomes = Outcomes.of(id, np.array([[np.nan if id == 4 else -id]]))
            outcomes.keys, outcomes.numbers = ("metric:id",), np.array([[id]])
            records.write_outcomes(run.journal, outcomes, np.full((1, 4), id / 10))
        result = follower.refresh()
        assert (result.ids.tolist(), list(result.errors)) == ([0, 1, 2, 4, 6], [4])
        assert (result.stopped, result.value, follower.budget) == ("running", -6, 9)
        records.write_event(run.journal, "stop", reason="max_time", evaluations=3)
        assert (follower.refresh().ids.tolist(), follower.refresh().value) == ([0, 1, 2], -2)
        records.write_event(run.journal, "epoch", keep=True, number=1)
        records.write_event(run.journal, "start", first=5, budget=9)
    closed = follower.refresh()
    assert closed.history.equals(result.history.reset_index(drop=True).rename_axis("evaluation"))
    assert (closed.stopped, list(closed.errors)) == ("interrupted", [3])


def test_on_a_store_each_segment_is_fetched_once_although_it_is_packed(monkeypatch):
    monkeypatch.setattr(uploads, "PACK_SPANS", (16, 4))
    fetched, fetch = [], MockStore.cat_file
    monkeypatch.setattr(MockStore, "cat_file", lambda s, at: fetched.append(at) or fetch(s, at))
    MockStore.objects.clear()
    MockStore.faults.clear()
    for count in range(1, 10):
        with er.Search(BOX, "random", 20, run_dir="mock://writer/run") as search:
            [candidate] = search.ask(1)
            search.tell(candidate.id, sphere(candidate.point))
        follower = Follower("mock://reader/run") if count == 1 else follower  # noqa: F821
        assert follower.refresh().history.equals(search.result().history)
    segments = [path for path in fetched if path.startswith("reader/run/journal")]
    assert len(segments) == len(set(segments))
    assert any("-" in key for key in MockStore.objects)


def test_a_run_that_is_replaced_damaged_or_gone(tmp_path):
    run = tmp_path / "run"
    er.minimize(sphere, BOX, "random", 30, 0, run_dir=run)
    follower = Follower(run)
    for budget, seed in (30, 0), (10, 0), (40, 1):
        shutil.rmtree(run)
        own = er.minimize(sphere, BOX, "random", budget, seed, run_dir=run)
        assert follower.refresh().history.equals(own.history)
    er.minimize(sphere, er.Box([0] * 3, 1), "random", 5, 0, run_dir=tmp_path / "other")
    shutil.copy(tmp_path / "other/journal/00000001.bin", run / "journal/00000001.bin")
    for _ in range(2):
        with pytest.raises(StorageError, match="the journal does not fit"):
            follower.refresh()
    (run / "run.json").write_text((run / "run.json").read_text().replace('"noisy"', '"nosy"'))
    with pytest.raises(StorageError, match="is damaged: it has no setting 'noisy'"):
        follower.refresh()
    shutil.rmtree(run)
    with pytest.raises(StorageError, match="not a run folder"):
        follower.refresh()


def test_watching_writes_nothing_and_never_keeps_a_writer_out(tmp_path):
    er.minimize(sphere, BOX, "random", 5, 0, run_dir=tmp_path)
    (tmp_path / "writer.lock").unlink(missing_ok=True)
    before = {path: path.stat().st_mtime_ns for path in [tmp_path, *tmp_path.rglob("*")]}
    Follower(tmp_path).refresh()
    assert {path: path.stat().st_mtime_ns for path in [tmp_path, *tmp_path.rglob("*")]} == before
    with (tmp_path / "writer.lock").open("w+") as stalled_reader:
        fcntl.flock(stalled_reader, fcntl.LOCK_SH)
        assert not RunFolder(tmp_path).in_use()
        threading.Timer(0.45, fcntl.flock, (stalled_reader, fcntl.LOCK_UN)).start()
        assert er.minimize(sphere, BOX, "random", 9, 0, run_dir=tmp_path).evaluations == 9
