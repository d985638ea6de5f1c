"""Spaces of one value: a real number, a whole number or a choice."""

import math
import numbers as kinds
import sys
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np

from evoray.errors import InputError
from evoray.spaces.base import Condition, Space
from evoray.storage.fingerprints import label

LARGEST_EXACT_INTEGER = 2**53
MOST_STEPS = 2**48
"""From zero to a bound. With more, floats could not tell neighbours apart."""
LARGEST_BOUND = sys.float_info.max / 2


def _briefly(bound: Any) -> str:
    is_huge = isinstance(bound, int) and abs(bound) > LARGEST_BOUND
    return f"a number of {int(math.log10(abs(bound))) + 1} digits" if is_huge else str(bound)


def _check_switch(name: str, value: Any) -> None:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False, not {value!r}")


def _decimals(number: float) -> int:
    return -int(Decimal(repr(number)).as_tuple().exponent)


class _Range(Space):
    """Numbers from `low` to `high`, spread evenly over `_ends` or over their logarithms."""

    low: Any
    high: Any
    log: bool
    step: Any = None
    _ends: tuple[float, float]

    def __init__(self, low: float, high: float, log: bool, when: Condition) -> None:
        kind = type(self).__name__
        if not (isinstance(low, kinds.Real) and isinstance(high, kinds.Real)):
            raise InputError(f"{kind} needs two numbers, not {low!r} and {high!r}")
        if not (-LARGEST_BOUND <= low <= high <= LARGEST_BOUND):
            shown = " and ".join(map(_briefly, (low, high)))
            raise InputError(f"{kind} needs finite bounds with low <= high, not {shown}")
        _check_switch("log", log)
        if log and low <= 0:
            raise InputError(f"{kind} with log=True needs low > 0, not {low}")
        self.low, self.high, self.log, self.when = low, high, bool(log), when

    def _divide(self, step: Any, kind: type) -> None:
        """Keep only `low` and the numbers that lie a whole number of steps above it."""
        is_number = isinstance(step, kinds.Real) and not isinstance(step, bool)
        if not (is_number and 0 < step <= LARGEST_BOUND and (kind is float or step % 1 == 0)):
            wanted = "a number" if kind is float else "a whole number"
            raise InputError(f"step must be {wanted} above 0, not {step!r:.40}")
        low, high, step = self.low, self.high, kind(step)
        if max(-low, high) / step > MOST_STEPS:
            raise InputError(f"a step of {step} is too fine for numbers from {low} to {high}")
        self.step = step
        self.size = 1 + int((high - low + self._slack()) // step)
        if self.size == 1 and low < high:
            raise InputError(f"a step of {step} is longer than the way from {low} to {high}")
        self._ends = low - min(step, low if self.log else step) / 2, low + (self.size - 0.5) * step
        self._shape(1, levels=self.size, unordered=False)

    def _slack(self) -> float:
        """How far rounding may put a number from its step."""
        return max(1e-9 * self.step, 4 * math.ulp(max(-self.low, self.high)))

    def _snap(self, numbers: np.ndarray) -> np.ndarray:
        steps = np.minimum(np.rint((numbers - self.low) / self.step), self.size - 1)
        return np.minimum(self.low + steps * self.step, self.high)

    def _warp(self, numbers: Any) -> Any:
        return np.log(numbers) if self.log else np.asarray(numbers, dtype=float)

    def scale(self, points: np.ndarray) -> np.ndarray:
        start, end = self._warp(self._ends)
        spread = start + points * (end - start)
        numbers = np.clip(np.exp(spread) if self.log else spread, self.low, self.high)
        return self._snap(numbers) if self.step else numbers

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        start, end = self._warp(self._ends)
        return np.clip((self._warp(numbers) - start) / ((end - start) or 1), 0, 1)

    def numbers(self, value: Any) -> np.ndarray:
        slack = self._slack() if self.step else 0
        if isinstance(value, kinds.Real) and self.low - slack <= value <= self.high + slack:
            row = np.array([float(value)])
            nearest = self._snap(row) if self.step else row
            if abs(nearest[0] - row[0]) <= slack:
                return nearest
        raise InputError(f"{value!r} is not in {self!r}")

    def grid(self) -> Iterator[np.ndarray]:
        steps = range(int(self.size) if self.levels[0] else 0)
        numbers = (min(self.low + count * (self.step or 1), self.high) for count in steps)
        return (np.array([number], float) for number in numbers)

    def describe(self) -> dict[str, Any]:
        kind = type(self).__name__.lower()
        described = {"type": kind, "low": self.low, "high": self.high, "log": self.log}
        return described | ({"step": self.step} if self.step else {})


class Real(_Range):
    """A real number in a range.

    Args:
        low: The lowest value.
        high: The highest value.
        log: Search on a logarithmic scale.
        when: The values of a `Choice` or an `Integer` in the same dict for which this parameter
            applies, such as `{"kernel": "rbf"}`. Otherwise the objective does not get it.
        step: Allow only `low`, `low + step` and so on, up to `high`.
    """

    def __init__(
        self,
        low: float,
        high: float,
        log: bool = False,
        when: Condition = None,
        step: float | None = None,
    ) -> None:
        super().__init__(low, high, log, when)
        self.low, self.high = self._ends = float(low), float(high)
        self.size = math.inf
        self._shape(1, levels=0, unordered=False)
        if step is not None:
            self._divide(step, float)

    def build(self, numbers: np.ndarray) -> list[float]:
        if not self.step:
            return numbers[:, 0].tolist()
        decimals = max(_decimals(self.low), _decimals(self.step))
        return [min(round(number, decimals), self.high) + 0.0 for number in numbers[:, 0].tolist()]


class Integer(_Range):
    """A whole number in a range.

    Args:
        low: The lowest value.
        high: The highest value, which is included.
        log: Search on a logarithmic scale.
        when: A condition, as in `Real`.
        step: The distance between allowed values, counted from `low`.
    """

    def __init__(
        self, low: int, high: int, log: bool = False, when: Condition = None, step: int | None = 1
    ) -> None:
        super().__init__(low, high, log, when)
        if low % 1 or high % 1 or max(-low, high) >= LARGEST_EXACT_INTEGER:
            raise InputError(f"Integer needs whole bounds within 2**53, not {low} and {high}")
        self.low, self.high = int(low), int(high)
        self._ends = low - 0.5, high + 0.5
        self.size = self.high - self.low + 1
        self._shape(1, levels=self.size, unordered=False)
        if step not in (None, 1):
            self._divide(step, int)

    def _slack(self) -> float:
        return 0

    def scale(self, points: np.ndarray) -> np.ndarray:
        # Adding zero turns -0.0 into 0.0, so that both have one cache key.
        return np.rint(super().scale(points)) + 0.0

    def build(self, numbers: np.ndarray) -> list[int]:
        return numbers[:, 0].astype(np.int64).tolist()

    def numbers(self, value: Any) -> np.ndarray:
        row = super().numbers(value)
        if row[0] % 1:
            raise InputError(f"{value!r} is not a whole number")
        return row


class Choice(Space):
    """One of several options.

    Args:
        options: The options, which may be any objects.
        when: A condition, as in `Real`.
        ordered: Whether neighbouring options are alike, as sizes are.
    """

    ordered = False

    def __init__(
        self, options: Iterable[Any], when: Condition = None, ordered: bool = False
    ) -> None:
        if isinstance(options, str | set | frozenset) or not isinstance(options, Iterable):
            raise InputError(f"Choice needs a list of options in a fixed order, not {options!r}")
        self.options = options.tolist() if isinstance(options, np.ndarray) else list(options)
        if not self.options:
            raise InputError("Choice needs at least one option")
        _check_switch("ordered", ordered)
        self.when, self.ordered = when, bool(ordered)
        self.size = len(self.options)
        self._shape(1, levels=len(self.options), unordered=not ordered)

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
        described = {"type": "choice", "options": label(self.options)}
        return described | ({"ordered": True} if self.ordered else {})
