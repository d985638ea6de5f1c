"""Several methods that share one task, and the workers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evoray.searchers.parts.adapters import Evolution, Generations
from evoray.searchers.protocol import STALE_BATCHES, Pending, State, Task


@dataclass(eq=False)
class Turn:
    """One run of one method, for at most `limit` evaluations, `width` of them at a time."""

    state: State
    limit: float = math.inf
    width: float = math.inf
    spent: int = 0
    least: float = math.inf
    asked: int = 0
    running: int = 0
    stale: float = 0.0
    """How many generations in a row held no new point."""

    @property
    def is_over(self) -> bool:
        if self.spent >= self.limit or self.stale >= STALE_BATCHES // 2:
            return True
        return not self.size and self.state.converged

    @property
    def size(self) -> int:
        return self.state.size if self.running < self.width else 0


def look_at(points: np.ndarray) -> Turn:
    """A turn that only proposes these points, and does not wait for them."""

    def once() -> Evolution:
        yield (points.copy(),)

    return Turn(Generations(once()))


Plan = Iterator[Turn | None]
"""Gives a lane's turns one after another, and None while the lane is to rest."""


@dataclass(eq=False)
class Lane:
    plan: Plan
    turn: Turn | None = None
    spent: int = 0
    """On the turns that are over."""


class Team(State):
    """Each ask goes to the first lane that has points to give.

    So a method that waits for its results leaves the free workers to those after it, and with
    one worker the lanes simply take turns.
    """

    def __init__(self, task: Task, point: np.ndarray) -> None:
        self.task, self.lanes = task, list[Lane]()
        self.point, self.loss = point, math.inf
        """The best so far."""
        self._pending = Pending()
        self._latest: tuple[Turn, int, float] | None = None
        self._next: Turn | None = None

    @property
    def size(self) -> int:  # type: ignore[override]
        if self._latest:
            turn, used, generations = self._latest
            turn.spent += self.task.used - used
            turn.stale = turn.stale + generations if self.task.used == used else 0
        self._latest, self._next = None, self._choose()
        return self._next.state.size if self._next else 0

    def _choose(self) -> Turn | None:
        for lane in self.lanes:
            lane.turn = lane.turn or next(lane.plan, None)
            if lane.turn and lane.turn.is_over:
                lane.spent += max(lane.turn.spent, 1)
                lane.turn = None
                return self._choose()
            if lane.turn and lane.turn.size:
                return lane.turn
        return None

    def ask(self, count: int) -> np.ndarray:
        turn = self._next or (self._next if self.size else None)
        if turn is None:
            return np.empty((0, self.task.dim))
        generation = turn.state.size
        points = turn.state.ask(count)
        self._next, self._latest = None, (turn, self.task.used, len(points) / generation)
        owners = np.empty(len(points), object)
        owners.fill(turn)
        turn.asked, turn.running = turn.asked + len(points), turn.running + len(points)
        return self._pending.add(points, owners, np.arange(turn.asked - len(points), turn.asked))

    def tell(self, ids: np.ndarray, losses: np.ndarray) -> None:
        points, owners, own_ids = self._pending.pop(ids)
        turns = dict.fromkeys(owners.tolist())
        values, violations = self.task.values, self.task.violations
        for turn in turns:
            rows = owners == turn if len(turns) > 1 else slice(None)
            self.task.describe_batch(values[rows], None if violations is None else violations[rows])
            turn.state.tell(own_ids[rows], losses[rows])
            turn.running -= len(losses[rows])
            turn.least = min(turn.least, losses[rows].min())
        if losses[best := losses.argmin()] < self.loss:
            self.point, self.loss = points[best].copy(), float(losses[best])
