"""The loop's bookkeeping: budget, cache and the order in which batches commit.

Populations propose and commit in turn, however their evaluations finish, so one seed gives one
history on any number of workers.
"""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evoray.errors import ObjectiveError
from evoray.search.base import row_keys
from evoray.search.finals import finals, reserve_for
from evoray.search.history import History
from evoray.search.outcomes import VIOLATION
from evoray.search.population import Population
from evoray.search.result import Result
from evoray.search.settings import Settings
from evoray.searchers.protocol import Meter

HOPELESS_AFTER = 40
"""A search stops with the objective's error when this many evaluations gave no value."""


class Batch(NamedTuple):
    """Points to evaluate, whose ids count up from `first`."""

    first: int
    points: np.ndarray


class _Flight(NamedTuple):
    population: Population | None
    ids: slice | np.ndarray
    """For each proposed point, the evaluation that answers it."""
    stop: int


class Engine:
    def __init__(
        self,
        settings: Settings,
        earlier: History | None = None,
        budgets: Sequence[tuple[int, int]] = (),
    ) -> None:
        """`earlier` holds evaluations to go on from; `budgets`, each (first id, budget) so far."""
        self.settings = settings
        space = settings.space
        self.history = earlier or History(
            space, settings.maximize, settings.constrained, settings.budget
        )
        self.stopped: str | None = None
        self.confirmed_from: int | None = None
        self._has_finals = settings.noisy and not settings.multi_objective
        self._limit = self._searchable(settings.budget)
        self._budgets = deque(budgets or [(0, settings.budget)])
        self._adopted = self.history.committed
        self._discrete = math.isfinite(space.size) and not settings.noisy
        self._cache: dict[bytes, int] = {}
        self._flights: deque[_Flight] = deque()
        self._finals: Iterator[np.ndarray] | None = None
        self._start = self._adopt() if self._adopted else space.unscale(settings.start)
        self._start_keys = set() if settings.noisy else set(row_keys(self._start))
        self._unasked_start = len(self._start) > 0 and not self._adopted
        seeds = np.random.SeedSequence([settings.seed, self._adopted]).spawn(settings.populations)
        self._ready = deque(
            Population(settings.searcher, space, seed, self._meter(), self._start) for seed in seeds
        )

    def _meter(self) -> Meter:
        return Meter(1, constrained=self.settings.constrained, noisy=self.settings.noisy)

    def _searchable(self, budget: int) -> int:
        return budget - reserve_for(budget) if self._has_finals else budget

    def _adopt(self) -> np.ndarray:
        """Cache what an earlier run evaluated, and return its best points to start from."""
        history = self.history
        best = history.order(slice(self._adopted))[:100].tolist()
        points = history.points.take(best)
        if self._discrete:
            keys = self._keys(history.points.read(0, self._adopted))
            self._cache = {key: index for index, key in enumerate(keys)}
        elif not self.settings.noisy:
            self._cache = dict(zip(row_keys(points), best, strict=True))
        return points

    def _keys(self, points: np.ndarray) -> list[bytes]:
        space = self.settings.space
        return row_keys(space.codes(space.scale(points)) if self._discrete else points)

    def propose(self) -> list[Batch]:
        """Batches that can be evaluated now; none while every population waits for results."""
        batches: list[Batch] = []
        if self._flights and not self._ready:
            return batches
        if self._unasked_start:
            self._unasked_start = False
            batches.append(self._admit(None, self._start))
        while self._ready and self._may_search():
            population = self._ready.popleft()
            population.meter.budget = self._share_of_budget()
            batches.append(self._admit(population, population.propose()))
        if not self._flights and not self.stopped:
            batches = self._finish()
        return [batch for batch in batches if len(batch.points)]

    def _may_search(self) -> bool:
        seen_all = self._discrete and len(self._cache) >= self.settings.space.size
        return not self.stopped and not seen_all and self.history.admitted < self._limit

    def _share_of_budget(self) -> int:
        admitted = self.history.admitted
        while self._budgets and self._budgets[0][0] <= admitted:
            searchable = self._searchable(self._budgets.popleft()[1]) - self._adopted
            self._share = math.ceil(searchable / self.settings.populations)
        return self._share

    def _admit(self, population: Population | None, points: np.ndarray) -> Batch:
        first, proposed = self.history.admitted, len(points)
        room = self._limit - first
        ids: slice | np.ndarray
        if self._discrete or self._start_keys:
            ids, new = self._look_up(points, first, room)
            points = points[new]
        else:
            points = points[:room]
            ids = slice(first, first + len(points))
        if len(points):
            self.history.admit(points)
        if population:
            population.account(proposed, len(points))
        self._flights.append(_Flight(population, ids, self.history.admitted))
        return Batch(first, points)

    def _look_up(self, points: np.ndarray, first: int, room: int) -> tuple[np.ndarray, list[int]]:
        """The id that answers each point, and the rows that need a new evaluation."""
        cache, ids = self._cache, []
        new: list[int] = []
        for row, key in enumerate(self._keys(points)):
            known = cache.get(key)
            if known is None:
                if len(new) == room:
                    break
                known = first + len(new)
                new.append(row)
                if self._discrete or key in self._start_keys:
                    cache[key] = known
            ids.append(known)
        return np.array(ids, dtype=np.int64), new

    def _finish(self) -> list[Batch]:
        """Run the finals of a noisy search, or stop."""
        history = self.history
        left = self.settings.budget - history.admitted
        self._require_a_value()
        if not self._has_finals or left <= 0:
            self.stopped = "budget" if left <= 0 else "exhausted"
            return []
        self._finals = self._finals or finals(history, left)
        points = next(self._finals)
        first = history.admit(points)
        if history.admitted == self.settings.budget:
            self.confirmed_from = first
        self._flights.append(_Flight(None, slice(0), history.admitted))
        return [Batch(first, points)]

    def commit(self) -> bool:
        """Hand the oldest batch's losses to its population, if all of them are in."""
        history = self.history
        if not self._flights:
            return False
        population, ids, stop = self._flights[0]
        if history.finished_until(stop) < stop:
            return False
        self._flights.popleft()
        history.commit(stop)
        if stop >= HOPELESS_AFTER:
            self._require_a_value()
        if population and not population.exhausted:
            signed = history.signed(ids)
            losses = history.losses(ids, signed)
            if not self.settings.multi_objective:
                signed, losses = signed[:, 0], losses[:, 0]
            population.losses, population.meter.values = losses, signed
            if history.constrained:
                population.meter.violations = history.table[ids, VIOLATION].copy()
            self._ready.append(population)
        return True

    def _require_a_value(self) -> None:
        history = self.history
        if history.best is None:
            raise ObjectiveError(
                f"all {history.committed} evaluations failed. The first: {history.errors[0]}"
            )

    def halt(self, reason: str) -> None:
        """Stop now, keeping the evaluations that have no unfinished one before them."""
        self.history.commit(self.history.finished_until(self.history.admitted))
        self._flights.clear()
        self.stopped = reason

    def result(self) -> Result:
        settings = self.settings
        return Result(
            self.history,
            searcher=repr(settings.searcher),
            seed=settings.seed,
            stopped=self.stopped or "running",
            confirmed_from=self.confirmed_from,
        )
