import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear, rosen

import evoray as er
from evoray.searchers import Auto
from evoray.searchers.auto.numbers.portfolio import modelled_evaluations
from evoray.searchers.protocol import PopulationState, Task
from evoray.studies.comparison.suites.fitting import flowers, network


def search(objective, dim, budget, searcher="auto", **options):
    box = er.Box([-5] * dim, 5)
    return er.minimize(objective, box, searcher, budget, 0, vectorized=True, **options)


def bowl(X):
    return ((X - 1.3) ** 2).sum(axis=1)


def rastrigin(X):
    shifted = X - np.linspace(-3.3, 2.1, X.shape[1])
    return (shifted**2 + 10 - 10 * np.cos(2 * np.pi * shifted)).sum(axis=1)


@pytest.mark.parametrize(("dim", "budget"), [(1, 30), (10, 60), (30, 100), (1000, 3100)])
def test_a_bowl_takes_a_few_gradients(dim, budget):
    assert search(bowl, dim, budget).value < 1e-8


def test_a_curved_valley_is_followed():
    assert search(lambda X: rosen(X.T), 8, 1000).value < 1e-8


def test_a_sum_of_rugged_terms_is_solved_axis_by_axis():
    assert search(rastrigin, 10, 2500).value < 1e-8


def test_steps_without_a_gradient_are_climbed():
    assert search(lambda X: np.floor(np.abs(X - 1.3) * 10).sum(axis=1), 6, 2000).value == 0


@pytest.mark.parametrize("rounded", [np.float32, lambda value: float(f"{value:.6g}")])
def test_a_narrow_valley_is_followed_in_few_digits(rounded):
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0] * np.logspace(0, 2.5, 6)
    result = search(lambda X: [*map(rounded, (((X - 1.3) @ axes) ** 2).sum(axis=1))], 6, 1000)
    assert result.value < 1e-8


def test_a_network_is_not_taken_for_a_sum_at_its_dead_centre():
    loss, weights = network(*flowers(), hidden=25)
    assert er.minimize(loss, er.Box([-2] * weights, 2), budget=6100, seed=0).value < 0.1


def test_reals_beside_an_integer_are_descended():
    def loss(p):
        return rosen(p["x"]) + (p["n"] - 3) ** 2

    space = {"x": er.Box([-5] * 4, 5), "n": er.Integer(0, 9)}
    assert er.minimize(loss, space, budget=1500, seed=0).value < 1e-8


@given(budget=st.integers(1, 2500), dim=st.integers(1, 40), workers=st.sampled_from([1, 8, 64]))
def test_one_more_evaluation_hardly_changes_the_models_part(budget, dim, workers):
    box, rng = er.Box([0] * dim, 1), np.random.default_rng(0)
    less, more = (
        modelled_evaluations(Task(box, rng, PopulationState(size, workers=workers)))
        for size in (budget, budget + 1)
    )
    assert abs(more - less) <= 2


def test_an_objective_in_single_precision_is_solved():
    assert search(lambda X: bowl(X.astype(np.float32)), 6, 2000).value < 1e-6


@pytest.mark.parametrize("noisy", [False, True])
def test_noise_is_survived_whether_or_not_it_is_declared(noisy):
    rng = np.random.default_rng(0)
    result = search(lambda X: bowl(X) + rng.normal(0, 0.3, len(X)), 5, 2000, noisy=noisy)
    assert bowl(result.best[None])[0] < 0.3


def test_a_failing_centre_is_left():
    assert search(lambda X: np.where(X[:, 0] > 0.5, bowl(X), np.nan), 4, 1500).value < 1e-6


def test_an_optimum_on_the_edge_of_a_failing_region_is_reached():
    def slanted(X):
        return np.where(X.sum(axis=1) <= 0, ((X - 1) ** 2).sum(axis=1) - 5, np.nan)

    box = er.Box([-4, -5, -3, -6, -2], 5)
    runs = [er.minimize(slanted, box, "auto", 2000, seed, vectorized=True) for seed in range(5)]
    assert np.median([run.value for run in runs]) < 2e-3


@pytest.mark.parametrize("budget", [150, 1000])
def test_a_start_in_a_narrow_well_is_refined(budget):
    def well(X):
        return np.minimum(bowl(X), 1e3 * ((X + 4) ** 2).sum(axis=1) - 50)

    assert search(well, 4, budget, start=[-3.95] * 4).value == pytest.approx(-50)


@pytest.mark.parametrize("searcher", ["auto", "cmaes"])
def test_an_optimum_on_the_walls_matches_bounded_least_squares(searcher):
    rng = np.random.default_rng(0)
    matrix = rng.standard_normal((12, 8))
    target = matrix @ rng.uniform(-10, 10, 8)
    result = search(lambda X: ((X @ matrix.T - target) ** 2).sum(axis=1), 8, 4000, searcher)
    assert result.best == pytest.approx(lsq_linear(matrix, target, (-5, 5), "bvls").x, abs=1e-3)


def test_a_constrained_optimum_is_reached():
    result = search(bowl, 4, 3000, constraints=lambda X: X.sum(axis=1))
    assert result.value == pytest.approx(4 * 1.3**2, abs=1e-4)


@pytest.mark.parametrize("budget", [200, 3000])
def test_batches_widen_to_fill_the_workers(budget):
    sizes = []
    search(lambda X: sizes.append(len(X)) or rosen(X.T), 8, budget, Auto(batch=8))
    assert np.mean(np.array(sizes) >= 8) > 0.9


def test_a_small_budget_on_a_mixed_space_is_modelled():
    space = {
        "x": er.Real(-5, 5),
        "y": er.Real(-5, 5),
        "n": er.Integer(1, 9),
        "k": er.Choice([*"abc"]),
    }

    def loss(p):
        return (p["x"] - 2) ** 2 + (p["y"] + 3) ** 2 + (p["n"] - 7) ** 2 + 3 * (p["k"] != "b")

    assert np.median([er.minimize(loss, space, budget=80, seed=s).value for s in range(3)]) < 0.05


def test_no_thread_is_left_behind():
    before = set(threading.enumerate())
    search(bowl, 3, 100)
    assert set(threading.enumerate()) <= before


@given(
    dim=st.sampled_from([1, 2, 3, 7, 40, 150]),
    budget=st.one_of(st.integers(1, 50), st.integers(301, 500)),
    scale=st.sampled_from([0, 1e-300, 1e-12, -1, 1, 1e150, 1e305]),
    failing=st.floats(0, 0.6),
    batch=st.sampled_from([1, 2, 5]),
)
@pytest.mark.filterwarnings("error")
def test_any_scale_of_loss_spends_the_budget_without_a_warning(dim, budget, scale, failing, batch):
    def objective(X):
        return np.where((X[:, 0] + 5) / 10 < failing, np.nan, scale * (rastrigin(X) / dim))

    result = search(objective, dim, budget, Auto(batch), start=np.full(dim, 4.0))
    assert result.evaluations == budget


MODEL_THREADS = """
import sys
import threadpoolctl
import evoray as er

def watch(frame, event, argument):
    if event == "call" and frame.f_code.co_name == "_choose":
        print(max(pool["num_threads"] for pool in threadpoolctl.threadpool_info()))

sys.setprofile(watch)
er.minimize(lambda p: p["x"], {"x": er.Real(0, 1), "n": er.Integer(0, 9)}, budget=12, seed=0)
"""


def test_the_model_runs_on_one_thread_in_a_process_that_had_not_loaded_scipy():
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "2"}
    output = subprocess.check_output([sys.executable, "-c", MODEL_THREADS], env=environment)
    assert set(output.split()) == {b"1"}
