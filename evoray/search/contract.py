"""The contract that every searcher keeps, as a check that plugin authors can run."""

import copy
import random
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from evoray.search.optimize import minimize
from evoray.search.result import Result
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve
from evoray.spaces import Box, Choice, Integer, Real, Subset
from evoray.storage.fingerprints import fingerprint, label

BOX = Box([1.0, 1.0, -3.0], [5.0, 10.0, 3.0])
BUDGET = 163


def check_searcher(searcher: str | Searcher | type) -> None:
    """Raise an AssertionError that lists each rule which `searcher` breaks.

    It checks conduct, not skill: `compare` measures how well a searcher searches.
    """
    ready, broken = resolve(searcher), []
    for rule in RULES:
        try:
            rule(ready)
        except Exception as error:
            broken.append(f"- {rule.__doc__} {type(error).__name__}: {error}")
    _require(not broken, "\n".join([f"{ready!r} breaks the searcher contract:", *broken]))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _bowl(x: np.ndarray) -> float:
    return float(((x - 2) ** 2).sum())


def _run(
    searcher: Searcher,
    objective: Callable[[Any], float] = _bowl,
    space: Any = BOX,
    budget: int = BUDGET,
    seed: int = 0,
    **options: Any,
) -> Result:
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        result = minimize(
            objective,
            space,
            searcher,
            budget,
            seed,
            cluster="inline",
            show_progress=False,
            **options,
        )
    _require(result.evaluations == budget, f"spent {result.evaluations} of {budget} evaluations")
    return result


def _repeats(searcher: Searcher) -> None:
    """One seed must give one history, and another seed another."""
    first, again, other = (_run(searcher, seed=seed).points for seed in (0, 0, 1))
    _require(np.array_equal(first, again), "two runs differ; draw only from task.rng")
    _require(not np.array_equal(first, other), "the seed has no effect; draw from task.rng")


def _leaves_global_state(searcher: Searcher) -> None:
    """Global random state must be left alone."""
    before = fingerprint(random.getstate(), np.random.get_state())  # noqa: NPY002
    _run(searcher)
    after = fingerprint(random.getstate(), np.random.get_state())  # noqa: NPY002
    _require(before == after, "it changed; draw only from task.rng")


def _holds_only_settings(searcher: Searcher) -> None:
    """A searcher must hold only settings, shown by its repr, as a frozen dataclass does."""
    fresh = copy.deepcopy(searcher)
    before = fingerprint(getattr(fresh, "__dict__", None))
    _run(fresh)
    _require(before == fingerprint(getattr(fresh, "__dict__", None)), "running changed it")
    _require(label(searcher) == repr(searcher), "its repr is an address, not its settings")


def _searches_every_space(searcher: Searcher) -> None:
    """Every kind of space must work."""
    mixed = {
        "rate": Real(1e-4, 1, log=True),
        "depth": Integer(1, 5),
        "kind": Choice(["a", "b", "c"]),
        "width": Real(0, 1, when={"kind": "a"}),
        "items": Subset(50, max_size=4),
    }
    _run(searcher, _bowl, Box([0], [4]))
    _run(searcher, lambda p: p["rate"] + p["depth"] + p["items"].sum(), mixed)
    _run(searcher, np.sum, Subset(500, max_size=8))
    _run(searcher, np.sum, Subset(20, max_size=20))
    _run(searcher, lambda p: sum(p.values()), dict.fromkeys("abc", Integer(0, 6)))


def _survives_any_loss(searcher: Searcher) -> None:
    """Failed, equal, zero, negative and huge losses must cause no NaN and no warning."""
    _run(searcher, lambda x: _bowl(x) if x[0] < 3 else np.nan, start=[2, 2, 2])
    _run(searcher, lambda x: 0.0)
    _run(searcher, lambda x: _bowl(x) - 20)
    _run(searcher, lambda x: 1e100 * _bowl(x))
    _run(searcher, constraints=lambda x: 3 - x[0])


def _takes_any_budget(searcher: Searcher) -> None:
    """Tiny budgets, several populations and noisy searches must work."""
    for budget in 1, 2, 7:
        _run(searcher, budget=budget)
    _run(searcher, populations=3)
    _run(searcher, noisy=True)


RULES = (
    _repeats,
    _leaves_global_state,
    _holds_only_settings,
    _searches_every_space,
    _survives_any_loss,
    _takes_any_budget,
)
