"""Small tables and samples that describe a search of any length."""

from functools import cached_property

import numpy as np
import pandas as pd

from evoray.errors import InputError, check_choice
from evoray.search.analysis.coordinates import Coordinate, Coordinates
from evoray.search.analysis.parts import MOST_PARAMETERS, column_names, column_spans
from evoray.search.analysis.progress import Progress
from evoray.search.analysis.targets import objective_values
from evoray.search.analysis.timeline import Timeline
from evoray.search.answers.columns import Keys
from evoray.search.failure_kinds import Reason, commonest_reasons
from evoray.search.outcomes import OK
from evoray.search.result import Result
from evoray.spaces import Space

SAMPLE_ROWS, SAMPLE_CELLS, BEST_ROWS = 2000, 400_000, 100
SAMPLE_CURVES, CURVE_POINTS = 150, 100


class SearchDigest:
    """A row is a place in `ids`. With several objectives, "best" goes by the first."""

    def __init__(self, result: Result) -> None:
        self.result, self.ids = result, result.ids
        self._history, self._counted = result._history, result._rows
        self.keys: Keys = result._keys
        """The constraints and metrics."""
        self.statuses = self._history.status[self._counted]
        self.violations = self._history.violation[self._counted]
        self.constrained = self._history.constrained
        self.feasible = (self.statuses == OK) & (self.violations == 0)
        values = self._history.values[self._counted]
        self.objectives = {
            name: Progress(name, direction, values[:, at], self.feasible)
            for at, (name, direction) in enumerate(result.objectives.items())
        }
        self.first, self.several = next(iter(self.objectives.values())), len(self.objectives) > 1
        width = result.space.dim + len(self.keys)
        self._room = int(np.clip(SAMPLE_CELLS // width, 10, SAMPLE_ROWS))

    def objective(self, name: str | None) -> Progress:
        known = list(self.objectives)
        return (
            self.first if name is None else self.objectives[check_choice("objective", name, known)]
        )

    @cached_property
    def improvements(self) -> pd.DataFrame:
        """Each evaluation that beat all before it, numbered from 0 as in the history."""
        rows = self.first.improvements()
        return pd.DataFrame({"evaluation": self.ids[rows], "value": self.first.values[rows]})

    @cached_property
    def best(self) -> pd.DataFrame:
        """The best rows of the history, best first."""
        return self.result.rows(self.ids[self.first.best(min(BEST_ROWS, self._room))])

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Rows spread over the whole history; all of a short one."""
        return self.result.rows(self.ids[self._sampled])

    def some(self, rows: np.ndarray, count: int) -> np.ndarray:
        """At most `count` of `rows`, at random, and mostly the same ones as the search grows."""
        if len(rows) <= count:
            return rows
        return np.sort(rows[np.argpartition(self._lots[self.ids[rows]], count)[:count]])

    @cached_property
    def _lots(self) -> np.ndarray:
        # Not a fixed stride, which could keep meeting the same member of a population.
        return np.random.default_rng(0).random(self.ids[-1] + 1, np.float32)

    @cached_property
    def _sampled(self) -> np.ndarray:
        return self.some(np.arange(len(self.ids)), self._room)

    @cached_property
    def drawn(self) -> np.ndarray:
        """The rows for plots: a sample, and the first, best and failed ones, which it may miss."""
        few = self._room // 8
        parts = [self._sampled, np.arange(min(2 * few, len(self.ids)))]
        parts += [each.best(1 + few // 10) for each in self.objectives.values()]
        parts.append(self.some(np.flatnonzero(self.statuses != OK), few))
        return np.unique(np.concatenate(parts))

    @property
    def front(self) -> np.ndarray:
        """The rows of the Pareto front, best first objective first."""
        return self.ids.searchsorted(self.result._front)

    def shown_values(self, objective: Progress) -> np.ndarray:
        """Those of the rows that are `drawn`; for a stopped evaluation, what it was heading for."""
        at = list(self.objectives).index(objective.name)
        return objective_values(self._history, self.ids[self.drawn], at)

    def measured(self, rows: np.ndarray, keys: Keys) -> np.ndarray:
        """A column for each constraint or metric in `keys`."""
        return self._history.columns.read(self.ids[rows], keys)

    @property
    def has_curves(self) -> bool:
        return len(self._with_curves) > 0

    @cached_property
    def _with_curves(self) -> np.ndarray:
        reported = np.fromiter(self._history.steps, np.int64)
        return np.flatnonzero(np.isin(self.ids, reported)) if len(reported) else reported

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The curves of the best evaluation and of a sample, thinned if they are long."""
        best = self._with_curves[np.isin(self._with_curves, self.first.best(1))]
        points = []
        for id in self.ids[np.union1d(best, self.some(self._with_curves, SAMPLE_CURVES))].tolist():
            steps = self._history.steps[id]
            places = np.linspace(0, len(steps) - 1, min(len(steps), CURVE_POINTS)).round()
            points += [(id, *steps[at]) for at in places.astype(int).tolist()]
        table = pd.DataFrame(points, columns=["evaluation", "step", "value"], dtype=float)
        return table.astype({"evaluation": np.int64})

    @cached_property
    def spaces(self) -> dict[str, Space]:
        """The space behind each column of the history that is searched."""
        pairs = zip(self._titles, self.result.space.column_spaces(), strict=False)
        return {name: space for name, space in pairs if space.dim}

    @cached_property
    def _titles(self) -> list[str]:
        return self.result.rows([]).columns.tolist()

    def coordinate(self, name: str) -> Coordinate:
        """One parameter of the rows that are `drawn`."""
        if name not in self.spaces:
            raise InputError(f"the search has no parameter named {name!r}")
        return self._coordinates.of(name, self.spaces[name], self._spans[name])

    @cached_property
    def _spans(self) -> dict[str, slice]:
        return dict(zip(self._titles, column_spans(self.result.space), strict=False))

    @cached_property
    def _coordinates(self) -> Coordinates:
        points = self._history.points.take(self.ids[self.drawn])
        return Coordinates(self.result.space, points, self.first.losses[self.drawn])

    @cached_property
    def parameters(self) -> list[str]:
        """The history's columns of parameters, those that matter most first."""
        return list(self.importances.index) if len(self.importances) else list(self.spaces)

    def leading(self, count: int) -> list[str]:
        """All parameters in their own order if there are few, else those that matter most."""
        return list(self.spaces) if len(self.spaces) <= count else self.parameters[:count]

    @property
    def may_have_importances(self) -> bool:
        """Whether they are worth computing, which takes far longer than all else here."""
        values = self.first.values[self.drawn]
        varies = len(np.unique(values[~np.isnan(values)])) > 1
        return 1 < len(self.spaces) <= MOST_PARAMETERS and (varies or self.several)

    @cached_property
    def importances(self) -> pd.DataFrame:
        """The parameters' shares, with a column for each of several objectives; or no rows."""
        if not self.may_have_importances:
            return pd.DataFrame()
        result = self.result
        columns = {"importance": result.importances}
        for name in result.objectives if self.several else ():
            columns[f"for {name}"] = result.importance_for(name).shares
        table = pd.DataFrame(columns, list(result.importances)).rename_axis("parameter")
        titles = dict(zip(column_names(result.space), self._titles, strict=False))
        return table.rename(titles) if table["importance"].any() else pd.DataFrame()

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Each metric at the best point, and over the sample."""
        at_best = self.result.metrics
        columns = self.result.metric_columns
        table = self.sample[columns].set_axis(list(at_best), axis=1)
        spread = {"lowest": table.min(), "median": table.median(), "highest": table.max()}
        return pd.DataFrame({"at the best point": at_best, **spread}).rename_axis("metric")

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Each distinct reason, the most common first."""
        return pd.DataFrame(commonest_reasons(self.result.errors), columns=[*Reason._fields])

    @cached_property
    def timed_workers(self) -> int:
        """How many workers timed an evaluation. A user's own loop times none."""
        timed = self._history.seconds[self._counted] > 0
        return int(np.count_nonzero(np.bincount(self._history.worker_of[self._counted][timed])))

    @cached_property
    def timeline(self) -> Timeline:
        columns = self._history.worker_of, self._history.finished, self._history.seconds
        return Timeline(*(column[self._counted] for column in columns))

    @property
    def seconds(self) -> float:
        """From the first evaluation's start to the last one's end, without pauses."""
        return self.timeline.seconds

    @cached_property
    def workers(self) -> pd.DataFrame:
        """Each worker's evaluations, and the share of the search's time that it spent on them.

        `number` is what `timeline.workers` calls it. Workers that died share one row.
        """
        names = pd.Index([name or "(lost)" for name in self._history.workers], name="worker")
        timeline = self.timeline
        counts = np.bincount(timeline.workers, timeline.ran, len(names)).astype(int)
        seconds = np.bincount(timeline.workers, timeline.durations, len(names))
        busy = np.minimum(seconds / self.seconds, 1)
        columns = {"number": range(len(names)), "evaluations": counts, "seconds": seconds}
        return pd.DataFrame(columns | {"busy": busy}, names)[counts > 0].sort_index()
