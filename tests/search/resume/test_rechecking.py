import os
from functools import partial

import numpy as np
import pytest

import evoray as er
from evoray.errors import StorageError
from tests.search.objectives import BOX, Counted

LAZY = {}


class Shifted:
    _T = 1.0

    def __call__(self, x):
        return ((x - self._T) ** 2).sum()


def edits(folder, monkeypatch):
    """Objectives, each with a change that its own code does not show."""
    (file := folder / "target").write_text("1")
    monkeypatch.setenv("TARGET", "1")
    monkeypatch.setitem(LAZY, "target", 1)
    state, shift = {"target": 1}, [1]
    square = np.vectorize(lambda v: (v - shift[0]) ** 2)

    def updating(x):
        state["latest"] = x
        return ((x - state["target"]) ** 2).sum()

    return {
        "file": (lambda x: ((x - int(file.read_text())) ** 2).sum(), lambda: file.write_text("3")),
        "global": (lambda x: ((x - LAZY["target"]) ** 2).sum(), lambda: LAZY.update(target=3)),
        "class": (Shifted(), lambda: monkeypatch.setattr(Shifted, "_T", 3)),
        "vectorize": (lambda x: square(x).sum(), lambda: shift.insert(0, 3)),
        "variable": (
            lambda x: ((x - int(os.environ["TARGET"])) ** 2).sum(),
            lambda: monkeypatch.setenv("TARGET", "3"),
        ),
        "dict": (updating, lambda: state.update(target=3)),
        "slight": (updating, lambda: state.update(target=1.001)),
        "scale": (lambda x: shift[0] * ((x - 1) ** 2).sum(), lambda: shift.insert(0, 3)),
    }


@pytest.mark.parametrize("budget", [200, 400])
@pytest.mark.parametrize(
    "kind", ["file", "global", "class", "vectorize", "variable", "dict", "slight", "scale"]
)
def test_a_changed_objective_is_refused_and_the_run_left_whole(tmp_path, monkeypatch, kind, budget):
    objective, edit = edits(tmp_path, monkeypatch)[kind]
    search = partial(er.minimize, objective, BOX, seed=0, run_dir=tmp_path / "run")
    first = search(budget=200)
    edit()
    with pytest.raises(StorageError, match=r"another objective.* gave .* now gives"):
        search(budget=budget)
    assert er.load_run(tmp_path / "run").history.equals(first.history)


def test_a_changed_constraint_is_refused(tmp_path):
    search = partial(er.minimize, Shifted(), BOX, "de", 300, 0, run_dir=tmp_path)
    search(constraints=lambda x: x[0])
    with pytest.raises(StorageError, match="with a violation of"):
        search(constraints=lambda x: x[0] + 1)


NOISES = {
    "faint": lambda rng, value: value + rng.normal(0, 1e-3),
    "loud": lambda rng, value: value + rng.normal(),
    "proportional": lambda rng, value: value * rng.lognormal(0, 0.05),
    "in steps": lambda rng, value: round(value) + (rng.random() < 0.3) / 30,
    "like a timing": lambda rng, value: value + rng.lognormal(-3, 1.5),
}


@pytest.mark.parametrize("noise", NOISES)
def test_a_random_objective_resumes_until_it_changes(tmp_path, noise):
    rng, target = np.random.default_rng(0), [1]

    def objective(x):
        return NOISES[noise](rng, ((x - target[0]) ** 2).sum())

    for seed in range(10):
        search = partial(
            er.minimize, objective, BOX, "pso", seed=seed, run_dir=tmp_path / str(seed)
        )
        target[0] = 1
        search(500)
        assert search(520).evaluations == 520
        target[0] = 3
        with pytest.raises(StorageError, match="another objective"):
            search(540)


def test_accept_data_allows_for_small_moves_only(tmp_path):
    def search(weight, **options):
        return er.minimize(lambda x: x @ x + weight, BOX, "ga", 50, 0, run_dir=tmp_path, **options)

    search(0.0)
    assert search(0.1, accept_data=True).evaluations == 50
    for weight, options in (0.1, {}), (100, {"accept_data": True}):
        with pytest.raises(StorageError, match="another objective"):
            search(weight, **options)


def test_of_a_slow_objective_only_the_best_is_evaluated_again(tmp_path, monkeypatch):
    monkeypatch.setattr("evoray.search.resume.rechecking.SLOW_SECONDS", 0)
    objective = Counted(Shifted())
    for _ in range(2):
        result = er.minimize(objective, BOX, "ga", 50, 0, run_dir=tmp_path)
    assert [x.tolist() for x in objective.calls[50:]] == [result.best.tolist()]
