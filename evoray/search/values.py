"""What an objective returned, as rows of numbers."""

import reprlib
from collections.abc import Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

import numpy as np

from evoray.errors import ObjectiveError
from evoray.search.outcomes import Outcomes

PLAIN_NUMBERS = {float, int, np.float64, np.float32, np.int64}
# How a failure's reason begins when the fault is in the form of the answer.
WRONG_TYPE = "the objective must return a number"
WRONG_COUNT = "the objective must return one value"


def as_outcomes(first: int, returned: Any, count: int, multi_objective: bool) -> Outcomes:
    """The outcomes of `count` returned values. One that cannot be used is a failure."""
    if (
        type(returned) is list
        and len(returned) == count
        and {*map(type, returned)} <= PLAIN_NUMBERS
    ):
        with suppress(OverflowError):
            return Outcomes.of(first, np.array(returned, dtype=float)[:, None])
    if not isinstance(returned, list | tuple):
        returned = np.asarray(_untracked(returned))
    if getattr(returned, "ndim", 1) == 0 or len(returned) != count:
        raise ObjectiveError(
            f"{WRONG_COUNT} for each of {count} points, not {reprlib.repr(returned)}"
        )
    is_array = isinstance(returned, np.ndarray) and returned.dtype.kind in "fiub"
    if is_array and (multi_objective or returned.size == count):
        return Outcomes.of(first, returned.reshape(count, -1).astype(float))
    rows = [as_row(value) for value in returned]
    faults = [_fault(*pair, multi_objective) for pair in zip(returned, rows, strict=True)]
    return _padded(first, rows, faults)


def _padded(first: int, rows: Sequence[np.ndarray], faults: Sequence[str]) -> Outcomes:
    """Short rows end in NaN: only the whole history can tell how many values are right."""
    sound = [index for index, fault in enumerate(faults) if not fault]
    width = max((len(rows[index]) for index in sound), default=1)
    outcomes = Outcomes(first, np.full((len(rows), width), np.nan))
    for index in sound:
        outcomes.values[index, : len(rows[index])] = rows[index]
    for evaluation, fault in enumerate(faults, first):
        if fault:
            outcomes.fail(evaluation, fault)
    return outcomes


def _fault(value: Any, row: np.ndarray, multi_objective: bool) -> str:
    if len(row) > 1 and not multi_objective:
        return (
            f"{WRONG_COUNT} for a point, but returned {len(row)} values; "
            'use `searcher="nsga2"` for several objectives'
        )
    if len(row):
        return "" if np.isfinite(row).all() else f"the objective returned {row.squeeze()}"
    if isinstance(value, int):
        return "the objective returned a number too large for a float"
    if value is None or isinstance(value, str | bytes | Number | list | tuple | np.ndarray):
        return f"the objective returned {reprlib.repr(value)}"
    return f"{WRONG_TYPE}, but returned a {type(value).__name__}: {reprlib.repr(value)}"


def _untracked(value: Any) -> Any:
    """A torch tensor as NumPy can read it."""
    return value.detach().cpu().double() if hasattr(value, "detach") else value


def as_row(value: Any) -> np.ndarray:
    """The numbers in one returned value; none if it is anything else."""
    if value is None or isinstance(value, str | bytes | complex):
        return np.empty(0)
    value = [*map(_untracked, value)] if isinstance(value, list | tuple) else _untracked(value)
    try:
        if hasattr(value, "__float__") and np.ndim(value) == 0:
            return np.array([float(value)])
        return np.asarray(value, dtype=float).ravel()
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)
