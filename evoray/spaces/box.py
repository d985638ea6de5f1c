"""The space of float arrays between bounds."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evoray.errors import InputError
from evoray.spaces.base import Condition, Space


class Box(Space):
    """A vector of real numbers. The objective gets a float array.

    Args:
        lower: The lower bounds. One of the two bounds may be a single number.
        upper: The upper bounds.
        when: A condition, as in `Real`.
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike, when: Condition = None) -> None:
        try:
            self.lower, self.upper = np.array(
                np.broadcast_arrays(*np.atleast_1d(lower, upper)), float
            )
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"Box needs two lists of numbers of one length: {error}") from None
        if self.lower.ndim != 1 or not len(self.lower):
            raise InputError(f"Box needs flat, non-empty bounds, not the shape {self.lower.shape}")
        with np.errstate(invalid="ignore", over="ignore"):
            self._width = self.upper - self.lower
        wrong = np.flatnonzero(~(np.isfinite(self._width) & (self._width >= 0)))
        if len(wrong):
            raise InputError(
                f"Box needs finite bounds with lower <= upper; coordinate {wrong[0]} has "
                f"{self.lower[wrong[0]]} and {self.upper[wrong[0]]}"
            )
        self._rounds_over = bool((self.lower + self._width > self.upper).any())
        # NumPy applies one number several times faster than a row of equal ones.
        self._times, self._plus = (
            row[0] if (row == row[0]).all() else row for row in (self._width, self.lower)
        )
        self.when = when
        self.size = math.inf
        self._shape(len(self.lower), levels=0, unordered=False)

    def scale(self, points: np.ndarray) -> np.ndarray:
        numbers = points * self._times
        numbers += self._plus
        return np.minimum(numbers, self.upper, out=numbers) if self._rounds_over else numbers

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers - self.lower) / np.where(self._width > 0, self._width, 1)

    def build(self, numbers: np.ndarray) -> np.ndarray:
        return numbers

    def columns(self, numbers: np.ndarray) -> dict[str, Any]:
        return {f"x{index}": column for index, column in enumerate(numbers.T)}

    def column_spaces(self) -> list[Space]:
        return [self] * self.dim

    def numbers(self, value: Any) -> np.ndarray:
        try:
            row = np.atleast_1d(np.asarray(value, dtype=float))
        except (TypeError, ValueError, OverflowError):
            row = np.empty(0)
        if row.shape != (self.dim,) or not ((self.lower <= row) & (row <= self.upper)).all():
            raise InputError(f"{value!r} is not {self.dim} numbers inside the box")
        return row

    def describe(self) -> dict[str, Any]:
        return {"type": "box", "lower": self.lower.tolist(), "upper": self.upper.tolist()}
