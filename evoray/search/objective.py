"""Calling the user's objective on a chunk of points, the same way inline and on a worker."""

import functools
import inspect
import os
import reprlib
import socket
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evoray.errors import InputError, ObjectiveError
from evoray.search.outcomes import OK, STATUS, VIOLATION, Outcomes
from evoray.search.settings import Settings
from evoray.search.workdirs import Workdir

VECTOR_ROWS = 256
MAX_REASON_CHARACTERS = 4000
HOST = socket.gethostname()
PLAIN_NUMBERS = {float, int, np.float64, np.float32, np.int64}


class Objective:
    """The objective with its constraints. A failure is an outcome, never an exception."""

    def __init__(
        self,
        function: Callable[..., Any],
        settings: Settings,
        vectorized: bool | int,
        constraints: Sequence[Callable[..., Any]],
        keep: Sequence[str],
    ) -> None:
        for given in (function, *constraints):
            if not callable(given):
                raise InputError(f"the objective and constraints must be functions, not {given!r}")
        self.function, self.constraints, self.keep = function, constraints, keep
        self.space, self.multi_objective = settings.space, settings.multi_objective
        self.rows = VECTOR_ROWS if vectorized is True else int(vectorized) or None
        self.takes_seed = _wants(function, "seed")
        self.takes_workdir = _wants(function, "workdir")
        self._seed_offset = np.random.SeedSequence(settings.seed).generate_state(1, np.uint64)
        if self.takes_workdir and self.rows:
            raise InputError("a vectorised objective cannot take a workdir")
        if keep and not self.takes_workdir:
            raise InputError("keep= needs an objective with a parameter named workdir")

    def __call__(self, first: int, points: np.ndarray) -> Outcomes:
        started = time.perf_counter()
        errors: dict[int, str] = {}
        files: dict[str, bytes] = {}
        if self.rows:
            returned = self._call_batch(first, points, errors)
        else:
            returned = self._call_each(first, points, errors, files)
        values, refused = as_rows(returned, len(points), self.multi_objective)
        outcomes = Outcomes.of(first, values, time.perf_counter() - started)
        for row, reason in (refused | errors).items():
            outcomes.fail(first + row, reason)
        if self.constraints:
            self._add_violations(first, points, outcomes)
        outcomes.worker, outcomes.files = f"{HOST}:{os.getpid()}", files
        return outcomes

    def _seeds(self, first: int, count: int) -> np.ndarray:
        # An odd multiplier gives each id its own seed, small enough for any library.
        ids = np.arange(first, first + count, dtype=np.uint64)
        return ((ids * np.uint64(0x4F1BBCDD) + self._seed_offset) % 2**31).astype(np.int64)

    def _call_each(
        self, first: int, points: np.ndarray, errors: dict[int, str], files: dict[str, bytes]
    ) -> list[Any]:
        function, returned = self.function, []
        seeds = self._seeds(first, len(points)).tolist() if self.takes_seed else None
        simple = seeds is None and not self.takes_workdir
        for row, point in enumerate(self.space.decode(points)):
            try:
                if simple:
                    returned.append(function(point))
                    continue
                extras = {} if seeds is None else {"seed": seeds[row]}
                if self.takes_workdir:
                    with Workdir(first + row, self.keep, files) as workdir:
                        value = function(point, workdir=workdir, **extras)
                else:
                    value = function(point, **extras)
                returned.append(value)
            except Exception as error:
                returned.append(None)
                errors[row] = explain(error)
        return returned

    def _call_batch(self, first: int, points: np.ndarray, errors: dict[int, str]) -> Any:
        extras = {"seed": self._seeds(first, len(points))} if self.takes_seed else {}
        try:
            return self.function(self.space.decode(points), **extras)
        except Exception as error:
            if len(points) == 1:
                errors[0] = explain(error)
                return [None]
        # One bad point must not cost the others their evaluations.
        returned = []
        for row in range(len(points)):
            failed: dict[int, str] = {}
            alone = self._call_batch(first + row, points[row : row + 1], failed)
            values, refused = as_rows(alone, 1, self.multi_objective)
            reason = (refused | failed).get(0)
            returned.append(None if reason else values[0])
            if reason:
                errors[row] = reason
        return returned

    def _add_violations(self, first: int, points: np.ndarray, outcomes: Outcomes) -> None:
        if self.rows:
            try:
                violations = self._violations(self.space.decode(points), len(points))
            except Exception:
                violations = np.array([np.nan])
            if not np.isnan(violations).any():
                outcomes.table[:, VIOLATION] = violations
                return
        for row in np.flatnonzero(outcomes.table[:, STATUS] == OK).tolist():
            batch = self.space.decode(points[row : row + 1])
            try:
                violation = self._violations(batch if self.rows else batch[0], 1)[0]
                if np.isnan(violation):
                    raise ValueError("it returned nan or None")
                outcomes.table[row, VIOLATION] = violation
            except Exception as error:
                outcomes.fail(first + row, f"a constraint failed: {explain(error)}")

    def _violations(self, given: Any, count: int) -> np.ndarray:
        total = np.zeros(count)
        for constraint in self.constraints:
            excess = np.asarray(constraint(given))
            if excess.dtype == bool:
                raise TypeError("return a number that is <= 0 when feasible, not True or False")
            if count > 1 and len(excess) != count:
                raise ValueError("return one row a point")
            total += np.maximum(excess.astype(float), 0).reshape(count, -1).sum(axis=1)
        return np.minimum(total, np.finfo(float).max)


def _wants(function: Callable[..., Any], name: str) -> bool:
    """Whether `function` has this parameter and the user has not given it a value."""
    try:
        parameter = inspect.signature(function).parameters.get(name)
    except (TypeError, ValueError):  # Compiled callables may have no signature.
        return False
    bound = isinstance(function, functools.partial) and name in function.keywords
    if parameter is None or bound:
        return False
    return parameter.default is None or parameter.default is parameter.empty


def explain(error: Exception) -> str:
    """The error and the line that raised it, in words that are the same on every machine."""
    reason = "".join(traceback.format_exception_only(error)).strip()
    said = getattr(error, "stderr", None)
    if said:
        reason += "\n" + (said.decode(errors="replace") if isinstance(said, bytes) else str(said))
    half = MAX_REASON_CHARACTERS // 2
    if len(reason) > MAX_REASON_CHARACTERS:
        reason = f"{reason[:half]} ... {reason[-half:]}"
    frames = [
        pair
        for pair in traceback.walk_tb(error.__traceback__)
        if pair[0].f_globals is not globals()
    ]
    if not frames:
        return reason
    frame, line = frames[0]
    return f"{reason.strip()} ({Path(frame.f_code.co_filename).name}, line {line})"


def as_rows(returned: Any, count: int, multi_objective: bool) -> tuple[np.ndarray, dict[int, str]]:
    """`count` returned values as an (n, m) array, and why any of them is not a number."""
    refused: dict[int, str] = {}
    if (
        type(returned) is list
        and len(returned) == count
        and set(map(type, returned)) <= PLAIN_NUMBERS
    ):
        return np.array(returned, dtype=float)[:, None], refused
    if not isinstance(returned, list | tuple):
        returned = np.asarray(_untracked(returned))
    if getattr(returned, "ndim", 1) == 0 or len(returned) != count:
        raise ObjectiveError(
            f"expected one value for each of {count} points, not {reprlib.repr(returned)}"
        )
    if isinstance(returned, np.ndarray) and returned.dtype.kind in "fiub":
        values = returned.reshape(count, -1)
    else:
        rows = [_as_row(value) for value in returned]
        widths = {len(row) for row in rows if row is not None and np.isfinite(row).all()} or {1}
        if len(widths) > 1:
            raise ObjectiveError(f"the number of values returned varies: {sorted(widths)}")
        values = np.full((count, widths.pop()), np.nan)
        for index, row in enumerate(rows):
            if row is None:
                refused[index] = f"the objective returned {reprlib.repr(returned[index])}"
            elif len(row) == values.shape[1]:
                values[index] = row
    if values.shape[1] != 1 and not multi_objective:
        raise ObjectiveError(
            f"the objective returned {values.shape[1]} values for one point; "
            'return one, or use searcher="nsga2" for several objectives'
        )
    return values, refused


def _untracked(value: Any) -> Any:
    """A torch tensor as NumPy can read it."""
    return value.detach().cpu().double() if hasattr(value, "detach") else value


def _as_row(value: Any) -> np.ndarray | None:
    if value is None or isinstance(value, str | bytes | complex):
        return None
    value = [*map(_untracked, value)] if isinstance(value, list | tuple) else _untracked(value)
    try:
        if hasattr(value, "__float__") and np.ndim(value) == 0:
            return np.array([float(value)])
        row = np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        return None
    return row if len(row) else None
