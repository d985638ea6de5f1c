"""What a search found. Tables are built only when they are asked for."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from evoray.errors import check_choice, check_count
from evoray.search.analysis.bounds import bounds_reached
from evoray.search.analysis.targets import objective_values
from evoray.search.answers.columns import METRIC, headings, labels, of_kind
from evoray.search.binding import BINDS, VIOLATED, Standing, standings
from evoray.search.history import History
from evoray.search.leaders import Front
from evoray.search.outcomes import OK, STOPPED
from evoray.search.resume.loading import HistoryReader
from evoray.search.table import SEARCH, curves_of, sources_of, table_of
from evoray.storage.folder import RunFolder
from evoray.storage.kinds import RunResult

if TYPE_CHECKING:
    import pandas as pd

    from evoray.search.analysis.importance import Importance


class Result(RunResult):
    """The state of a search at one moment, as `minimize`, `maximize` and `load_run` return it.

    Attributes:
        evaluations: How many points the search evaluated. `history` also has the rows of a prior.
        stopped: Why the search ended: "budget", "exhausted" (no untried point is left), "stop_at",
            "max_time", "callback", "failing" (the objective stopped working) or "interrupted". One
            that has not ended is "running", or "waiting" for an ask or a tell.
        seed: The seed that was given or drawn.
        asynchronous: Whether the search was asynchronous. If it ended early, the ids that were
            still being evaluated are absent.
    """

    kind = "search"

    def __init__(
        self,
        history: History,
        searcher: str,
        seed: int,
        stopped: str,
        confirmed_from: int | None = None,
        noisy: bool = False,
        asynchronous: bool = False,
        front: Front | None = None,
    ) -> None:
        self._unbeaten = front or Front(history)
        self.space, self.maximize = history.space, history.maximize
        self.searcher, self.seed, self.stopped = searcher, seed, stopped
        self.asynchronous, self.tolerance = asynchronous, history.tolerance
        self.evaluations, self.noisy = history.paid, noisy
        self._count, self._given = history.evaluations, list(history.given)
        self._history, self._open = history, list(history.open)
        self._keys = history.columns.keys
        self._importances: dict[str, Importance] = {}
        self._repeats = np.empty(0, np.int64)
        if confirmed_from is not None:
            last = self.ids[self.ids >= confirmed_from]
            self._repeats = last[history.status[last] == OK]
        self._best = int(self._repeats[0]) if len(self._repeats) else history.best
        is_lucky = noisy and history.values.shape[1] == 1 and not len(self._repeats)
        self._unconfirmed = is_lucky and stopped == "interrupted"

    @classmethod
    def _read(cls, run: RunFolder, **others: Any) -> Self:
        return cls(**HistoryReader(run).read())

    def _write(self, run: RunFolder, *left_out: str) -> None:
        """Its journal already holds everything."""

    @property
    def objectives(self) -> dict[str, str]:
        """Each objective's direction, "min" or "max", by its column in `history`."""
        count = self._history.values.shape[1]
        names = ["value"] if count == 1 else [f"value_{i}" for i in range(count)]
        return self._history.objectives or dict.fromkeys(names, "max" if self.maximize else "min")

    @cached_property
    def ids(self) -> np.ndarray:
        """The id of each evaluation in `values`, `points` and `history`."""
        return np.delete(np.arange(self._count + len(self._open)), self._open)

    @property
    def _rows(self) -> slice | np.ndarray:
        return self.ids if self._open else slice(self._count)

    @property
    def _at_best(self) -> np.ndarray:
        """The evaluations that describe the best point."""
        return self._repeats if len(self._repeats) else np.array([self._best])

    @property
    def best(self) -> Any:
        """The best point, as the objective received it; None until an evaluation succeeds."""
        if self._best is None:
            return None
        return self.space.decode(self._history.points.take([self._best]))[0]

    @property
    def value(self) -> Any:
        """The objective's value at `best`; with `noisy=True`, the mean of its final repeats.

        It is NaN if a noisy search was interrupted before those repeats.
        """
        if self._best is None or self._unconfirmed:
            return float("nan")
        values = self._history.values[self._at_best]
        return float(values.mean()) if values.shape[1] == 1 else values[0]

    @property
    def interval(self) -> tuple[float, float] | None:
        """With `noisy=True`, the 95% t interval of `value`."""
        if len(self._repeats) < 2:
            return None
        from scipy.special import stdtrit

        values = self._history.values[self._repeats, 0]
        half = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / len(values) ** 0.5)
        return self.value - half, self.value + half

    @property
    def feasible(self) -> bool:
        """Whether `best` meets every constraint; with `noisy=True`, on average in its repeats."""
        if len(self._repeats) and self._constraints:
            return all(standing.state != VIOLATED for standing in self._constraints.values())
        return self._best is not None and bool(self._history.violation[self._best] == 0)

    @property
    def binding(self) -> list[str]:
        """The constraints that `best` only just meets, each judged on its own scale."""
        return [name for name, standing in self._constraints.items() if standing.state == BINDS]

    @property
    def constraints(self) -> "pd.DataFrame":
        """Each constraint's `kind`, its `value` at `best`, and its `state` there."""
        import pandas as pd

        names = pd.Index(list(self._constraints), name="name")
        return pd.DataFrame(self._constraints.values(), names, list(Standing._fields))

    @cached_property
    def _constraints(self) -> dict[str, Standing]:
        if not self._keys or self._best is None:
            return {}
        successes = self.ids[self._history.status[self._rows] == OK]
        return standings(self._history, self._keys, self._at_best, successes)

    @property
    def metrics(self) -> dict[str, float]:
        """The metrics at `best`."""
        if self._best is None:
            return {}
        keys = of_kind(self._keys, METRIC)
        numbers = self._history.columns.mean(self._at_best, keys).tolist()
        return dict(zip(labels(keys), numbers, strict=True))

    @property
    def prior(self) -> dict[str, int]:
        """How many rows of `prior=` were `used` as they are, only `guiding`, and `left_out`."""
        return dict(self._history.prior.counts) if self._history.prior else {}

    @property
    def best_from(self) -> str:
        """Where `best` came from: this "search", its "prior", or a result that was "added"."""
        return SEARCH if self._best is None else sources_of(self._given, self._at_best)[0]

    @property
    def metric_columns(self) -> list[str]:
        """The columns of `history` that hold `metrics`."""
        return headings(of_kind(self._keys, METRIC))

    @property
    def on_bounds(self) -> dict[str, str]:
        """The parameters of `best` that lie on their "low" or "high" bound."""
        if self._best is None:
            return {}
        return bounds_reached(self.space, self._history.points.take([self._best])[0])

    @property
    def importances(self) -> dict[str, float]:
        """Each parameter's share in how the value varies over the space, the largest first.

        With several objectives, it is the mean of its shares in each.
        """
        each = [self.importance_for(name).shares for name in self.objectives]
        telling = [shares for shares in each if any(shares.values())] or each
        means = {name: sum(shares[name] for shares in telling) / len(telling) for name in each[0]}
        return dict(sorted(means.items(), key=lambda item: -item[1]))

    def importance_for(self, column: str) -> "Importance":
        """Each parameter's importance for one objective, constraint or metric of `history`.

        Returns:
            The `shares` by parameter, and the share of the variance that the model `explained`.
        """
        from evoray.search.analysis.importance import importance

        history, others = self._history, dict(zip(headings(self._keys), self._keys, strict=True))
        if check_choice("column", column, [*self.objectives, *others]) not in self._importances:
            if column in self.objectives:
                values = objective_values(history, self.ids, list(self.objectives).index(column))
            else:
                values = history.columns.read(self.ids, (others[column],))[:, 0]
            self._importances[column] = importance(self.space, history.points, self.ids, values)
        return self._importances[column]

    @property
    def failures(self) -> int:
        """How many of the search's evaluations failed, timed out or crashed."""
        return int(np.count_nonzero(self._failed))

    @property
    def _failed(self) -> np.ndarray:
        """By id, among those that the search asked for."""
        status = self._history.status[: self._count + len(self._open)]
        failed = (status > OK) & (status != STOPPED)
        failed[self._open] = False
        for span, _ in self._given:
            failed[span.start : span.stop] = False
        return failed

    @property
    def stopped_early(self) -> int:
        """How many evaluations were ended as hopeless."""
        return int(np.count_nonzero(self._history.status[self._rows] == STOPPED))

    @property
    def curves(self) -> "pd.DataFrame":
        """A row for each report: the `evaluation`, the `step` and the `value`."""
        return curves_of(self._history, self.ids)

    @property
    def values(self) -> np.ndarray:
        """Each evaluation's value (a row, with several objectives), NaN for a failure."""
        values = self._history.values[self._rows].copy()
        return values[:, 0] if values.shape[1] == 1 else values

    @property
    def points(self) -> Sequence[Any] | np.ndarray:
        """Each evaluation's point, as the objective received it."""
        return self.space.decode(self._units())

    def _units(self) -> np.ndarray:
        return self._history.points.read(0, self._count + len(self._open))[self._rows]

    @property
    def violations(self) -> np.ndarray:
        """Each evaluation's summed constraint violations; 0 where it is feasible."""
        return self._history.violation[self._rows].copy()

    @property
    def errors(self) -> dict[int, str]:
        """Why each failed evaluation failed, by id."""
        errors = self._history.errors
        return {i: errors.get(i, "") for i in np.flatnonzero(self._failed).tolist()}

    @cached_property
    def history(self) -> "pd.DataFrame":
        """A table with one row per evaluation, in the order in which they were proposed."""
        return self._frame(self.ids if self._open else range(self._count), self._units())

    def rows(self, ids: Sequence[int] | np.ndarray) -> "pd.DataFrame":
        """The rows of `history` with these `ids`, without building the whole table."""
        ids = np.asarray(ids, dtype=np.int64)
        return self._frame(ids, self._history.points.take(ids))

    def tail(self, count: int = 5) -> "pd.DataFrame":
        """The last rows of `history`, in a time that does not grow with it."""
        stop = self._count + len(self._open)
        last = np.arange(max(stop - check_count("count", count) - len(self._open), 0), stop)
        return self.rows(last[~np.isin(last, self._open)][-count:])

    def _frame(self, ids: Any, units: np.ndarray) -> "pd.DataFrame":
        return table_of(self._history, self.objectives, self._keys, ids, units)

    @property
    def timings(self) -> "pd.DataFrame":
        """Each evaluation's worker, its seconds, and when its chunk finished, as Unix time."""
        import pandas as pd

        history, rows = self._history, self._rows
        columns = {
            "worker": np.array(list(history.workers), object)[history.worker_of[rows]],
            "finished": history.finished[rows],
            "seconds": history.seconds[rows],
        }
        return pd.DataFrame(columns, self.ids if self._open else None).rename_axis("evaluation")

    @cached_property
    def _front(self) -> np.ndarray:
        return self._unbeaten.among(self._count + len(self._open), self._open)

    @property
    def front(self) -> "pd.DataFrame":
        """The Pareto front: the feasible, non-dominated rows, sorted by the first objective."""
        return self.rows(self._front)

    @property
    def front_points(self) -> Sequence[Any] | np.ndarray:
        """The points of `front`, as the objective received them."""
        return self.space.decode(self._history.points.take(self._front))

    @property
    def front_values(self) -> np.ndarray:
        """The values of `front`, with a column for each objective."""
        return self._history.values[self._front]

    def summary(self) -> dict[str, Any]:
        """The headline figures, as plain values."""
        names = ["best", "value", "evaluations", "failures", "stopped", "searcher", "seed"]
        names += ["asynchronous"] * self.asynchronous + ["prior"] * bool(self.prior)
        names += ["best_from"] * bool(self._given)
        names[4:4] = ["stopped_early"] * bool(self._history.steps)
        if len(self._repeats) > 1:
            names.insert(2, "interval")
        if self.on_bounds:
            names.insert(2, "on_bounds")
        if self._constraints:
            names.insert(2, "binding")
        if self._history.constrained:
            names.insert(2, "feasible")
        names += ["metrics"] * bool(self.metrics) + ["objectives"] * bool(self._history.objectives)
        if self._history.values.shape[1] > 1:
            names += ["front_points", "front_values"]
        summary = {name: getattr(self, name) for name in names}
        if self._constraints:
            summary["constraints"] = {name: row.value for name, row in self._constraints.items()}
        return summary

    def __repr__(self) -> str:
        long: tuple[str, ...] = "front_points", "front_values", "constraints", "metrics"
        long += ("on_bounds",) * (len(self.on_bounds) > 10)
        shown = (item for item in self.summary().items() if item[0] not in long)
        return f"Result({', '.join(f'{name}={value!r}' for name, value in shown)})"


load_run = Result.load
"""`load_run(run_dir)` returns the `Result` of a stored search, even one that is still running."""
