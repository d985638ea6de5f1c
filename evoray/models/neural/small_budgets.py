"""Searchers for the small budgets that tuning a network allows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evoray.errors import check_count
from evoray.searchers.protocol import Proposals, Task
from evoray.searchers.registry import resolve


@dataclass(frozen=True)
class RefillEP:
    """Pradhan's evolutionary programming, for a space of one whole number.

    The better half survives. The rest is refilled with numbers that no survivor has: first those
    up to the survivors' median, then larger ones at random.
    """

    population: int = 10

    def __post_init__(self) -> None:
        check_count("population", self.population, 2)

    def run(self, task: Task) -> Proposals:
        levels = int(task.space.levels[0])
        members = task.rng.permutation(levels)[: self.population]
        while True:
            losses = yield (members[:, None] + 0.5) / levels
            survivors = members[losses.argsort(kind="stable")[: max(len(members) // 2, 1)]]
            free = np.setdiff1d(np.arange(levels), survivors)
            small = free <= np.median(survivors)
            newcomers = [*free[small], *task.rng.permutation(free[~small])]
            members = np.array([*survivors, *newcomers])[: len(members)]


def with_population(searcher: Any, population: int) -> Any:
    """A searcher given by name, with this population if it has one. Objects are left alone."""
    if not isinstance(searcher, str):
        return searcher
    named: Any = resolve(searcher)
    return replace(named, population=population) if hasattr(named, "population") else named
