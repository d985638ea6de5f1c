"""The asynchronous loop: searchers hear of results as they finish, and are asked at any time.

What it does depends only on the order of its `propose` and `record` calls, so those replay it.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from evoray.cluster.threads import limit_threads
from evoray.search.history import History, Ids
from evoray.search.loop.engine import Batch, Engine
from evoray.search.loop.failures import SUSPECT_STREAK
from evoray.search.loop.feedback import feedback
from evoray.search.loop.population import Population
from evoray.search.outcomes import Outcomes
from evoray.search.settings import Settings
from evoray.searchers.protocol import State

VOTERS = 3
"""Of several objectives, this many answers settle how many there are."""

Proposer = tuple[Population, State, int]
"""Who proposed a point, and how far its own id for it lies above the evaluation's."""


class AsynchronousEngine(Engine):
    asynchronous = True

    def __init__(self, settings: Settings, earlier: History | None = None) -> None:
        super().__init__(settings, earlier)
        self._running: dict[int, tuple[Proposer, ...]] = dict.fromkeys(self.history.open, ())
        """For each unfinished evaluation. Those of one proposal share a value, which is quick."""
        self._recorded: list[int] = []
        self._untold: dict[tuple[Population, State], tuple[list[int], list[int]]] = {}
        """The proposer's own ids, and the evaluations that answer them."""
        self._spare = self._start[:0]
        self._turn = 0
        self._has_scouted = False
        self._shape = self.history.shape

    def propose(self, count: int | None = None, workers: int = 1) -> list[Batch]:
        first = self.history.admitted
        self._adjust_all()
        if count != 0 and self._may_search():
            self._fill(count, workers)
        if self.history.admitted > first:
            return [Batch(first, self.history.points.read(first, self.history.admitted))]
        goes_on = self._running or self.stopped or (count == 0 and self._may_search())
        return [] if goes_on else self._finish()

    def _adjust_all(self) -> None:
        if self._shape is not self.history.shape:
            self._shape = self.history.shape
            for population in self.populations:
                self._adjust(population)

    def _fill(self, count: int | None, workers: int) -> None:
        history, waiting = self.history, 0
        stop = min(history.admitted + (count or 1), self._limit)
        while history.admitted < stop and self._may_search():
            wanted = count and stop - history.admitted
            if len(self._unasked_start):
                self._unasked_start = self._admit_some(self._unasked_start, wanted)
            elif populations := self._searching(workers):
                self._turn = (self._turn + 1) % len(populations)
                gave = self._ask(populations[self._turn], wanted, workers)
                waiting = 0 if gave else waiting + 1
                if not gave and waiting >= len(populations):
                    return
            elif len(self._spare):
                self._spare = self._admit_some(self._spare, wanted)
            elif (points := self._stand_ins()) is not None:
                self._spare, self._has_scouted = points, history.best is None
            else:
                return

    def _admit_some(self, points: np.ndarray, count: int | None) -> np.ndarray:
        self._admit(None, points[:count])
        return points[count or len(points) :]

    def _searching(self, workers: int) -> list[Population]:
        """The populations to ask: none while all has failed, since quick failures eat a budget."""
        if self.history.best is None:
            hopeless = self.history.evaluations >= max(SUSPECT_STREAK, workers, self._patience)
            return [] if hopeless else self.populations
        if self._has_scouted:
            for population in self.populations:
                population.restart(self._leaders())
            self._has_scouted, self._spare = False, self._start[:0]
        return self.populations

    def _ask(self, population: Population, count: int | None, workers: int) -> bool:
        """Whether the population had anything to propose."""
        sharing = self.settings.populations
        population.state.budget, population.state.workers = self._share, -(-workers // sharing)
        with limit_threads(1):
            self._tell()
            points = population.ask(count and -(-count // sharing))
        if not len(points):
            return False
        self._admit(population, points)
        if population.exhausted:
            self.populations.remove(population)
        return True

    def _launch(self, population: Population | None, ids: Ids, first: int) -> None:
        new = range(first, self.history.admitted)
        self.reopen(new)
        if population is None:
            return
        state, own_first = population.latest
        if isinstance(ids, slice):
            self._running |= dict.fromkeys(new, ((population, state, own_first - first),))
            return
        for own, evaluation in enumerate(ids.tolist(), own_first):
            proposer = population, state, own - evaluation
            if evaluation in self._running:
                self._running[evaluation] += (proposer,)
            else:
                self._hold(proposer, [evaluation])

    def _hold(self, proposer: Proposer, finished: list[int]) -> None:
        own, ids = self._untold.setdefault(proposer[:2], ([], []))
        own += map(proposer[2].__add__, finished)
        ids += finished

    def reopen(self, ids: Sequence[int]) -> None:
        """These evaluations are yet to finish. If they had, their searchers are not told again."""
        self.history.leave_open(ids)
        self._running |= dict.fromkeys(ids, ())

    def record(self, outcomes: Outcomes) -> None:
        self.history.record(outcomes)
        self._recorded += outcomes.ids

    def commit(self) -> Sequence[int] | None:
        counted = self._recorded
        unsettled = self.history.best is None and self.history.values.shape[1] > 1
        if not counted or (unsettled and len(counted) < min(VOTERS, len(self._running))):
            return None
        self._recorded = []
        self.history.close(sorted(counted))
        for proposers, group in groupby(counted, self._running.pop):
            finished = list(group)
            for proposer in proposers:
                self._hold(proposer, finished)
        return counted

    def _tell(self) -> None:
        """Held back until the next ask, so that it does not matter how results were bundled."""
        while self._untold:
            (population, state), pairs = self._untold.popitem()
            if population.awaits(state) and population in self.populations:
                own, ids = np.array(pairs).take(np.argsort(pairs[0]), axis=1)
                population.tell(own, feedback(self.history, ids, population))

    def unfinished(self) -> list[Batch]:
        """What a replayed search had in flight."""
        ids = enumerate(sorted(self._running))
        runs = ([id for _, id in run] for _, run in groupby(ids, lambda pair: pair[1] - pair[0]))
        return [Batch(run[0], self.history.points.take(run)) for run in runs]

    def halt(self, reason: str) -> None:
        self.commit()
        self._running.clear()
        self.stopped = reason

    def begin_finals(self, count: int) -> list[int]:
        self._running.clear()
        return super().begin_finals(count)
