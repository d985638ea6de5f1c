"""Every evaluated point of a search, in memory up to a limit and then in a temporary file."""

import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

MEMORY_BYTES = 64 * 2**20


class PointLog:
    def __init__(self, dim: int) -> None:
        self.dim = dim
        self._count = 0
        self._file: IO[bytes] | None = None
        self._on_file = 0
        self._blocks: list[np.ndarray] = []
        self._firsts: list[int] = []

    def append(self, points: np.ndarray) -> None:
        if (self._count - self._on_file) * self.dim * 8 > MEMORY_BYTES:
            self._spill()
        self._blocks.append(points)
        self._firsts.append(self._count)
        self._count += len(points)

    def _spill(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the log
            weakref.finalize(self, self._file.close)
        self._file.seek(self._on_file * self.dim * 8)
        for block in self._blocks:
            self._file.write(np.ascontiguousarray(block).data)
        self._on_file, self._blocks, self._firsts = self._count, [], []

    def read(self, first: int, stop: int) -> np.ndarray:
        parts = [np.empty((0, self.dim))]
        if self._file is not None and first < self._on_file:
            self._file.seek(first * self.dim * 8)
            stored = self._file.read((min(stop, self._on_file) - first) * self.dim * 8)
            parts.append(np.frombuffer(stored).reshape(-1, self.dim))
        reached = max(bisect_right(self._firsts, first) - 1, 0), bisect_right(self._firsts, stop)
        for index in range(*reached):
            offset = self._firsts[index]
            parts.append(self._blocks[index][max(first - offset, 0) : stop - offset])
        return np.concatenate(parts)

    def take(self, ids: Iterable[int]) -> np.ndarray:
        return np.array([self.read(i, i + 1) for i in ids]).reshape(-1, self.dim)

    def __reduce__(self) -> tuple[Any, ...]:
        return PointLog, (self.dim,), self.read(0, self._count)

    def __setstate__(self, points: np.ndarray) -> None:
        self.append(points)
