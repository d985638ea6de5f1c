"""What a search has evaluated, as arrays indexed by evaluation id."""

import numpy as np

from evoray.errors import ObjectiveError
from evoray.search.base import Space
from evoray.search.outcomes import ID, OK, STATUS, VALUES, VIOLATION, Outcomes
from evoray.search.points import PointLog

INFEASIBLE = 1000.0
"""Above asinh of every float, so every infeasible loss is above every feasible one."""
WAITING = -1
RESERVED_ROWS = 1_000_000


class History:
    """Ids below `admitted` have a point; those below `committed` are finished and scored."""

    def __init__(self, space: Space, maximize: bool, constrained: bool, expected: int = 0) -> None:
        self.space, self.maximize, self.constrained = space, maximize, constrained
        self.points = PointLog(space.dim, expected)
        self.table = np.empty((min(expected, RESERVED_ROWS), VALUES + 1))
        self.worker_of = np.empty(len(self.table), np.int32)
        self.workers: dict[str, int] = {}
        self.errors: dict[int, str] = {}
        self.admitted = self.committed = self._recorded = 0
        self.best: int | None = None
        self.best_loss = np.inf

    def admit(self, points: np.ndarray) -> int:
        """Give `points` the next ids, and return the first."""
        first, self.admitted = self.admitted, self.admitted + len(points)
        if self.admitted > len(self.table):
            self._grow(max(2 * len(self.table), self.admitted, 1024), self.table.shape[1])
        self.table[first : self.admitted, STATUS] = WAITING
        self.points.append(points)
        return first

    def _grow(self, rows: int, columns: int) -> None:
        old, self.table = self.table, np.empty((rows, columns))
        used = old[: self.admitted]
        self.table[: len(used), : old.shape[1]] = used
        self.table[: len(used), old.shape[1] :] = np.nan
        self.worker_of = np.resize(self.worker_of, rows)

    def record(self, outcomes: Outcomes) -> None:
        """Store the outcomes of consecutive ids."""
        table = outcomes.table
        if table.shape[1] != self.table.shape[1]:
            table = self._fit_width(table)
        first = int(table[0, ID])
        rows = slice(first, first + len(table))
        self.table[rows] = table
        self.worker_of[rows] = self.workers.setdefault(outcomes.worker, len(self.workers))
        self.errors.update(outcomes.errors)
        self._recorded += len(table)

    def _fit_width(self, table: np.ndarray) -> np.ndarray:
        """The first success settles how many objectives there are."""
        have, got = self.table.shape[1], table.shape[1]
        if not (table[:, STATUS] == OK).any():
            return np.hstack([table[:, :VALUES], np.full((len(table), have - VALUES), np.nan)])
        if got < have or (self.table[: self.admitted, STATUS] == OK).any():
            raise ObjectiveError(
                f"the objective returned {have - VALUES} values at first, then {got - VALUES}"
            )
        self._grow(len(self.table), got)
        return table

    def finished_until(self, stop: int) -> int:
        """The first id from `committed` on that has no outcome yet, or `stop`."""
        if self._recorded == self.admitted:
            return stop
        if self._recorded == self.committed:
            return self.committed
        waiting = self.table[self.committed : stop, STATUS] == WAITING
        return self.committed + int(waiting.argmax()) if waiting.any() else stop

    def signed(self, ids: slice | np.ndarray) -> np.ndarray:
        """(n, m) values turned so that lower is better, with +inf for failures."""
        values = self.table[ids, VALUES:]
        signed = -values if self.maximize else values.copy()
        # fmin ignores NaN, which is what a failure holds.
        return np.fmin(signed, np.inf) if self.errors else signed

    def losses(self, ids: slice | np.ndarray, signed: np.ndarray) -> np.ndarray:
        """Fold constraints into `signed` by one fixed map that keeps both orders."""
        if not self.constrained:
            return signed
        violations = self.table[ids, VIOLATION, None]
        infeasible = (violations > 0) & np.isfinite(signed)
        return np.where(infeasible, INFEASIBLE + np.arcsinh(violations), np.arcsinh(signed))

    def order(self, ids: slice | np.ndarray) -> np.ndarray:
        """Positions in `ids` from best to worst: feasible first, then by the first value."""
        first_values = self.signed(ids)[:, 0]
        violations = np.where(np.isfinite(first_values), self.table[ids, VIOLATION], np.inf)
        return np.lexsort((first_values, violations))

    def commit(self, stop: int) -> None:
        """Count the ids up to `stop`, and track the best."""
        first, self.committed = self.committed, stop
        if first == stop:
            return
        if self.constrained:
            rivals = np.r_[[] if self.best is None else [self.best], first:stop].astype(np.int64)
            leader = rivals[self.order(rivals)[:1]]
            if self.table[leader[0], STATUS] == OK:
                self.best = int(leader[0])
                feasible = self.table[self.best, VIOLATION] == 0
                self.best_loss = self.signed(leader)[0, 0] if feasible else np.inf
            return
        losses = self.signed(slice(first, stop))[:, 0]
        position = int(losses.argmin())
        if losses[position] < self.best_loss:
            self.best, self.best_loss = first + position, losses[position]
