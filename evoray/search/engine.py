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
from evoray.search.cache import Cache
from evoray.search.failures import scouts
from evoray.search.finals import finals, reserve_for
from evoray.search.history import History
from evoray.search.outcomes import OK, STATUS, VIOLATION
from evoray.search.population import Population
from evoray.search.result import Result
from evoray.search.settings import Settings
from evoray.searchers.protocol import PopulationState

MOST_STARTS = 100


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
        self._limit = self._searchable(settings.budget)
        self._budgets = deque(budgets or [(0, settings.budget)])
        self._adopted = self.history.committed
        recurring = math.isfinite(space.size) or settings.populations > 1
        self._cache = Cache(space, complete=recurring and not settings.noisy)
        self._flights: deque[_Flight] = deque()
        self._finals: Iterator[np.ndarray] | None = None
        self._last_id, self._ending = settings.budget, "budget"
        self._start = self._adopt() if self._adopted else space.unscale(settings.start)
        self._unasked_start = len(self._start) > 0 and not self._adopted
        if self._unasked_start and not settings.noisy:
            self._cache.add(self._start)
        seeds = np.random.SeedSequence([settings.seed, self._adopted])
        self._ready = deque(
            Population(settings.searcher, space, seed, self._state(number), self._start)
            for number, seed in enumerate(seeds.spawn(settings.populations))
        )
        self._lost: list[Population] = []
        """Populations that wait for the first success, having nothing to learn from."""
        rng = np.random.default_rng(seeds.spawn(1)[0])
        self._scouts, self._leftovers = scouts(self.history, rng), self._cache.leftovers(rng)

    def _state(self, number: int) -> PopulationState:
        settings = self.settings
        return PopulationState(
            1, constrained=settings.constrained, noisy=settings.noisy, population=number
        )

    def _searchable(self, budget: int) -> int:
        return budget - reserve_for(budget) if self.settings.has_finals else budget

    def _adopt(self) -> np.ndarray:
        """Cache what an earlier run evaluated, and return its best points to start from."""
        if self._cache.complete:
            self._cache.add(self.history.points.read(0, self._adopted), range(self._adopted))
        return self._leaders()

    def _leaders(self) -> np.ndarray:
        """The best points so far, which searchers may propose again for free."""
        history = self.history
        best = history.order(slice(history.committed))[:MOST_STARTS]
        best = best[history.table[best, STATUS] == OK].tolist()
        points = history.points.take(best)
        if not self.settings.noisy:
            self._cache.add(points, best)
        return points

    def propose(self) -> list[Batch]:
        """Batches that can be evaluated now; none while every population waits for results."""
        batches: list[Batch] = []
        if self._flights and not self._ready:
            return batches
        if self._unasked_start:
            self._unasked_start = False
            batches.append(self._admit(None, self._start))
        while self._lost and self.history.best is not None:
            self._ready.append(self._lost.pop(0).restarted(self._leaders()))
        while self._ready and self._may_search():
            population = self._ready.popleft()
            population.state.budget = self._share_of_budget()
            batches.append(self._admit(population, population.propose()))
        if not self._flights and not self.stopped:
            batches = self._stand_in() or self._finish()
        return [batch for batch in batches if len(batch.points)]

    def _may_search(self) -> bool:
        searching = not (self.stopped or self._cache.holds_everything)
        return searching and self.history.admitted < self._limit

    def _stand_in(self) -> list[Batch]:
        """Points of the loop's own, when the searcher has none that work or none that are new."""
        source = self._scouts if self.history.best is None else self._leftovers
        points = next(source, None) if self._may_search() else None
        return [] if points is None else [self._admit(None, points)]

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
        if self._cache.in_use:
            ids, new = self._cache.look_up(points, first, room)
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

    def _finish(self) -> list[Batch]:
        """Run the finals of a noisy search, or stop."""
        history = self.history
        left = self._last_id - history.admitted
        if history.best is None:
            raise ObjectiveError(
                f"all {history.committed} evaluations failed. The first: {history.errors[0]}"
            )
        if not self.settings.has_finals or left <= 0:
            self.stopped = self._ending if left <= 0 else "exhausted"
            return []
        self._finals = self._finals or finals(history, left)
        points = next(self._finals)
        first = history.admit(points)
        if history.admitted == self._last_id:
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
        if population and history.best is None:
            self._lost.append(population)
        elif population and not population.exhausted:
            signed = history.signed(ids)
            losses = history.losses(ids, signed)
            if not self.settings.multi_objective:
                signed, losses = signed[:, 0], losses[:, 0]
            population.losses, population.state.values = losses, signed
            if history.constrained:
                population.state.violations = history.table[ids, VIOLATION].copy()
            self._ready.append(population)
        return True

    @property
    def in_finals(self) -> bool:
        return self._finals is not None

    @property
    def needs_finals(self) -> bool:
        """Whether the best value so far is a lucky draw, which fresh repeats could replace."""
        has_room = self.settings.has_finals and self._limit < self.settings.budget
        return has_room and self.history.best is not None

    def halt(self, reason: str) -> None:
        """Stop now, keeping the evaluations that have no unfinished one before them."""
        self.history.commit(self.history.finished_until(self.history.admitted))
        self._flights.clear()
        self.stopped = reason

    def begin_finals(self, count: int) -> list[int]:
        """Go on from a halt with finals of `count` evaluations; return the ids that are reused."""
        dropped = self.history.drop_uncommitted()
        self._flights.clear()
        self._ending, self.stopped = str(self.stopped), None
        self._limit = self.history.admitted
        self._last_id = self._limit + min(count, reserve_for(self.settings.budget))
        return dropped

    def result(self) -> Result:
        settings = self.settings
        return Result(
            self.history,
            searcher=repr(settings.searcher),
            seed=settings.seed,
            stopped=self.stopped or "running",
            confirmed_from=self.confirmed_from,
            noisy=settings.noisy,
        )
