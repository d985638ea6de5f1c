from functools import cache

import numpy as np
import pytest

import evoray as er
from tests.searchers.bbob import share_and_area, suite, trace

POPULATION_SEARCHERS = ["auto", "cmaes", "de", "dmo", "ep", "ga", "nsga2", "pso"]


def best(objective, space, searcher, budget, seeds=3):
    runs = (
        er.minimize(objective, space, searcher, budget, s, vectorized=True) for s in range(seeds)
    )
    return np.median([result.value for result in runs])


@cache
def mistakes(searcher, size, items, max_size, budget):
    """Planted items that the best subset lacks, plus others that it holds."""
    planted = np.random.default_rng(0).permutation(items) < size

    def count(subsets):
        found = (planted[subsets.indices] & (subsets.indices >= 0)).sum(axis=1)
        return size - found + (subsets.sizes - found)

    return best(count, er.Subset(items, max_size=max_size), searcher, budget, seeds=1)


@pytest.mark.parametrize("searcher", [*POPULATION_SEARCHERS, "tpe"])
@pytest.mark.parametrize("case", [(10, 1000, 20, 8000), (127, 170, 170, 2000)])
def test_a_planted_subset_is_found_far_better_than_at_random(searcher, case):
    assert mistakes(searcher, *case) <= 0.6 * mistakes("random", *case)


@pytest.mark.parametrize("searcher", POPULATION_SEARCHERS)
def test_moving_the_box_with_the_optimum_changes_nothing(searcher):
    def error(shift):
        box = er.Box([shift - 3] * 5, shift + 7)
        return best(lambda X: ((X - shift) ** 2).sum(axis=1), box, searcher, 1000)

    assert error(100) == pytest.approx(error(0), rel=0.5, abs=1e-12)


@pytest.mark.parametrize("searcher", ["cmaes", "de", "dmo", "ep", "ga", "nsga2", "pso"])
def test_no_side_of_the_cube_pulls(searcher):
    def error(place):
        box = er.Box([0] * 8, 1)
        return best(lambda X: ((X - place) ** 2).sum(axis=1), box, searcher, 1000, seeds=31)

    assert 1 / 5 < error(0.2) / error(0.8) < 5


@pytest.mark.parametrize("searcher", POPULATION_SEARCHERS)
def test_a_mixed_space_is_solved(searcher):
    space = {
        "rate": er.Real(1e-5, 1, log=True),
        "depth": er.Integer(1, 30),
        "letter": er.Choice(list("abcdefghij")),
    }

    def loss(p):
        return (np.log10(p["rate"]) + 4) ** 2 + abs(p["depth"] - 23) + (p["letter"] != "c")

    assert er.minimize(loss, space, searcher, 1500, seed=0).value < 1e-3


@pytest.mark.parametrize("searcher", ["cmaes", "de", "dmo", "ep", "ga", "nsga2", "pso", "tpe"])
def test_the_search_goes_on_from_a_good_start(searcher):
    budget = 60 if searcher == "tpe" else 300

    def error(start):
        box = er.Box([-5] * 12, 5)
        result = er.minimize(lambda x: ((x - 3) ** 2).sum(), box, searcher, budget, 0, start=start)
        return result.values[1:].min()

    assert error(np.full(12, 3.2)) < error(None)


@pytest.mark.parametrize(
    ("searcher", "share", "area"),
    [
        ("ep", 0.15, 0),
        ("ga", 0.22, 0),
        ("pso", 0.30, 0),
        ("dmo", 0.18, 0),
        ("de", 0.38, 0),
        ("cmaes", 0.55, 0.12),
        ("auto", 0.65, 0.24),
    ],
)
def test_bbob_share_and_area(searcher, share, area):
    found = share_and_area([trace(searcher, run) for run in suite(instances=[1, 2])], dim=10)
    assert found[0] >= share
    assert found[1] >= area
