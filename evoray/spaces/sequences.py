"""Spaces of int arrays of one length: orders and strings of bits."""

import math
from collections.abc import Iterator
from itertools import permutations, product
from typing import Any

import numpy as np

from evoray.errors import InputError, check_count
from evoray.spaces.base import BEYOND_ANY_BUDGET, MAX_DIM, Condition, Space


class _Sequence(Space):
    _column: str

    def __init__(self, n: int, when: Condition) -> None:
        self.n = check_count(f"n of {type(self).__name__}", n, 1, MAX_DIM)
        self.when = when

    def build(self, numbers: np.ndarray) -> np.ndarray:
        return numbers.astype(np.int64)

    def columns(self, numbers: np.ndarray) -> dict[str, Any]:
        return {self._column: list(map(tuple, self.build(numbers).tolist()))}

    def describe(self) -> dict[str, Any]:
        return {"type": type(self).__name__.lower(), "n": self.n}

    def _row(self, value: Any) -> np.ndarray:
        """`value` as n numbers, or else as NaN, which no space holds."""
        try:
            row = np.asarray(value)
        except ValueError:
            row = np.empty(0)
        fits = row.shape == (self.n,) and row.dtype.kind in "biuf"
        return row.astype(float) + 0.0 if fits else np.full(self.n, np.nan)


class Permutation(_Sequence):
    """An int array that holds each of 0 to `n - 1` once. `when` is a condition, as in `Real`."""

    _column = "order"

    def __init__(self, n: int, when: Condition = None) -> None:
        super().__init__(n, when)
        self._shape(self.n, levels=self.n, unordered=True)
        self.orders = [slice(0, self.n)]
        self.size = min(math.factorial(min(self.n, 21)), BEYOND_ANY_BUDGET)

    def scale(self, points: np.ndarray) -> np.ndarray:
        return points.argsort(axis=1, kind="stable").astype(float)

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers.argsort(axis=1) + 0.5) / self.n

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        return numbers.astype(np.min_scalar_type(self.n))

    def grid(self) -> Iterator[np.ndarray]:
        return (np.array(order, float) for order in permutations(range(self.n)))

    def numbers(self, value: Any) -> np.ndarray:
        row = self._row(value)
        if not np.array_equal(np.sort(row), np.arange(self.n)):
            raise InputError(f"{value!r:.200} does not hold each of 0 to {self.n - 1} once")
        return row


class Bits(_Sequence):
    """An int array of `n` zeros and ones. `when` is a condition, as in `Real`."""

    _column = "bits"

    def __init__(self, n: int, when: Condition = None) -> None:
        super().__init__(n, when)
        self._shape(self.n, levels=2, unordered=True)
        self.bits = [slice(0, self.n)]
        self.size = min(2 ** min(self.n, 63), BEYOND_ANY_BUDGET)

    def scale(self, points: np.ndarray) -> np.ndarray:
        return (points >= 0.5).astype(float)

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return 0.25 + numbers / 2

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        return np.packbits(numbers > 0, axis=1)

    def grid(self) -> Iterator[np.ndarray]:
        return map(np.array, product((0.0, 1.0), repeat=self.n))

    def numbers(self, value: Any) -> np.ndarray:
        row = self._row(value)
        if not np.isin(row, (0, 1)).all():
            raise InputError(f"{value!r:.200} is not a list of {self.n} zeros and ones")
        return row
