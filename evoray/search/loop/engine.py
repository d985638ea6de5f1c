"""What both orders of the loop share: the budget, the cache, starting points and the ending."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from evoray.errors import ObjectiveError
from evoray.search.history import History, Ids
from evoray.search.leaders import Front, best_ids
from evoray.search.loop.cache import Cache
from evoray.search.loop.failures import scouts, why_nothing_succeeded
from evoray.search.loop.finals import finals, reserve_for
from evoray.search.loop.population import Population
from evoray.search.loop.screening import Screen, among_rejected
from evoray.search.loop.warm_start import lapsed_ids, warm_start
from evoray.search.outcomes import Outcomes
from evoray.search.result import Result
from evoray.search.settings import Settings
from evoray.search.stopping.rule import Rule
from evoray.search.stopping.stopper import Stopper
from evoray.searchers.protocol import Earlier, PopulationState, takes_several

MOST_STARTS = 100
MOST_RECALLED = 10_000
UNAIDED_FAILURES = 100
"""A searcher that sets `unaided` gets no points of the loop's own, and this many first tries."""


class Batch(NamedTuple):
    """Points to evaluate, whose ids count up from `first`."""

    first: int
    points: np.ndarray


class Engine(ABC):
    """Whoever drives it calls `propose`, `record` for each outcome, then `commit`, in a circle."""

    asynchronous: ClassVar[bool]

    def __init__(self, settings: Settings, earlier: History | None = None) -> None:
        """`earlier` holds evaluations to go on from."""
        self.settings = settings
        allowed = settings.allowed_space
        space: Any = allowed or settings.space
        self._space = space
        self.history = earlier or History.of(settings)
        self._stopper = Stopper(self.history)
        self.stopped: str | None = None
        self.confirmed_from: int | None = None
        self._adopted = self.history.committed
        self.set_budget(settings.budget)
        self._is_warm = bool(settings.prior or (settings.own_loop and self._adopted))
        recurring = math.isfinite(space.size) or settings.populations > 1 or settings.distinct
        recurring |= self._is_warm
        self._cache = Cache(space, complete=bool(recurring or allowed) and not settings.noisy)
        self._finals: Iterator[np.ndarray] | None = None
        self._ending = "budget"
        self._patience = UNAIDED_FAILURES * getattr(settings.searcher, "unaided", False)
        self._earlier: Earlier | None = None
        self._start, self._unasked_start = self._warm_starts() if self._is_warm else self._starts()
        if allowed and not len(self._start):
            self._start = allowed.middle()
        self._seeds = np.random.SeedSequence([settings.seed, self._adopted])
        self.populations = [
            self._population(number, self._start) for number in range(settings.populations)
        ]
        rng = np.random.default_rng(self._seeds.spawn(1)[0])
        self._screen = allowed and Screen(allowed, self.history, rng)
        self._scouts = scouts(space, self.history, rng)
        self._leftovers = self._cache.leftovers(rng)

    def _starts(self) -> tuple[np.ndarray, np.ndarray]:
        """The points that searchers begin from, and those of them to evaluate first."""
        if self._adopted:
            return (start := self._adopt()), start[:0]
        start = self._space.unscale(self.settings.start)
        if len(start) and not self.settings.noisy:
            self._cache.add(start)
        return start, start

    def _warm_starts(self) -> tuple[np.ndarray, np.ndarray]:
        settings, history = self.settings, self.history
        numbers = np.vstack([settings.start, *([settings.prior.starts] if settings.prior else [])])
        has_begun = history.admitted > history.free
        unpaid = self._space.unscale(numbers[: 0 if has_begun and settings.noisy else None])
        start, self._earlier = warm_start(history, self._cache, unpaid, settings)
        return start, unpaid

    @abstractmethod
    def propose(self, count: int | None = None, workers: int = 1) -> list[Batch]:
        """Points that can be evaluated now; none while the searchers wait for results.

        An asynchronous search gives at most `count`, or else a generation, and plans for
        `workers` evaluations at a time. An ordered one gives whole generations.
        """

    def record(self, outcomes: Outcomes) -> None:
        self.history.record(outcomes)

    @abstractmethod
    def commit(self) -> Sequence[int] | None:
        """Count what the order allows, and return those ids; None if that takes more outcomes."""

    @abstractmethod
    def halt(self, reason: str) -> None:
        """Stop now, giving up what has not finished."""

    @abstractmethod
    def _launch(self, population: Population | None, ids: Ids, first: int) -> None:
        """`ids` answer a proposal, whose new evaluations begin at `first`."""

    def stopping_rule(self) -> Rule | None:
        """By the evaluations that count. The finals of a noisy search run to their end."""
        return None if self.in_finals else self._stopper.rule()

    def set_budget(self, budget: int) -> None:
        self._last_id, self._limit = budget + self.history.free, self._searchable(budget)
        self._plan_for(budget)

    @property
    def has_finals(self) -> bool:
        settings = self.settings
        is_single = self.history.shape.objectives == 1 and not takes_several(settings.searcher, 1)
        return settings.noisy and is_single

    def _searchable(self, budget: int) -> int:
        """The id at which searching ends."""
        return self.history.free + budget - reserve_for(budget) * self.has_finals

    def _plan_for(self, budget: int) -> None:
        left = self._searchable(budget) - self._adopted
        self._planned, self._share = budget, math.ceil(left / self.settings.populations)

    def _population(self, number: int, start: np.ndarray) -> Population:
        settings, shape, seed = self.settings, self.history.shape, self._seeds.spawn(1)[0]
        state = PopulationState(
            1,
            objectives=shape.objectives,
            constrained=shape.constrained,
            tolerance=settings.tolerance,
            noisy=settings.noisy,
            by_hand=settings.by_hand,
            population=number,
            has_curves=bool(self.history.steps),
        )
        return Population(settings.searcher, self._space, seed, state, start, shape, self._earlier)

    def _adjust(self, population: Population) -> bool:
        """Let a population know what results have shown; true if it had to start again."""
        shape = self.history.shape
        if population.shape is shape:
            return False
        if shape.objectives != population.shape.objectives and not self.in_finals:
            self._limit = self._searchable(self._last_id - self.history.free)
            self._plan_for(self._planned)
        must_restart = population.adjust_to(shape) or bool(len(lapsed_ids(self.history)))
        if must_restart and self._is_warm:
            population.restart(self._warm_starts()[0], self._earlier)
        elif must_restart:
            population.restart(self._points_so_far())
        return must_restart

    def _points_so_far(self) -> np.ndarray:
        """The starting points, the best, and those that are running; none is paid for again."""
        history, leaders = self.history, self._leaders()
        if self.settings.noisy:  # Here each would be.
            return leaders[:1]
        recent = range(max(history.admitted - MOST_RECALLED, 0), history.admitted)
        self._cache.add(history.points.read(recent.start, recent.stop), recent)
        points = np.vstack([self._start, leaders, history.points.take(sorted(history.open))])
        return points[np.sort(np.unique(points, axis=0, return_index=True)[1])]

    def _adopt(self) -> np.ndarray:
        """Cache what an earlier run evaluated, and return its best points to start from."""
        if self._cache.complete:
            self._cache.add(self.history.points.read(0, self._adopted), range(self._adopted))
        return self._leaders()

    def _leaders(self) -> np.ndarray:
        """The best points so far, which searchers may propose again for free."""
        ids = best_ids(self.history, MOST_STARTS)
        points = self.history.points.take(ids)
        if not self.settings.noisy:
            self._cache.add(points, ids)
        return points

    def _may_search(self) -> bool:
        searching = not (self.stopped or self._cache.holds_everything)
        return searching and self.history.admitted < self._limit

    def _stand_ins(self) -> np.ndarray | None:
        """Points of the loop's own, when the searcher has none that work or none that are new."""
        source = self._scouts if self.history.best is None else self._leftovers
        return next(source, None) if self._may_search() and not self._patience else None

    def _admit(self, population: Population | None, points: np.ndarray) -> Batch:
        first, proposed = self.history.admitted, len(points)
        room = self._limit - first
        if self._screen:
            points, passed = self._screen.sift(population, points)
        ids: Ids
        if self._cache.in_use and len(points):
            ids, new = self._cache.look_up(points, first, room)
            points = points[new]
        else:
            points = points[:room]
            ids = slice(first, first + len(points))
        if self._screen and not passed.all():
            ids = among_rejected(ids, passed)
        if len(points):
            self.history.admit(points)
        if population:
            population.account(proposed, len(points))
        self._launch(population, ids, first)
        return Batch(first, points)

    def _finish(self) -> list[Batch]:
        """Run the finals of a noisy search, or stop."""
        history = self.history
        left = self._last_id - history.admitted
        if history.best is None:
            raise ObjectiveError(why_nothing_succeeded(history))
        if not self.has_finals or left <= 0:
            self.stopped = self._ending if left <= 0 else "exhausted"
            return []
        self._finals = self._finals or finals(history, left)
        points = next(self._finals)
        first = history.admit(points)
        if history.admitted == self._last_id:
            self.confirmed_from = first
        self._launch(None, slice(0), first)
        return [Batch(first, points)]

    @property
    def in_finals(self) -> bool:
        return self._finals is not None

    @property
    def needs_finals(self) -> bool:
        """Whether the best value so far is a lucky draw, which fresh repeats could replace."""
        has_room = self.has_finals and self._limit < self.settings.budget + self.history.free
        return has_room and self.history.best is not None

    def begin_finals(self, count: int) -> list[int]:
        """Go on from a halt with finals of `count` evaluations; return the ids that are reused."""
        dropped = self.history.drop_uncommitted()
        self._ending, self.stopped = str(self.stopped), None
        self._limit = self.history.admitted
        self._last_id = self._limit + min(count, reserve_for(self.settings.budget))
        return dropped

    def result(self, front: Front | None = None) -> Result:
        settings = self.settings
        return Result(
            self.history,
            searcher=repr(settings.searcher),
            seed=settings.seed,
            stopped=self.stopped or "running",
            confirmed_from=self.confirmed_from,
            noisy=settings.noisy,
            asynchronous=self.asynchronous,
            front=front,
        )
