"""How much work to have out at once, when each item is better for being made late."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from evoray.cluster.chunks import CHUNK_SECONDS

HAND_OVER_SECONDS = 0.004
TOLERATED_IDLE = 0.01
LEAST_ROUNDS = 30
"""Chunks stay small enough for the work to take this many rounds, each learning from the last."""
LEAST_ROUNDS_TO_GROW = 10
"""More nodes are not asked for if the work would then be over in fewer rounds."""


class Pace:
    def __init__(self, expected: int, largest_chunk: int | None) -> None:
        self._expected, self._largest_chunk = expected, largest_chunk
        self.chunk = 1
        self._turnaround = 0.0
        """The caller's seconds from a result to its next wait: mostly a searcher's thinking."""
        self._returned: float | None = None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if self._returned is not None:
            self._turnaround += 0.2 * (time.monotonic() - self._returned - self._turnaround)
        yield
        self._returned = time.monotonic()

    def plan(self, slots: int, bid: int, cost: float | None) -> int:
        """Set `chunk`, and return the items to have out. `cost` is one item's seconds."""
        largest = max(self._expected // (LEAST_ROUNDS * max(slots, 1)), 1)
        timely = int(CHUNK_SECONDS / cost) if cost else 1
        self.chunk = max(min(self._largest_chunk or timely, largest), 1)
        # A few tasks wait their turn, so that a free worker need not wait for the caller.
        idle = (self._turnaround + HAND_OVER_SECONDS) / (self.chunk * cost) if cost else 0
        ahead = min(math.ceil(2 * idle * slots), slots) if idle > TOLERATED_IDLE else 0
        bid = min(bid, self._expected // LEAST_ROUNDS_TO_GROW - slots)
        return max(slots + max(ahead, bid), 1) * self.chunk
