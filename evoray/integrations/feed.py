"""Points one at a time, for libraries that start a trial whenever a worker is free."""

from collections import deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from evoray.errors import InputError, ObjectiveError
from evoray.search.ask_tell import Candidate, Search
from evoray.searchers.auto import Auto
from evoray.searchers.nsga2 import survivors
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve
from evoray.spaces.mixed import as_space

ELITE = 50
"""A new search starts from this many of the best points so far."""
FRUITLESS_SEARCHES = 3


class Outcome(NamedTuple):
    losses: tuple[float, ...] | None
    """None for a failure."""
    violation: float = 0.0


@dataclass(eq=False)
class _Stream:
    search: Search
    ready: deque[Candidate] = field(default_factory=deque)
    broken: bool = False

    @property
    def ended(self) -> bool:
        return self.broken or self.search.done


class TrialFeed:
    """A searcher that never makes a trial wait.

    While a batch awaits its last results, further trials come from helpers: more searches of the
    same kind, started from the best points so far. No point is handed out twice.
    """

    def __init__(
        self,
        space: Any,
        searcher: str | Searcher,
        budget: int,
        seed: int | Sequence[int],
        objectives: int = 1,
        constrained: bool = False,
    ) -> None:
        self._space, self._searcher = as_space(space), searcher_for(searcher, objectives)
        self._budget, self._constrained = budget, constrained
        self._several = objectives > 1
        self._seeds = np.random.default_rng(seed)
        self._streams: list[_Stream] = []
        self._known: dict[bytes, Outcome] = {}
        self._elite: list[tuple[Any, Outcome]] = []
        self._running: dict[Hashable, Any] = {}
        self._awaited: dict[bytes, list[tuple[_Stream, int]]] = {}
        self._exhausted = False

    def ask(self, trial: Hashable) -> Any:
        """A new point for a trial, or None if the space has none left."""
        position = started = 0
        while not self._exhausted:
            if position == len(self._streams):
                self._streams.append(self._new_stream())
                started += 1
            if (point := self._draw(position)) is not None:
                self._running[trial] = point
                return point
            if self._streams[position].ended:
                del self._streams[position]
            else:
                position += 1
            if started > FRUITLESS_SEARCHES:
                del self._streams[max(len(self._streams) - started, 1) :]
                return self._any_new_point(trial)
        return None

    def tell(self, trial: Hashable, outcome: Outcome) -> None:
        """Give a trial's outcome. Only the first counts, should a trial be run again."""
        if trial in self._running:
            self.add(self._running.pop(trial), outcome)

    def add(self, point: Any, outcome: Outcome) -> None:
        """Take note of a point's outcome, whoever proposed it."""
        if outcome.losses is not None and not np.isfinite(outcome.losses).all():
            outcome = Outcome(None)
        key = self._key(point)
        if key not in self._known and outcome.losses is not None:
            self._elite.append((point, outcome))
            if len(self._elite) > 4 * ELITE:
                self._rank_elite()
        self._known[key] = outcome
        for stream, evaluation in self._awaited.pop(key, ()):
            self._answer(stream, evaluation, outcome)

    def restart(self) -> None:
        """Go on with a new search from the best points."""
        self._streams.clear()

    def _draw(self, position: int) -> Any:
        stream = self._streams[position]
        while not stream.ended:
            if not stream.ready:
                stream.ready.extend(stream.search.ask())
                if not stream.ready:
                    break
                # The last helper only fills gaps, and a new one will know better points.
                if position == 0 and len(self._streams) > 1:
                    self._streams.pop()
            evaluation, point = stream.ready.popleft()
            key = self._key(point)
            if key in self._known:
                self._answer(stream, evaluation, self._known[key])
                continue
            is_new = key not in self._awaited
            self._awaited.setdefault(key, []).append((stream, evaluation))
            if is_new:
                return point
        return None

    def _any_new_point(self, trial: Hashable) -> Any:
        """When searches only repeat themselves, the last few points are found by chance."""
        count = min(20 * (len(self._known) + len(self._awaited)), 20_000)
        for point in self._space.decode(self._space.sample(self._seeds, count)):
            if (key := self._key(point)) not in self._known and key not in self._awaited:
                self._awaited[key], self._running[trial] = [], point
                return point
        self._exhausted = True
        return None

    def _answer(self, stream: _Stream, evaluation: int, outcome: Outcome) -> None:
        if stream.broken or stream not in self._streams:
            return
        value = outcome.losses and (outcome.losses if self._several else outcome.losses[0])
        # Whether failures end a study is for the library that runs it to say.
        stream.broken = True
        with suppress(ObjectiveError):
            stream.search.tell(evaluation, value, outcome.violation)
            stream.broken = False

    def _new_stream(self) -> _Stream:
        self._rank_elite()
        start = [point for point, _ in self._elite]
        spent = len(self._known)
        # Past the expected number of trials, expect as many again.
        budget = (self._budget - spent if spent < self._budget else spent) + len(start)
        seed = int(self._seeds.integers(2**63))
        searcher = self._searcher
        if isinstance(searcher, Auto):
            searcher = replace(searcher, batch=max(searcher.batch, min(len(self._running), ELITE)))
        return _Stream(
            Search(
                self._space,
                searcher,
                budget,
                seed,
                start=start or None,
                constrained=self._constrained,
            )
        )

    def _rank_elite(self) -> None:
        elite = self._elite
        if self._several and elite:
            losses = np.array([outcome.losses for _, outcome in elite])
            elite = [elite[row] for row in survivors(losses, len(elite))]
        else:
            elite.sort(key=lambda entry: entry[1].losses or ())
        self._elite = sorted(elite, key=lambda entry: entry[1].violation)[:ELITE]

    def _key(self, point: Any) -> bytes:
        return self._space.codes(self._space.numbers(point)[None]).tobytes()


def searcher_for(searcher: str | Searcher, objectives: int) -> Searcher:
    """The searcher, if it suits the number of objectives; for several, "auto" means "nsga2"."""
    ready = resolve("nsga2" if searcher == "auto" and objectives > 1 else searcher)
    if getattr(ready, "multi_objective", False) != (objectives > 1):
        fitting = '"nsga2"' if objectives > 1 else '"auto"'
        raise InputError(
            f"{type(ready).__name__} cannot search {objectives} objective(s); try {fitting}"
        )
    return ready
