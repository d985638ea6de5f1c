"""Spaces of one value: a real number, a whole number or a choice."""

import math
import numbers as kinds
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from evoray.errors import InputError
from evoray.spaces.base import Condition, Space
from evoray.storage.fingerprints import label

LARGEST_EXACT_INTEGER = 2**53
LARGEST_BOUND = sys.float_info.max / 2


def _briefly(bound: Any) -> str:
    is_huge = isinstance(bound, int) and abs(bound) > LARGEST_BOUND
    return f"a number of {int(math.log10(abs(bound))) + 1} digits" if is_huge else str(bound)


class _Range(Space):
    """Numbers from `low` to `high`, spread evenly over `_ends` or over their logarithms."""

    low: Any
    high: Any
    log: bool
    _ends: tuple[float, float]

    def __init__(self, low: float, high: float, log: bool, when: Condition) -> None:
        kind = type(self).__name__
        if not (isinstance(low, kinds.Real) and isinstance(high, kinds.Real)):
            raise InputError(f"{kind} needs two numbers, not {low!r} and {high!r}")
        if not (-LARGEST_BOUND <= low <= high <= LARGEST_BOUND):
            shown = " and ".join(map(_briefly, (low, high)))
            raise InputError(f"{kind} needs finite bounds with low <= high, not {shown}")
        if log not in (True, False):
            raise InputError(f"log must be True or False, not {log!r}")
        if log and low <= 0:
            raise InputError(f"{kind} with log=True needs low > 0, not {low}")
        self.low, self.high, self.log, self.when = low, high, bool(log), when

    def _warp(self, numbers: Any) -> Any:
        return np.log(numbers) if self.log else np.asarray(numbers, dtype=float)

    def scale(self, points: np.ndarray) -> np.ndarray:
        start, end = self._warp(self._ends)
        spread = start + points * (end - start)
        return np.clip(np.exp(spread) if self.log else spread, self.low, self.high)

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        start, end = self._warp(self._ends)
        return np.clip((self._warp(numbers) - start) / ((end - start) or 1), 0, 1)

    def numbers(self, value: Any) -> np.ndarray:
        if not (isinstance(value, kinds.Real) and self.low <= value <= self.high):
            raise InputError(f"{value!r} is not in {self!r}")
        return np.array([float(value)])

    def describe(self) -> dict[str, Any]:
        kind = type(self).__name__.lower()
        return {"type": kind, "low": self.low, "high": self.high, "log": self.log}


class Real(_Range):
    """A float from `low` to `high`. `when={"kernel": "rbf"}` ties it to a choice."""

    def __init__(self, low: float, high: float, log: bool = False, when: Condition = None) -> None:
        super().__init__(low, high, log, when)
        self.low, self.high = self._ends = float(low), float(high)
        self.size = math.inf
        self._shape(1, levels=0, unordered=False)

    def build(self, numbers: np.ndarray) -> list[float]:
        return numbers[:, 0].tolist()


class Integer(_Range):
    """An int from `low` to `high`, both included."""

    def __init__(self, low: int, high: int, log: bool = False, when: Condition = None) -> None:
        super().__init__(low, high, log, when)
        if low % 1 or high % 1 or max(-low, high) >= LARGEST_EXACT_INTEGER:
            raise InputError(f"Integer needs whole bounds within 2**53, not {low} and {high}")
        self.low, self.high = int(low), int(high)
        self._ends = low - 0.5, high + 0.5
        self.size = self.high - self.low + 1
        self._shape(1, levels=self.size, unordered=False)

    def scale(self, points: np.ndarray) -> np.ndarray:
        # Adding zero turns -0.0 into 0.0, so that both have one cache key.
        return np.rint(super().scale(points)) + 0.0

    def grid(self) -> Iterator[np.ndarray]:
        return (np.array([number], float) for number in range(self.low, self.high + 1))

    def build(self, numbers: np.ndarray) -> list[int]:
        return numbers[:, 0].astype(np.int64).tolist()

    def numbers(self, value: Any) -> np.ndarray:
        row = super().numbers(value)
        if row[0] % 1:
            raise InputError(f"{value!r} is not a whole number")
        return row


class Choice(Space):
    """One of several options, in no order."""

    def __init__(self, options: Iterable[Any], when: Condition = None) -> None:
        if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
            raise InputError(f"Choice needs a list of options in a fixed order, not {options!r}")
        self.options = options.tolist() if isinstance(options, np.ndarray) else list(options)
        if not self.options:
            raise InputError("Choice needs at least one option")
        self.when = when
        self.size = len(self.options)
        self._shape(1, levels=len(self.options), unordered=True)

    def scale(self, points: np.ndarray) -> np.ndarray:
        return np.minimum(np.floor(points * self.size), self.size - 1) + 0.0

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers + 0.5) / self.size

    def build(self, numbers: np.ndarray) -> list[Any]:
        return [self.options[index] for index in numbers[:, 0].astype(np.int64).tolist()]

    def grid(self) -> Iterator[np.ndarray]:
        return iter(np.arange(len(self.options), dtype=float)[:, None])

    def position(self, value: Any) -> int:
        # 1 equals 1.0 and True, so an option of the value's own type goes first.
        equal = [i for i, option in enumerate(self.options) if label(option) == label(value)]
        if not equal:
            raise InputError(f"{value!r} is not in {self!r}")
        return min(
            equal,
            key=lambda i: (self.options[i] is not value, type(self.options[i]) is not type(value)),
        )

    def numbers(self, value: Any) -> np.ndarray:
        return np.array([float(self.position(value))])

    def describe(self) -> dict[str, Any]:
        return {"type": "choice", "options": label(self.options)}
