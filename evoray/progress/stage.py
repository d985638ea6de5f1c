"""How far a stage of work has got, and how long the rest will take."""

import math
from collections.abc import Callable
from time import monotonic
from typing import Any

RECENT_SECONDS, RECENT_SHARE = 10.0, 0.1
RECENT_ITEMS, RECENT_ROUNDS = 10, 5
"""The recent pace is taken over at least this much time, and this many items for each worker."""
FEWEST_ROUNDS, START_SECONDS = 2, 120.0
"""There is no estimate until one of these has passed."""
STALL_SECONDS, STALL_FACTOR = 30.0, 10
"""Work has stalled when nothing has finished for this long, and this many times the usual."""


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
        """The `cost` before the run was resumed, which stands until there is a new one."""
        self._began = self._latest = self._next_mark = monotonic()
        self._fresh, self._at_once = 0, 1
        self._marks = [(self._began, 0)]

    def update(self, count: int = 1) -> None:
        self.done += count
        self._fresh += count
        self._at_once = max(count, 1)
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
        cost = self._cost(workers)
        left = self.deadline - now
        quiet = now - self._latest
        # The items of a stage with no total, such as rounds of clustering, have no usual length.
        usual = cost * self._at_once if cost is not None and self.total else math.inf
        is_stalled = quiet > max(STALL_SECONDS, STALL_FACTOR * usual)
        has_pace = ("workers" in facts or self._fresh) and not is_stalled
        if cost is not None and self.total and has_pace:
            whole = max(self.total - self.done, 0) * cost / workers
            # It counts down while the next item is due, and up again once that is overdue.
            left = min(left, whole - cost + abs(quiet - cost))
        counts = {"unit": self.unit, "done": self.done, "total": self.total or None}
        times = {"seconds": now - self._began, "seconds_left": max(left, 0.0), "cost": cost}
        times["stalled"] = quiet if is_stalled else None
        return counts | times | ({} if left < math.inf else {"seconds_left": None}) | facts

    def _cost(self, workers: int) -> float | None:
        (began, _), *marks = self._marks[:]
        fresh, latest = self._fresh, self._latest
        until = latest - max(RECENT_SECONDS, RECENT_SHARE * (latest - began))
        most = fresh - max(RECENT_ITEMS, RECENT_ROUNDS * workers)
        if earlier := [(then, count) for then, count in marks if then <= until and count <= most]:
            return (latest - earlier[-1][0]) * workers / (fresh - earlier[-1][1])
        # The first items also waited for workers to start, so count whole rounds from the first.
        on_average = (latest - began) * workers / max(fresh, workers)
        rounds = (fresh - marks[0][1]) // workers if marks else 0
        if rounds >= FEWEST_ROUNDS:
            return min(on_average, (latest - marks[0][0]) / rounds)
        return self.earlier_cost or (on_average if latest - began > START_SECONDS else None)
