"""Population methods, written as generations, that can be asked and told at any time."""

from abc import abstractmethod
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from evoray.searchers.parts.lateness import Lateness
from evoray.searchers.protocol import (
    AsynchronousSearcher,
    Pending,
    Proposals,
    State,
    Task,
)


class Arrivals(NamedTuple):
    """Results that have come back."""

    points: np.ndarray
    losses: np.ndarray
    rows: np.ndarray
    """Each point's place in its generation."""
    notes: list[np.ndarray]
    in_order: bool = False
    """Whether they are known to be the last generation, whole."""


Evolution = Generator[tuple[np.ndarray, ...], Arrivals, Any]
"""Yields a generation's points, then any notes on them, and receives whatever has arrived."""


class Generations(State):
    """A population method that never waits: it breeds again when a generation is handed out.

    So every member is tried equally often, however long its trials take.
    """

    def __init__(self, evolution: Evolution) -> None:
        self._evolution, self._pending, self._lateness = evolution, Pending(), Lateness()
        self._latest: tuple[np.ndarray, ...] = ()
        self._generation = self._size = self._asked = self._skipped = 0
        self._is_in_step = True
        """Until a result is late, generations come back whole and need no keeping track of."""
        self._told: list[tuple[np.ndarray, np.ndarray]] = []
        self._held: Sequence[np.ndarray] = ()
        """Arrivals that the method has not seen: losses, points, generations, rows and notes."""

    @property
    def size(self) -> int:  # type: ignore[override]
        if self._asked == self._size and not self.converged:
            try:
                evolution = self._evolution
                self._latest = evolution.send(self._arrivals()) if self._size else next(evolution)
            except StopIteration:
                self.converged = True
                return 0
            self._size, self._asked = len(self._latest[0]), 0
        return self._size - self._asked

    def _arrivals(self) -> Arrivals:
        (points, *notes), rows = self._latest, np.arange(self._size)
        told, self._told = self._told, []
        if self._is_in_step and len(told) == 1 and len(told[0][0]) == self._size:
            self._skipped += self._size
            return Arrivals(points, told[0][1], rows, notes, in_order=True)
        self._is_in_step = False
        self._pending.add(points, np.full(self._size, self._generation), rows, *notes)
        self._lateness.note_asked(self._generation, points)
        self._generation += 1
        if not told and not (self._held and len(self._held[0])):
            return Arrivals(points[:0], np.empty(0), rows[:0], [note[:0] for note in notes])
        return self._fair_sample(told or [(rows[:0], np.empty(0))])

    def _fair_sample(self, told: list[tuple[np.ndarray, np.ndarray]]) -> Arrivals:
        """Of what is told and held, the arrivals to choose among now. The rest are held."""
        ids, losses = map(np.concatenate, zip(*told, strict=True))
        order = ids.argsort()
        columns = [losses[order], *self._pending.pop(ids[order] - self._skipped)]
        self._lateness.note_arrived(columns[2], columns[3])
        parts = [part for part in (self._held, columns) if part and len(part[0])] or [columns]
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        counted = self._lateness.may_count(columns[2])
        counted &= 2 * counted.sum() >= self._size  # Else they are too few to choose among.
        self._held = [column[~counted] for column in columns]
        losses, points, _, rows, *notes = (column[counted] for column in columns)
        return Arrivals(points, losses, rows, notes)

    def ask(self, count: int) -> np.ndarray:
        count = min(count, self.size)
        self._asked += count
        return self._latest[0][self._asked - count : self._asked]

    def tell(self, ids: np.ndarray, losses: np.ndarray) -> None:
        self._told.append((ids, losses))


class Generational(AsynchronousSearcher):
    """A searcher that is written as its published generation."""

    @abstractmethod
    def evolve(self, task: Task) -> Evolution: ...

    def start(self, task: Task) -> State:
        return Generations(self.evolve(task))

    def run(self, task: Task) -> Proposals:
        """In order, all of a generation arrives at once, so nothing needs keeping track of."""
        evolution = self.evolve(task)
        with suppress(StopIteration):
            points, *notes = next(evolution)
            while True:
                arrived = Arrivals(points, (yield points), np.arange(len(points)), notes, True)
                points, *notes = evolution.send(arrived)
