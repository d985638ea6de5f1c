"""Work that waits to be done, and how much of it goes into one call."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

CHUNK_SECONDS = 0.1


class Lost(NamedTuple):
    """The result of work that was killed, or that kept killing its worker."""

    reason: str
    timed_out: bool = False


class Done(NamedTuple):
    first: int
    items: Any
    result: Any
    seconds: float


@dataclass(slots=True)
class Chunk:
    """Items whose ids count up from `first`."""

    first: int
    items: Any
    crashes: int = 0
    """How often it has killed a worker."""
    false_starts: int = 0
    """How often a worker died before beginning it."""
    suspect: bool = False
    """Whether a worker died under it, for whatever reason."""

    def singles(self) -> list["Chunk"]:
        rows = range(len(self.items))
        return [Chunk(self.first + i, self.items[i : i + 1], suspect=True) for i in rows]


class Backlog:
    def __init__(self, fixed_chunk: int | None) -> None:
        self.fixed_chunk = fixed_chunk
        self.count = 0
        self.cost: float | None = None
        """Seconds an item, leaning towards the latest measurements."""
        self._waiting: deque[tuple[int, Any, int]] = deque()
        self._retries: deque[Chunk] = deque()

    def add(self, first: int, items: Any) -> None:
        self._waiting.append((first, items, len(items)))
        self.count += len(items)

    def retry(self, chunks: list[Chunk]) -> None:
        self._retries.extend(chunks)
        self.count += sum(len(chunk.items) for chunk in chunks)

    def measured(self, count: int, seconds: float) -> None:
        cost = max(seconds / count, 1e-9)
        self.cost = cost if self.cost is None else (self.cost + cost) / 2

    def take(self, workers: int) -> Chunk:
        chunk = self._retries.popleft() if self._retries else self._cut(workers)
        self.count -= len(chunk.items)
        return chunk

    def _cut(self, workers: int) -> Chunk:
        first, items, batch_size = self._waiting.popleft()
        size = self.fixed_chunk or self._even_size(batch_size, workers)
        if size < len(items):
            self._waiting.appendleft((first + size, items[size:], batch_size))
        return Chunk(first, items[:size])

    def _even_size(self, batch_size: int, workers: int) -> int:
        """Chunks of about CHUNK_SECONDS at most, so many that the workers finish together."""
        if self.cost is None:
            return 1
        largest = max(int(CHUNK_SECONDS / self.cost), 1)
        rounds = math.ceil(batch_size / (workers * largest))
        return math.ceil(batch_size / (workers * rounds))
