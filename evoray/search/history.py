"""What a search has evaluated, as arrays indexed by evaluation id."""

import numpy as np

from evoray.search.outcomes import FAILED, ID, OK, STATUS, VALUES, VIOLATION, Outcomes, with_width
from evoray.search.points import PointLog
from evoray.spaces import Space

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
            if self.best is None and table.shape[1] > self.table.shape[1]:
                self._grow(len(self.table), table.shape[1])
            table = with_width(table, self.table.shape[1])
        first = int(table[0, ID])
        rows = slice(first, first + len(table))
        self.table[rows] = table
        self.worker_of[rows] = self.workers.setdefault(outcomes.worker, len(self.workers))
        self.errors.update(outcomes.errors)
        self._recorded += len(table)
        if self.best is not None and max(table.shape[1], outcomes.table.shape[1]) > VALUES + 1:
            self._fail_odd_counts(first, outcomes.table, table.shape[1] - VALUES)

    def _settle_objectives(self, stop: int) -> None:
        """There are as many objectives as most of the first successes have values."""
        table = self.table[self.committed : self.admitted]
        counts = _value_counts(table[: stop - self.committed])
        if counts.any():
            objectives = int(np.bincount(counts[counts > 0]).argmax())
            self._fail_odd_counts(self.committed, table, objectives)
            self.table = np.ascontiguousarray(self.table[:, : VALUES + objectives])

    def _fail_odd_counts(self, first: int, table: np.ndarray, objectives: int) -> None:
        counts = _value_counts(table)
        for row in np.flatnonzero((counts > 0) & (counts != objectives)).tolist():
            self.table[first + row, STATUS], self.table[first + row, VALUES:] = FAILED, np.nan
            self.errors[first + row] = (
                f"the objective returned {counts[row]} values, and {objectives} elsewhere"
            )

    def drop_uncommitted(self) -> list[int]:
        """Free the ids beyond `committed`, and return those of them that had finished."""
        status = self.table[self.committed : self.admitted, STATUS]
        finished = (self.committed + np.flatnonzero(status != WAITING)).tolist()
        for evaluation in finished:
            self.errors.pop(evaluation, None)
        self.admitted = self._recorded = self.committed
        self.points.truncate(self.committed)
        return finished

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
        if self.best is None and self.table.shape[1] > VALUES + 1:
            self._settle_objectives(stop)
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


def _value_counts(table: np.ndarray) -> np.ndarray:
    """How many values each row has; 0 unless it succeeded."""
    return np.isfinite(table[:, VALUES:]).sum(axis=1) * (table[:, STATUS] == OK)
