"""What a search has evaluated, as arrays indexed by evaluation id."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evoray.search.answers.columns import Columns, Keys
from evoray.search.outcomes import DETAILS, FAILED, OK, Forecast, Outcomes, Steps, with_width
from evoray.search.points import PointLog
from evoray.search.prior.prior import Prior
from evoray.search.settings import Settings
from evoray.search.settling import fail_odd_counts, settle_constraints, settle_objectives
from evoray.searchers.protocol import TOLERANCE
from evoray.spaces import Space

INFEASIBLE = 1000.0
"""Above asinh of every float, so every infeasible loss is above every feasible one."""
WAITING = -1
RESERVED_ROWS = 1_000_000
COLUMNS = "status", "values", "violation", "seconds", "finished", "worker_of"

Ids = slice | np.ndarray


class Shape(NamedTuple):
    """What the results so far have shown of the problem."""

    objectives: int
    constrained: bool
    inequalities: Keys = ()
    equalities: Keys = ()


class History:
    """Ids below `admitted` have a point. Those below `committed` count, unless they are `open`.

    An ordered search commits its evaluations in turn. An asynchronous one commits them as open
    when they start, and closes each as it finishes.
    """

    def __init__(
        self,
        space: Space,
        maximize: bool,
        constrained: bool,
        expected: int = 0,
        objectives: Mapping[str, str] | None = None,
        tolerance: float = TOLERANCE,
    ) -> None:
        self.space, self.maximize, self.constrained = space, maximize, constrained
        self.objectives, self.tolerance = dict(objectives or {}), tolerance
        signs = [-1.0 if way == "max" else 1.0 for way in self.objectives.values()]
        self._signs = np.array(signs or -1.0) if maximize or -1 in signs else None
        self.shape = Shape(len(signs) or 1, constrained)
        self.points = PointLog(space.dim, expected)
        rows = min(expected, RESERVED_ROWS)
        self.status, self.worker_of = np.empty(rows, np.int8), np.empty(rows, np.int32)
        self.values = np.zeros((rows, self.shape.objectives))
        self.violation, self.seconds, self.finished = np.zeros((3, rows))
        self.columns = Columns()
        self.first_lacking = ""
        """The reason of the first evaluation to fail for want of a constraint."""
        self.workers: dict[str, int] = {}
        self.errors: dict[int, str] = {}
        self.steps: dict[int, Steps] = {}
        self.forecasts: dict[int, Forecast] = {}
        self.open: set[int] = set()
        self.admitted = self.committed = self._recorded = 0
        self.prior: Prior | None = None
        self.given: list[tuple[range, str]] = []
        """The ids of results that the search did not ask for, and their source."""
        self.free = 0
        """How many those are. They cost no budget."""
        self.best: int | None = None
        self.best_loss = np.inf
        self._has_gaps = False
        """Whether any value may be NaN."""

    @classmethod
    def of(cls, settings: Settings) -> "History":
        aims = settings.maximize, settings.constrained
        history = cls(
            settings.space, *aims, settings.budget, settings.objectives, settings.tolerance
        )
        history.begin_with(settings.prior)
        return history

    def begin_with(self, prior: Prior | None) -> None:
        self.prior = prior
        if prior and len(prior.numbers):
            self.admit(self.space.unscale(prior.numbers))
            self.record(prior.outcomes)
            self.commit(self.admitted)

    @property
    def evaluations(self) -> int:
        return self.committed - len(self.open)

    @property
    def paid(self) -> int:
        return self.evaluations - self.free

    def admit(self, points: np.ndarray) -> int:
        """Give `points` the next ids, and return the first."""
        first, self.admitted = self.admitted, self.admitted + len(points)
        if self.admitted > len(self.status):
            self._grow(max(2 * len(self.status), self.admitted, 1024))
        self.status[first : self.admitted] = WAITING
        self.points.append(points)
        return first

    def _grow(self, rows: int) -> None:
        for name in COLUMNS:
            old = getattr(self, name)
            setattr(self, name, np.zeros((rows, *old.shape[1:]), old.dtype))
            getattr(self, name)[: len(old)] = old

    def record(self, outcomes: Outcomes, ids: np.ndarray | None = None) -> None:
        """`ids` is for rows whose ids do not count up."""
        values, width = outcomes.values, self.values.shape[1]
        rows = slice(outcomes.first, outcomes.first + len(values)) if ids is None else ids
        if self.best is None and values.shape[1] > width:
            self.values, width = with_width(self.values, values.shape[1]), values.shape[1]
        self.values[rows] = values if values.shape[1] == width else with_width(values, width)
        self.status[rows] = OK
        self.seconds[rows], self.finished[rows] = outcomes.seconds, outcomes.finished
        self.worker_of[rows] = self.workers.setdefault(outcomes.worker, len(self.workers))
        if has_columns := outcomes.keys or self.columns.index:
            self.columns.write(rows, outcomes.keys, outcomes.numbers, self.admitted)
        if has_columns or self.constrained:
            self.violation[rows] = outcomes.violation
        self._recorded += len(values)
        if outcomes.source:
            self.given.append((outcomes.ids, outcomes.source))
            self.free += len(values)
        if outcomes.statuses or outcomes.steps:
            self._record_details(outcomes)
        if self.best is not None and max(width, values.shape[1]) > 1:
            fail_odd_counts(self, outcomes.ids if ids is None else ids, values, width)

    def _record_details(self, outcomes: Outcomes) -> None:
        self.status[list(outcomes.statuses)] = list(outcomes.statuses.values())
        self._has_gaps |= bool(outcomes.statuses)
        for name, notes in outcomes.details().items():
            getattr(self, name).update(notes)

    def fail(self, evaluation: int, reason: str) -> None:
        self.status[evaluation], self.values[evaluation] = FAILED, np.nan
        self.errors[evaluation], self._has_gaps = reason, True

    def drop_uncommitted(self) -> list[int]:
        """Free the ids beyond `committed`, and return those of them that had finished."""
        return self.drop_from(self.committed)

    def drop_from(self, first: int) -> list[int]:
        finished = (first + np.flatnonzero(self.status[first : self.admitted] != WAITING)).tolist()
        self.clear(finished)
        self.admitted = self._recorded = first
        self.points.truncate(first)
        return finished

    def clear(self, ids: Sequence[int]) -> None:
        """Leave these ids without an outcome."""
        rows = slice(ids.start, ids.stop) if isinstance(ids, range) else list(ids)
        self.status[rows], self.values[rows] = WAITING, np.nan
        for name in DETAILS:
            notes = getattr(self, name)
            for evaluation in ids if notes else ():
                notes.pop(evaluation, None)

    def has_finished(self, stop: int) -> bool:
        """Whether every id below `stop` has an outcome."""
        if self._recorded == self.admitted or stop == self.committed:
            return True
        return self.status[stop - 1] != WAITING and self.finished_until(stop) == stop

    def finished_until(self, stop: int) -> int:
        """The first id from `committed` on that has no outcome yet, or `stop`."""
        waiting = self.status[self.committed : stop] == WAITING
        return self.committed + int(waiting.argmax()) if waiting.any() else stop

    def signed(self, ids: Ids) -> np.ndarray:
        """(n, m) values turned so that lower is better, with +inf where there are none."""
        signed = self.turned(self.values[ids])
        # fmin ignores NaN.
        return np.fmin(signed, np.inf) if self._has_gaps else signed

    def turned(self, values: np.ndarray) -> np.ndarray:
        return values.copy() if self._signs is None else values * self._signs

    def losses(self, ids: Ids, signed: np.ndarray) -> np.ndarray:
        """Fold constraints into `signed` by one fixed map that keeps both orders."""
        if not self.constrained:
            return signed
        violations = self.violation[ids, None]
        infeasible = (violations > 0) & np.isfinite(signed)
        return np.where(infeasible, INFEASIBLE + np.arcsinh(violations), np.arcsinh(signed))

    def order(self, ids: Ids) -> np.ndarray:
        """Positions in `ids` from best to worst: feasible first, then by the first value."""
        return np.lexsort(self._ranks(ids))

    def _ranks(self, ids: Ids) -> tuple[np.ndarray, np.ndarray]:
        first_values = self.signed(ids)[:, 0]
        return first_values, np.where(np.isfinite(first_values), self.violation[ids], np.inf)

    def commit(self, stop: int) -> None:
        """Count the ids up to `stop`, which have all finished."""
        first, self.committed = self.committed, stop
        if first < stop:
            self._track_best(slice(first, stop), range(first, stop))

    def leave_open(self, ids: Sequence[int]) -> None:
        """Commit all that is admitted, with no outcome for `ids` until they are closed."""
        self.committed, self._has_gaps = self.admitted, True
        self.open.update(ids)
        self.clear(ids)

    def put(self, outcomes: Outcomes, points: np.ndarray) -> None:
        """Record results that bring their own points, under new ids or in place of those asked."""
        if outcomes.first == self.admitted:
            self.admit(points)
        else:
            for evaluation, point in zip(outcomes.ids, points, strict=True):
                self.points.replace(evaluation, point)
        self.record(outcomes)

    @property
    def waiting(self) -> list[int]:
        return np.flatnonzero(self.status[: self.admitted] == WAITING).tolist()

    def count_finished(self) -> None:
        """Count all that has an outcome, whatever its turn, and leave the rest open."""
        was_open = np.array(sorted(self.open), np.int64)
        uncounted = np.concatenate([was_open, np.arange(self.committed, self.admitted)])
        self.open.clear()
        self.leave_open(self.waiting)
        if len(finished := uncounted[self.status[uncounted] != WAITING]):
            self._track_best(finished, finished)

    def close(self, ids: list[int]) -> None:
        """Count these open ids, given in rising order, now that they have outcomes."""
        self.open.difference_update(ids)
        self._track_best(np.array(ids), ids)

    def _track_best(self, ids: Ids, listed: Sequence[int] | np.ndarray) -> None:
        """Of equals the lowest id is best, so that the order of finishing does not matter."""
        if self.best is None and self.values.shape[1] > 1:
            settle_objectives(self, ids)
        if self.columns.index:
            listed = settle_constraints(self, np.asarray(listed))
        if self.constrained:
            rivals = np.sort(np.append(listed, listed[0] if self.best is None else self.best))
            first_values, violations = self._ranks(rivals)
            closest = np.flatnonzero(violations == np.fmin.reduce(violations))
            leader = rivals[closest[first_values[closest].argmin()], None]
            if self.status[leader[0]] == OK:
                self.best = int(leader[0])
                feasible = self.violation[self.best] == 0
                self.best_loss = self.signed(leader)[0, 0] if feasible else np.inf
            return
        losses = self.signed(ids)[:, 0]
        position = int(losses.argmin())
        if (losses[position], listed[position]) < (self.best_loss, self.best or 0):
            self.best, self.best_loss = int(listed[position]), losses[position]
