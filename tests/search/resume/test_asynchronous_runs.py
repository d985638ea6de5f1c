"""Asynchronous searches on the embedded Ray: what they journal, resume and replay."""

import shutil
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import evoray as er
from evoray.errors import StorageError
from tests.search.objectives import BOX, MIXED, mixed_loss, sphere

pytestmark = pytest.mark.usefixtures("local_ray")
on_ray = partial(er.minimize, cluster="local")


def uneven(x, seed):
    time.sleep(0.03 if seed % 9 == 0 else 0.001)
    return sphere(x) + 1e-3 * np.sin(seed)


def epochs(folder):
    return sum(path.read_bytes().count(b'"epoch"') for path in folder.glob("journal/*"))


@pytest.mark.parametrize("searcher", ["auto", "de", "cmaes"])
def test_a_search_goes_on_with_its_state_on_ray_or_inline_and_replays(searcher, tmp_path, caplog):
    search = partial(er.minimize, uneven, BOX, searcher, run_dir=tmp_path)
    first = search(400, cluster="local", callback=lambda result: result.evaluations > 100)
    assert (first.asynchronous, first.stopped) == (True, "callback")
    assert er.load_run(tmp_path).history.equals(first.history)
    assert er.replay(tmp_path).history.equals(first.history)
    search(400, cluster="local")
    last = search(500, cluster="inline")
    assert last.history.index.tolist() == list(range(500))
    assert last.history.loc[first.history.index].equals(first.history)
    assert (last.asynchronous, epochs(tmp_path), caplog.text) == (True, 0, "")
    assert er.replay(tmp_path).history.equals(last.history)


def test_failures_starts_constraints_and_a_mixed_space_replay(tmp_path):
    def objective(point):
        return None if point["kind"] == "c" else mixed_loss(point)

    start = er.minimize(mixed_loss, MIXED, "random", 3, 0).points
    options = {"constraints": lambda p: p["depth"] - 2, "populations": 2, "start": start}
    result = on_ray(objective, MIXED, "ga", 150, run_dir=tmp_path, **options)
    assert result.failures
    assert er.replay(tmp_path).history.astype(str).equals(result.history.astype(str))


def test_a_noisy_search_that_ends_early_confirms_its_best_and_goes_on(tmp_path):
    search = partial(on_ray, uneven, BOX, "pso", 600, noisy=True, run_dir=tmp_path)
    early = search(callback=lambda result: result.evaluations > 100)
    for same in er.load_run(tmp_path), er.replay(tmp_path):
        assert (same.value, same.interval) == (early.value, early.interval)
    assert early.interval[0] < early.value == pytest.approx(sphere(early.best), abs=1e-3)
    whole = search()
    assert (whole.evaluations, whole.stopped) == (600, "budget")
    assert er.replay(tmp_path).value == whole.value


def test_an_outage_is_noticed_beside_a_long_evaluation_and_its_points_run_again(tmp_path):
    down, run = tmp_path / "down", tmp_path / "run"

    def objective(x, seed):
        if down.exists():
            raise OSError("the licence server is down")
        if (x == 1).all() and not (tmp_path / "mended").exists():
            time.sleep(60)
        return sphere(x)

    def break_down(result):
        if result.evaluations >= 30:
            down.touch()

    options = {"run_dir": run, "start": np.ones(4), "evaluation_timeout": 100}
    with pytest.raises(er.ObjectiveError, match="licence server is down") as caught:
        on_ray(objective, BOX, "ga", 200, callback=break_down, **options)
    assert caught.value.result.evaluations < 100
    down.rename(tmp_path / "mended")
    result = on_ray(objective, BOX, "ga", 200, **options)
    assert (result.evaluations, result.failures, result.value, epochs(run)) == (200, 0, 0, 0)
    assert er.replay(run).history.equals(result.history)


@pytest.mark.parametrize(("seed", "asked"), [(None, None), (0, True)])
def test_an_ordered_search_turns_asynchronous_and_keeps_its_evaluations(tmp_path, seed, asked):
    inline = er.minimize(sphere, BOX, "pso", 60, seed, run_dir=tmp_path, cluster="inline")
    later = on_ray(sphere, BOX, "pso", 200, seed, run_dir=tmp_path, asynchronous=asked)
    assert (inline.asynchronous, later.asynchronous, later.evaluations) == (False, True, 200)
    assert later.history[:60].equals(inline.history)
    assert er.replay(tmp_path).history.equals(later.history)


def test_a_run_keeps_its_order_and_the_other_is_refused(tmp_path):
    seed = on_ray(sphere, BOX, "pso", 40, run_dir=tmp_path).seed
    assert on_ray(sphere, BOX, "pso", 50, seed, run_dir=tmp_path).asynchronous
    with pytest.raises(StorageError, match="its asynchronous is True"):
        on_ray(sphere, BOX, "pso", 60, run_dir=tmp_path, asynchronous=False)


@dataclass(frozen=True)
class Creep(er.searchers.AsynchronousSearcher):
    def start(self, task):
        return er.searchers.GA(mutations=self.mutations).start(task)

    mutations = 1


def test_a_searcher_that_proposes_other_points_is_found_out_and_nothing_is_lost(
    tmp_path, monkeypatch, caplog
):
    before = on_ray(sphere, BOX, Creep(), 150, run_dir=tmp_path)
    with pytest.raises(er.InputError, match="pass it as `searcher=`"):
        er.replay(tmp_path)
    assert er.replay(tmp_path, Creep()).value == before.value
    monkeypatch.setattr(Creep, "mutations", 3)
    with pytest.raises(StorageError, match="does not replay"):
        er.replay(tmp_path, Creep())
    after = on_ray(sphere, BOX, Creep(), 200, run_dir=tmp_path)
    assert "All 150 evaluations are kept" in caplog.text
    assert (after.evaluations, after.history[:150].equals(before.history)) == (200, True)


def test_a_journal_that_is_cut_anywhere_resumes_to_the_exact_budget(tmp_path):
    on_ray(uneven, BOX, "dmo", 120, run_dir=tmp_path / "whole")
    [segment] = (tmp_path / "whole").glob("journal/*")
    for cut in np.random.default_rng(0).integers(segment.stat().st_size, size=8):
        run = shutil.copytree(tmp_path / "whole", tmp_path / f"cut{cut}")
        (run / "journal" / segment.name).write_bytes(segment.read_bytes()[:cut])
        kept = er.load_run(run).history
        result = er.minimize(uneven, BOX, "dmo", 120, run_dir=run, cluster="inline")
        assert result.evaluations == 120
        assert result.values[kept.index].tolist() == kept["value"].tolist()


def test_a_command_is_ordered_only_with_a_seed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.yaml").write_text("{type: real, low: 0, high: 1}")
    command = ["search", "math:sin", "--space", "space.yaml", "--budget", 9, "--cluster", "local"]
    for name, flags in {"a": [], "b": ["--seed", 0], "c": ["--seed", 0, "--asynchronous"]}.items():
        assert cli(*command, "--out", name, *flags).status == 0
    assert cli("resume", "a", "--budget", 12).status == 0
    runs = [(run.seed, run.asynchronous) for run in map(er.load_run, "abc")]
    assert runs == [(0, True), (0, False), (0, True)]
    assert "All 12 evaluations replay exactly" in cli("replay", "a").out
