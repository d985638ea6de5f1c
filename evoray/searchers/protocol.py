"""What a searcher is, and what the search loop gives it."""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from evoray.errors import InputError

Proposals = Generator[np.ndarray, np.ndarray, Any]
"""Yields (n, dim) points of the unit cube and receives their n losses; a failure is +inf."""

MAX_POPULATION, MAX_BATCH_NUMBERS = 100_000, 200_000_000
STALE_BATCHES = 12
"""After this many batches in a row with no new point, a searcher is stopped."""


@runtime_checkable
class Searcher(Protocol):
    """A frozen dataclass of settings with one generator.

    One that sets the class attribute `multi_objective = True` receives (n, m) losses.
    """

    def run(self, task: "Task") -> Proposals: ...


class Cube(Protocol):
    """A space as a searcher sees it: a unit cube and what each coordinate stands for."""

    dim: int
    levels: np.ndarray
    """How many values each coordinate can take; 0 for a real number."""
    unordered: np.ndarray
    """True where nearby coordinates mean unrelated values: choices and subsets."""

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray: ...


@dataclass
class PopulationState:
    """One population's account, kept up to date by the loop."""

    budget: int
    used: int = 0
    values: np.ndarray = field(default_factory=lambda: np.empty(0))
    violations: np.ndarray | None = None
    constrained: bool = False
    noisy: bool = False
    population: int = 0
    """Its number among the search's populations."""


class Task:
    """One run of one searcher: its space, random generator, starting points and budget."""

    def __init__(
        self,
        space: Cube,
        rng: np.random.Generator,
        state: PopulationState,
        start: np.ndarray | None = None,
        limit: int | None = None,
    ) -> None:
        self.space = space
        self.dim = space.dim
        self.rng = rng
        self.start = np.empty((0, self.dim)) if start is None else np.atleast_2d(start)
        self.noisy = state.noisy
        self.constrained = state.constrained
        self.population = state.population
        self._state = state
        self._offset = state.used
        self._limit = limit

    @property
    def budget(self) -> int:
        """Evaluations that this task may spend. It grows when a run is extended."""
        return max(self._state.budget - self._offset if self._limit is None else self._limit, 1)

    @property
    def used(self) -> int:
        """Evaluations spent so far; points answered from the cache are free."""
        return self._state.used - self._offset

    @property
    def progress(self) -> float:
        return min(self.used / self.budget, 1.0)

    @property
    def values(self) -> np.ndarray:
        """The last batch's losses before constraints were folded in."""
        return self._state.values

    @property
    def violations(self) -> np.ndarray | None:
        """The last batch's summed constraint violations, if the search has constraints."""
        return self._state.violations

    def first_points(self, count: int) -> np.ndarray:
        """`count` points to begin with: the starting points, then random ones."""
        if count * self.dim > MAX_BATCH_NUMBERS:
            raise InputError(
                f"{count:,} points of {self.dim:,} coordinates are over the limit of "
                f"{MAX_BATCH_NUMBERS:,} numbers a batch; use a smaller population"
            )
        points = self.space.sample(self.rng, count)
        points[: len(self.start)] = self.start[:count]
        return points

    def child(self, share: float = 1.0, start: np.ndarray | None = None) -> "Task":
        """A sub-search with `share` of this task's budget, or what is left of it."""
        whole = share >= 1 and self._limit is None
        limit = None if whole else min(round(share * self.budget), self.budget - self.used)
        return Task(self.space, self.rng.spawn(1)[0], self._state, start, limit)

    def drive(self, searcher: Searcher) -> Generator[np.ndarray, np.ndarray, np.ndarray | None]:
        """Run `searcher` until it returns, stalls or spends this task; return its best point.

        Portfolios chain with `best = yield from task.child(0.3).drive(searcher)`.
        Of several objectives the first decides the best, and is all that a searcher for one sees.
        """
        several = getattr(searcher, "multi_objective", False)
        best, _ = yield from self.follow(searcher.run(self), self.budget, several)
        return None if best is None else best.clip(0, 1)

    def follow(
        self, proposals: Proposals, until: float, several: bool = False
    ) -> Generator[np.ndarray, np.ndarray, tuple[np.ndarray | None, float]]:
        """Like `drive`, for any generator and until `used` reaches `until`; also gives the loss."""
        best, least, stale = None, np.inf, 0
        points = next(proposals, None)
        while points is not None:
            used = self.used
            table = (yield points).reshape(len(points), -1)
            losses = table[:, 0]
            if losses.min() < least:
                best, least = points[losses.argmin()].copy(), float(losses.min())
            stale = stale + 1 if self.used == used else 0
            if self.used >= until or stale >= STALE_BATCHES // 2:
                break
            try:
                points = proposals.send(table if several else losses)
            except StopIteration:
                break
        return best, least
