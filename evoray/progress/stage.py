"""How far a stage of work has got, and how long the rest will take."""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any

RECENT_SECONDS, RECENT_SHARE = 10.0, 0.1
RECENT_ITEMS, RECENT_ROUNDS = 10, 5
"""The recent pace is taken over at least this much time, and this many items for each worker."""


class Stage:
    """The working thread only counts. Other threads read the `state` when they need it."""

    def __init__(self, total: int, unit: str, label: str = "") -> None:
        self.total, self.unit, self.label = total, unit, label
        self.done = 0
        self.has_ended = False
        self.deadline = math.inf
        """By `time.monotonic`."""
        self.facts: Callable[[], dict[str, Any]] = dict
        """What else there is to say, such as `busy` and `workers`."""
        self.earlier_cost: float | None = None
        """The `cost` before the run was resumed, which stands until an item finishes."""
        self._began = self._latest = self._next_mark = monotonic()
        self._fresh = 0
        self._marks = [(self._began, 0)]

    def update(self, count: int = 1) -> None:
        self.done += count
        self._fresh += count
        self._latest = now = monotonic()
        if now >= self._next_mark:
            self._marks.append((now, self._fresh))
            self._next_mark = now + 0.1 + (now - self._began) / 200

    def skip(self, count: int) -> None:
        """Count work that an earlier call did. It says nothing of the pace."""
        self.done += count
        if not self._fresh:
            self._latest = monotonic()
            self._marks = [(self._latest, 0)]

    def state(self) -> dict[str, Any]:
        """Plain values. `cost` is the seconds of one worker that an item has lately taken."""
        now, facts = monotonic(), self.facts()
        workers = facts.get("workers") or 1
        cost = self._cost(workers) if self._fresh else self.earlier_cost
        left = self.deadline - now
        if cost is not None and self.total and (self._fresh or facts.get("workers")):
            whole = max(self.total - self.done, 0) * cost / workers
            # It counts down while the next item is due, and up again once that is overdue.
            left = min(left, whole - cost + abs(now - self._latest - cost))
        counts = {"unit": self.unit, "done": self.done, "total": self.total or None}
        times = {"seconds": now - self._began, "seconds_left": max(left, 0.0), "cost": cost}
        return counts | times | ({} if left < math.inf else {"seconds_left": None}) | facts

    def _cost(self, workers: int) -> float:
        fresh, latest = self._fresh, self._latest
        until = latest - max(RECENT_SECONDS, RECENT_SHARE * (latest - self._began))
        most = fresh - max(RECENT_ITEMS, RECENT_ROUNDS * workers)
        # The first items also waited for workers to start, so they count only while they must.
        first, *others = [mark for mark in self._marks[:] if mark[1] <= most] or self._marks[:1]
        earlier = [mark for mark in others if mark[0] <= until]
        then, count = (earlier[-1:] or others[:1] or [first])[0]
        return (latest - then) * workers / (fresh - count)
