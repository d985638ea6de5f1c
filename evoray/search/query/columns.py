"""Single columns of a history as arrays, without building its table."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evoray.errors import InputError
from evoray.search.analysis.parts import applying, flat_parts
from evoray.search.answers.columns import headings
from evoray.search.outcomes import OK, STATUSES
from evoray.search.result import Result
from evoray.search.table import sources_of
from evoray.spaces import Bits, Choice, Constant, Permutation, Space, Subset

BLOCK_CELLS = 200_000
KEPT_COLUMNS = 8


class Column(NamedTuple):
    """A number for each evaluation, and NaN for an empty cell. Text is a position in `labels`."""

    numbers: np.ndarray
    labels: Sequence[str] | None = None


def as_text(cell: Any) -> str:
    return ", ".join(map(str, cell)) if isinstance(cell, tuple) else str(cell)


class HistoryColumns:
    """The columns of `result.history`, and each evaluation's id, duration and worker."""

    def __init__(self, result: Result) -> None:
        self.result, self._history, self._rows = result, result._history, result._rows
        names, count = list(result.rows([]).columns), len(result.space.column_spaces())
        self.parameters, self.outcomes = names[:count], names[count:]
        self.id, self.seconds, self.worker = (
            _unused(name, names) for name in ("evaluation", "seconds", "worker")
        )
        self.best = result._best
        self._kept: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._kept:
            self._kept = dict(list(self._kept.items())[-KEPT_COLUMNS:]) | {name: self._read(name)}
        return self._kept[name]

    def rows(self, ids: np.ndarray) -> pd.DataFrame:
        """These evaluations, with every column. Only a parameter that does not apply is empty."""
        history, table, space = self._history, self.result.rows(ids), self.result.space
        for at, part in enumerate(space.column_spaces()):
            if isinstance(part, Choice | Constant) and any(each is None for each in part.options):
                numbers = space.scale(history.points.take(ids))
                cells, is_used = table.iloc[:, at], space.applying(numbers)[:, at]
                table.isetitem(at, cells.astype(object).mask(cells.isna() & is_used, "None"))
        workers = np.array(list(history.workers), object)[history.worker_of[ids]]
        others = {self.id: ids, self.seconds: history.seconds[ids], self.worker: workers}
        return pd.concat([table, pd.DataFrame(others, table.index)], axis=1)

    def reports_of(self, evaluation: int) -> list[tuple[float, float]]:
        """Each step that an evaluation reported, with its value."""
        return self._history.steps.get(evaluation, [])

    @cached_property
    def statuses(self) -> dict[str, int]:
        """How many evaluations have each status that occurs."""
        counts = np.bincount(self._history.status[self._rows]).tolist()
        return {status: count for status, count in zip(STATUSES, counts, strict=False) if count}

    def _read(self, name: str) -> Column:
        if name in self.parameters:
            return self._parameter(self.parameters.index(name))
        if name in self.outcomes:
            return self._outcome(name)
        if name == self.id:
            return Column(self.result.ids)
        if name == self.seconds:
            return Column(self._history.seconds[self._rows])
        if name == self.worker:
            return Column(self._history.worker_of[self._rows], list(self._history.workers))
        raise InputError(f"the history has no column {name!r}")

    def _outcome(self, name: str) -> Column:
        result, history, rows = self.result, self._history, self._rows
        if name == "status":
            return Column(history.status[rows], STATUSES)
        if name == "error":
            numbers = np.full(len(result.ids), np.nan)
            failed = np.flatnonzero(history.status[rows] != OK)
            reasons = _labelled([*map(history.errors.get, result.ids[failed].tolist())])
            numbers[failed] = reasons.numbers
            return Column(numbers, reasons.labels)
        if name == "source" and history.given:
            return _labelled(sources_of(history.given, result.ids))
        if name == "violation" and history.constrained:
            return Column(np.where(history.status[rows] == OK, history.violation[rows], np.nan))
        if name in result.objectives:
            return Column(history.values[rows, list(result.objectives).index(name)])
        key = result._keys[headings(result._keys).index(name)]
        return Column(history.columns.read(rows, (key,))[:, 0])

    def _parameter(self, position: int) -> Column:
        space = self.result.space
        part, span = list(_places(space))[position]
        if isinstance(part, Constant):
            applies = (space.applying(block)[:, position] for block in self._blocks())
            return _chosen(np.where(np.concatenate([*applies]), 0, np.nan), part.options)
        if isinstance(part, Subset | Permutation | Bits):
            cells: list[Any] = []
            for block in self._blocks():
                (column,) = part.columns(block[:, span]).values()
                pairs = zip(column, applying(space, block)[:, span.start], strict=True)
                cells += [cell if applies else None for cell, applies in pairs]
            return _labelled(cells)
        at = span.start
        blocks = (np.where(applying(space, b)[:, at], b[:, at], np.nan) for b in self._blocks())
        numbers = np.concatenate([*blocks])
        return _chosen(numbers, part.options) if isinstance(part, Choice) else Column(numbers)

    def _blocks(self) -> Iterator[np.ndarray]:
        """The points in the space's own numbers, a few at a time."""
        ids, space = self.result.ids, self.result.space
        size = max(BLOCK_CELLS // space.dim, 1)
        yield np.empty((0, space.dim))
        for block in (ids[first : first + size] for first in range(0, len(ids), size)):
            points = self._history.points.read(block[0], block[-1] + 1)
            yield space.scale(points if len(points) == len(block) else points[block - block[0]])


def _places(space: Space) -> Iterator[tuple[Space, slice]]:
    """For each column of parameters, its space and the coordinates from its own on."""
    for part, span in flat_parts(space):
        for offset in range(len(part.column_spaces())):
            yield part, slice(span.start + offset, span.stop)


def _chosen(positions: np.ndarray, options: list[Any]) -> Column:
    if not all(isinstance(option, Real) and not isinstance(option, bool) for option in options):
        return Column(positions, [*map(as_text, options)])
    return Column(np.array([*options, np.nan])[np.nan_to_num(positions, nan=-1).astype(int)])


def _labelled(cells: Any) -> Column:
    positions, distinct = pd.factorize(pd.Series(cells, dtype=object), sort=True)
    return Column(np.where(positions < 0, np.nan, positions), [*map(as_text, distinct)])


def _unused(name: str, taken: list[str]) -> str:
    return _unused(f"{name}_", taken) if name in taken else name
