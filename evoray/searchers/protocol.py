"""What a searcher is, and what the search loop gives it."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from evoray.errors import InputError

Proposals = Generator[np.ndarray, np.ndarray, Any]
"""Yields (n, dim) points of the unit cube and receives their n losses; a failure is +inf."""

MAX_POPULATION, MAX_BATCH_NUMBERS = 100_000, 200_000_000
STALE_BATCHES = 12
"""After this many batches in a row with no new point, a searcher is stopped."""
TOLERANCE = 1e-4


@runtime_checkable
class Searcher(Protocol):
    """The protocol of a searcher: a frozen dataclass of settings with a generator, `run(task)`.

    The generator yields `(n, dim)` points of the unit cube, and receives their `(n,)` losses. A
    class that sets `multi_objective = True` receives `(n, m)` losses. One that sets `any_objectives
    = True` receives those only if `task.objectives` is above 1.
    """

    def run(self, task: "Task") -> Proposals: ...


def takes_several(searcher: Searcher, objectives: int) -> bool:
    """Whether it receives a row of losses for each point, given so many objectives."""
    adapts = objectives > 1 and getattr(searcher, "any_objectives", False)
    return adapts or getattr(searcher, "multi_objective", False)


class State(ABC):
    """A run of a searcher that can be asked at any time."""

    size: int
    """How many points make its next generation, which is what an ordered search asks for."""
    converged = False
    """Once it is set, the searcher is started again."""

    @abstractmethod
    def ask(self, count: int) -> np.ndarray:
        """Up to `count` points of the unit cube. Their ids count up from 0, ask after ask."""

    @abstractmethod
    def tell(self, ids: np.ndarray, losses: np.ndarray) -> None:
        """The losses of some asked points. The ids rise within one call, but not between calls."""


class AsynchronousSearcher(ABC):
    """The base class of searchers that never wait. Make it a frozen dataclass with a `start`."""

    @abstractmethod
    def start(self, task: "Task") -> State:
        """Return a new run of the searcher on `task`."""

    def run(self, task: "Task") -> Proposals:
        """The searcher as a generator, which asks for a generation and then tells all of it."""
        state, first = self.start(task), 0
        while (size := state.size) and not state.converged:
            points = state.ask(size)
            losses = yield points
            state.tell(np.arange(first, first + len(points)), losses)
            first += len(points)


class Pending:
    """Keeps a state's asked points, and arrays of notes on them, until their losses are told."""

    def __init__(self) -> None:
        self._firsts: list[int] = []
        self._asks: list[tuple[np.ndarray, ...]] = []
        self._untold: list[int] = []
        self._next_id = 0

    def add(self, points: np.ndarray, *notes: np.ndarray) -> np.ndarray:
        """Call it for every ask. Each note has a row for each point. Returns `points`."""
        self._latest = points, *notes
        if len(points):
            self._firsts.append(self._next_id)
            self._asks.append(self._latest)
            self._untold.append(len(points))
            self._next_id += len(points)
        return points

    def pop(self, ids: np.ndarray) -> Sequence[np.ndarray]:
        """The points with these rising ids, then each note's rows."""
        if len(self._asks) == 1 and len(ids) == len(self._asks[0][0]):
            del self._firsts[0], self._untold[0]
            return self._asks.pop()
        parts: list[Sequence[np.ndarray]] = []
        while len(ids):
            index = bisect_right(self._firsts, ids[0]) - 1
            first, arrays = self._firsts[index], self._asks[index]
            size = len(arrays[0])
            count = len(ids) if ids[-1] < first + size else int(ids.searchsorted(first + size))
            parts.append(arrays if count == size else [a[ids[:count] - first] for a in arrays])
            self._untold[index] -= count
            if not self._untold[index]:
                del self._firsts[index], self._asks[index], self._untold[index]
            ids = ids[count:]
        if len(parts) == 1:
            return parts[0]
        parts.append([array[:0] for array in self._latest])
        return [np.concatenate(column) for column in zip(*parts, strict=True)]


class Cube(Protocol):
    """A space as a searcher sees it: a unit cube and what each coordinate stands for."""

    dim: int
    levels: np.ndarray
    """How many values each coordinate can take; 0 for a real number."""
    unordered: np.ndarray
    """True where nearby coordinates mean unrelated values: choices, subsets, bits and orders."""
    orders: Sequence[slice]
    """The coordinates of each permutation."""
    bits: Sequence[slice]
    """The coordinates of each string of bits."""

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray: ...


class Told(NamedTuple):
    """What some losses were made from. Each part has a row for each, or is None."""

    values: np.ndarray
    violations: np.ndarray | None = None
    constraints: np.ndarray | None = None
    equalities: np.ndarray | None = None

    def rows(self, index: np.ndarray) -> "Told":
        return Told._make(None if part is None else part[index] for part in self)

    @staticmethod
    def joined(some: Sequence["Told"]) -> "Told":
        columns = zip(*some, strict=True)
        return Told._make(None if parts[0] is None else np.concatenate(parts) for parts in columns)


class Earlier(NamedTuple):
    """What was known before a task began. Of many results, the best and a sample of the rest."""

    points: np.ndarray
    """Best first."""
    losses: np.ndarray
    total: int
    """How many results there are in all."""
    guides: np.ndarray
    """Further points, best first, whose losses may not hold any more."""
    margins: np.ndarray
    """By how much each guide's first objective was worse than the first guide's."""


@dataclass
class PopulationState:
    """One population's account, kept up to date by the loop."""

    budget: int
    used: int = 0
    told: Told = field(default_factory=lambda: Told(np.empty(0)))
    objectives: int = 1
    constrained: bool = False
    consulted: bool = False
    """Whether the searcher has read those or any constraint, and so starts again if they change."""
    tolerance: float = TOLERANCE
    noisy: bool = False
    by_hand: bool = False
    population: int = 0
    """Its number among the search's populations."""
    workers: int = 1
    has_curves: bool = False


class Task:
    """What a searcher is given for one run: the space, a random generator and the budget.

    Attributes:
        space: The space, with `sample`, `levels`, `unordered`, `orders` and `bits`.
        dim: The number of coordinates.
        rng: The NumPy generator from which all random numbers must come.
        start: The starting points: the user's, and the best earlier results.
        prior: None, or up to 1,000 earlier `points`, best first, with their `losses`.
        noisy: Whether the objective is noisy.
        by_hand: Whether the points are physical experiments, in which tiny steps show nothing.
        tolerance: How far from 0 an equality may be.
        population: This task's number among the search's populations, from 0.
    """

    def __init__(
        self,
        space: Cube,
        rng: np.random.Generator,
        state: PopulationState,
        start: np.ndarray | None = None,
        limit: int | None = None,
        prior: Earlier | None = None,
    ) -> None:
        self.space = space
        self.dim = space.dim
        self.rng = rng
        self.start = np.empty((0, self.dim)) if start is None else np.atleast_2d(start)
        self.prior = prior
        self.noisy = state.noisy
        self.by_hand = state.by_hand
        self.tolerance = state.tolerance
        self.population = state.population
        self.head_start = min(prior.total, 2 * max(state.budget - state.used, 0)) if prior else 0
        self._state = state
        self._offset = state.used
        self._limit = limit

    @cached_property
    def constrained(self) -> bool:
        """Whether there are constraints. If results show otherwise, the searcher is restarted."""
        self._state.consulted = True
        return self._state.constrained

    @cached_property
    def objectives(self) -> int:
        """The number of objectives. Like `constrained`, it never changes within a task."""
        self._state.consulted = True
        return self._state.objectives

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
        """The share of the budget that is spent. Earlier results count as spent."""
        return min((self.head_start + self.used) / (self.head_start + self.budget), 1.0)

    @property
    def workers(self) -> int:
        """How many points are evaluated at once, as of now; always 1 in an ordered search."""
        return self._state.workers

    @property
    def has_curves(self) -> bool:
        """Whether the evaluations told so far reported intermediate values."""
        return self._state.has_curves

    @property
    def told(self) -> Told:
        """Set it before passing on other losses than the last that were told."""
        return self._state.told

    @told.setter
    def told(self, told: Told) -> None:
        self._state.told = told

    @property
    def values(self) -> np.ndarray:
        """The last batch's losses before constraints were folded in."""
        return self.told.values

    @property
    def violations(self) -> np.ndarray | None:
        """The last batch's summed constraint violations, if the search has constraints."""
        return self.told.violations

    @property
    def constraints(self) -> np.ndarray | None:
        """The last batch's (n, k) inequalities, met at or below 0; None if only their sum is known.

        The columns stay the same within a task. A failure has NaN, as has a number not given.
        """
        self._state.consulted = True
        return self.told.constraints

    @property
    def equalities(self) -> np.ndarray | None:
        """The last batch's (n, e) equalities, met within `tolerance` of 0; like `constraints`."""
        self._state.consulted = True
        return self.told.equalities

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

    def child(
        self, share: float = 1.0, start: np.ndarray | None = None, space: Cube | None = None
    ) -> "Task":
        """Return a task for a sub-search, with its own random generator and progress.

        Args:
            share: Its share of this task's budget, up to what is left.
            start: Its starting points.
            space: Another space. The caller must then turn its points into this task's.
        """
        whole = share >= 1 and self._limit is None
        limit = None if whole else min(round(share * self.budget), self.budget - self.used)
        child = Task(space or self.space, self.rng.spawn(1)[0], self._state, start, limit)
        child.prior = None if space else self.prior
        return child

    def drive(self, searcher: Searcher) -> Generator[np.ndarray, np.ndarray, np.ndarray | None]:
        """Run `searcher` until it returns, stalls or spends this task; return its best point.

        Portfolios chain with `best = yield from task.child(0.3).drive(searcher)`.
        Of several objectives the first decides the best, and is all that a searcher for one sees.
        """
        proposals, until = searcher.run(self), self.budget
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
                points = proposals.send(
                    table if takes_several(searcher, table.shape[1]) else losses
                )
            except StopIteration:
                break
        return None if best is None else best.clip(0, 1)
