"""Generators as states that can be asked and told."""

from abc import abstractmethod
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from evoray.errors import InputError
from evoray.searchers.protocol import (
    AsynchronousSearcher,
    Pending,
    Proposals,
    Searcher,
    State,
    Task,
)


def can_be_asked_any_time(searcher: Searcher) -> bool:
    """A subclass that brings its own generator is taken at its word."""
    return type(searcher).run is AsynchronousSearcher.run


def state_of(searcher: Any, task: Task) -> State:
    if can_be_asked_any_time(searcher):
        return searcher.start(task)
    proposals = searcher.run(task)
    if not hasattr(proposals, "send"):
        raise InputError(f"{type(searcher).__name__}.run must be a generator that yields points")
    return Batches(task, proposals)


class Batches(State):
    """A generator that needs each batch whole. It has no points to give while it waits."""

    def __init__(self, task: Task, proposals: Proposals) -> None:
        self._task, self._proposals = task, proposals
        self._points = np.empty((0, task.dim))
        self._asked = self._missing = 0
        self._told: list[tuple[Any, ...]] = []
        self.returned: Any = None

    @property
    def size(self) -> int:  # type: ignore[override]
        if not (self._missing or self.converged):
            self._resume()
        return len(self._points) - self._asked

    def _resume(self) -> None:
        told, self._told, losses = self._told, [], None
        if len(told) == 1:
            _, losses, values, violations = told[0]
        elif told:
            ids, *parts = (None if p[0] is None else np.concatenate(p) for p in zip(*told))  # noqa: B905
            losses, values, violations = (None if p is None else p[np.argsort(ids)] for p in parts)  # type: ignore[arg-type]
        if told:
            self._task.describe_batch(values, violations)
        try:
            self._points = np.asarray(self._proposals.send(losses))  # type: ignore[arg-type]
            self._asked, self._missing = 0, len(self._points)
        except StopIteration as stop:
            self.converged, self.returned = True, stop.value

    def ask(self, count: int) -> np.ndarray:
        count = min(count, self.size)
        self._asked += count
        return self._points[self._asked - count : self._asked]

    def tell(self, ids: np.ndarray, losses: np.ndarray) -> None:
        self._told.append((ids, losses, self._task.values, self._task.violations))
        self._missing -= len(ids)


class Arrivals(NamedTuple):
    """Results that have come back. In an ordered search they are the last generation, in order."""

    points: np.ndarray
    losses: np.ndarray
    rows: np.ndarray
    """Each point's place in its generation."""
    notes: list[np.ndarray]


Evolution = Generator[tuple[np.ndarray, ...], Arrivals, Any]
"""Yields a generation's points, then any notes on them, and receives whatever has arrived."""


class Generations(State):
    """A population method that never waits: it breeds again when a generation is handed out.

    So every member is tried equally often, however long its trials take.
    """

    def __init__(self, evolution: Evolution) -> None:
        self._evolution, self._pending = evolution, Pending()
        self._points, self._asked = np.empty(0), 0
        self._told: list[tuple[np.ndarray, np.ndarray]] = []
        self._arrived = 0

    @property
    def size(self) -> int:  # type: ignore[override]
        if self._asked == len(self._points) and not self.converged:
            try:
                points, *notes = self._evolution.send(self._arrivals())
            except StopIteration:
                self.converged = True
                return 0
            self._points, self._asked = self._pending.add(points, np.arange(len(points)), *notes), 0
        return len(self._points) - self._asked

    def _arrivals(self) -> Any:
        if not len(self._points):
            return None
        if 2 * self._arrived < len(self._points):  # Too few to choose among.
            ids, losses = np.empty(0, int), np.empty(0)
        else:
            ids, losses = self._told[0] if len(self._told) == 1 else _in_order(self._told)
            self._told, self._arrived = [], 0
        points, rows, *notes = self._pending.pop(ids)
        return Arrivals(points, losses, rows, notes)

    def ask(self, count: int) -> np.ndarray:
        count = min(count, self.size)
        self._asked += count
        return self._points[self._asked - count : self._asked]

    def tell(self, ids: np.ndarray, losses: np.ndarray) -> None:
        self._told.append((ids, losses))
        self._arrived += len(ids)


def _in_order(told: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    ids, losses = map(np.concatenate, zip(*told, strict=True))
    order = ids.argsort()
    return ids[order], losses[order]


class Generational(AsynchronousSearcher):
    """A searcher that is written as its published generation."""

    @abstractmethod
    def evolve(self, task: Task) -> Evolution: ...

    def start(self, task: Task) -> State:
        return Generations(self.evolve(task))
