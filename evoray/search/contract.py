"""The contract that every searcher keeps, as a check that plugin authors can run."""

import copy
import random
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from evoray.search.ask_tell import Candidate, Search
from evoray.search.optimize import minimize
from evoray.search.outcome import Outcome
from evoray.search.result import Result
from evoray.searchers.protocol import Searcher, takes_several
from evoray.searchers.registry import resolve
from evoray.spaces import Bits, Box, Choice, Integer, Permutation, Real, Subset
from evoray.storage.fingerprints import fingerprint, label

BOX = Box([1.0, 1.0, -3.0], [5.0, 10.0, 3.0])
BUDGET = 163
WORKERS = 1, 7, 7, 60

Run = Callable[..., Result]


def check_searcher(searcher: str | Searcher | type) -> None:
    """Test that `searcher` keeps the protocol, on every kind of space and in both orders.

    It does not test how well the searcher searches; `compare` measures that.

    Raises:
        AssertionError: Lists each rule that the searcher breaks.
    """
    ready, broken = resolve(searcher), []
    for rule in RULES:
        for order, run in ("", _run), ("When asynchronous: ", _run_asynchronously):
            try:
                with warnings.catch_warnings(action="error", category=RuntimeWarning):
                    rule(ready, partial(_spending, run))
            except Exception as error:
                broken.append(f"- {rule.__doc__} {order}{type(error).__name__}: {error}")
                break
    _require(not broken, "\n".join([f"{ready!r} breaks the searcher contract:", *broken]))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _bowl(x: np.ndarray) -> float:
    return float(((x - 2) ** 2).sum())


def _spending(
    run: Run,
    searcher: Searcher,
    objective: Callable[[Any], float] = _bowl,
    space: Any = BOX,
    budget: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Result:
    budget = budget or BUDGET
    result = run(objective, space, searcher, budget, seed, **options)
    _require(result.evaluations == budget, f"spent {result.evaluations} of {budget} evaluations")
    return result


_run = partial(minimize, cluster="inline", show_progress=False)


def _run_asynchronously(
    objective: Callable[[Any], float], *settings: Any, constraints: Any = None, **options: Any
) -> Result:
    """Workers come and go, and results return in any order, some of them very late."""
    search = Search(*settings, asynchronous=True, constrained=bool(constraints), **options)
    rng, running = np.random.default_rng(0), list[Candidate]()
    while not search.done:
        running += search.ask(max(int(rng.choice(WORKERS)) - len(running), 0))
        _require(running or search.done, "it gives no point although it awaits no result")
        for _ in range(min(int(rng.integers(1, 12)), len(running))):
            id, point = running.pop(rng.integers(len(running)))
            search.tell(id, objective(point), constraints(point) if constraints else 0)
    return search.result()


def _repeats(searcher: Searcher, run: Run) -> None:
    """One seed must give one history, and another seed another."""
    first, again, other = (run(searcher, seed=seed).points for seed in (0, 0, 1))
    _require(np.array_equal(first, again), "two runs differ; draw only from task.rng")
    _require(not np.array_equal(first, other), "the seed has no effect; draw from task.rng")


def _leaves_global_state(searcher: Searcher, run: Run) -> None:
    """Global random state must be left alone."""
    before = fingerprint(random.getstate(), np.random.get_state())  # noqa: NPY002
    run(searcher)
    after = fingerprint(random.getstate(), np.random.get_state())  # noqa: NPY002
    _require(before == after, "it changed; draw only from task.rng")


def _holds_only_settings(searcher: Searcher, run: Run) -> None:
    """A searcher must hold only settings, shown by its repr, as a frozen dataclass does."""
    fresh = copy.deepcopy(searcher)
    before = fingerprint(getattr(fresh, "__dict__", None))
    run(fresh)
    _require(before == fingerprint(getattr(fresh, "__dict__", None)), "running changed it")
    _require(label(searcher) == repr(searcher), "its repr is an address, not its settings")


def _searches_every_space(searcher: Searcher, run: Run) -> None:
    """Every kind of space must work."""
    mixed = {
        "rate": Real(1e-4, 1, log=True),
        "depth": Integer(1, 5),
        "kind": Choice(["a", "b", "c"]),
        "width": Real(0, 1, when={"kind": "a"}),
        "items": Subset(50, max_size=4),
    }
    run(searcher, _bowl, Box([0], [4]))
    run(searcher, lambda p: p["rate"] + p["depth"] + p["items"].sum(), mixed)
    run(searcher, np.sum, Subset(500, max_size=8))
    run(searcher, np.sum, Subset(12, max_size=12))
    run(searcher, lambda p: p["order"][:3] @ p["bits"], {"order": Permutation(8), "bits": Bits(3)})
    run(searcher, lambda p: sum(p.values()), dict.fromkeys("abc", Integer(0, 6)))


def _survives_any_loss(searcher: Searcher, run: Run) -> None:
    """Failed, equal, zero, negative and huge losses must cause no NaN and no warning."""
    run(searcher, lambda x: _bowl(x) if x[0] < 3 else np.nan, start=[2, 2, 2])
    run(searcher, lambda x: 0.0)
    run(searcher, lambda x: _bowl(x) - 20)
    run(searcher, lambda x: 1e100 * _bowl(x))
    run(searcher, constraints=lambda x: 3 - x[0])


def _follows_what_results_show(searcher: Searcher, run: Run) -> None:
    """Returned constraints, rejected points and, if it takes them, several objectives must work."""
    small = partial(run, searcher, budget=30, allowed=lambda x: x[2] < 1)
    small(lambda x: Outcome(_bowl(x), constraints=3 - x[:2]))
    if takes_several(searcher, 2):
        small(lambda x: (_bowl(x), x[1]))


def _takes_any_budget(searcher: Searcher, run: Run) -> None:
    """Tiny budgets, several populations and noisy searches must work."""
    for budget in 1, 2, 7:
        run(searcher, budget=budget)
    run(searcher, populations=3)
    run(searcher, noisy=True)


RULES = (
    _repeats,
    _leaves_global_state,
    _holds_only_settings,
    _searches_every_space,
    _survives_any_loss,
    _follows_what_results_show,
    _takes_any_budget,
)
