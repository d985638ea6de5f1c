"""What every space is: a unit cube, and a way from its points to the objective's values."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from evoray.errors import InputError

MAX_DIM = 1_000_000
BEYOND_ANY_BUDGET = 2**62

Condition = Mapping[str, Any] | None


class Space(ABC):
    """The base class of spaces, which map points of a unit cube to an objective's arguments.

    Decoding has two steps: `scale` turns points into numbers, and `build` turns those into values.
    """

    dim: int
    levels: np.ndarray
    unordered: np.ndarray
    orders: Sequence[slice] = ()
    bits: Sequence[slice] = ()
    """The coordinates of each string of bits, as `orders` are those of each permutation."""
    size: float
    """No fewer than the distinct values in the space; infinite if any coordinate is real."""
    when: Condition = None
    _anchors: dict[bytes, np.ndarray] = {}  # noqa: RUF012 - only copies add to theirs

    def _shape(self, dim: int, levels: int, unordered: bool) -> None:
        if dim > MAX_DIM:
            raise InputError(f"a space can have at most {MAX_DIM:,} coordinates, not {dim:,}")
        self.dim = dim
        self.levels = np.full(dim, levels)
        self.unordered = np.full(dim, unordered)

    @abstractmethod
    def scale(self, points: np.ndarray) -> np.ndarray:
        """A new (n, dim) array of numbers in the space's own units."""

    @abstractmethod
    def unscale(self, numbers: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def build(self, numbers: np.ndarray) -> Sequence[Any] | np.ndarray:
        """What the objective receives for each row of numbers."""

    @abstractmethod
    def numbers(self, value: Any) -> np.ndarray:
        """The row of numbers that builds `value`, which must lie in the space."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The space as a space file or a run folder holds it."""

    def grid(self) -> Iterator[np.ndarray]:
        """Every row of numbers of a finite space. A real one has too many, and gives none."""
        return iter(())

    def codes(self, numbers: np.ndarray) -> np.ndarray:
        """Rows that are equal exactly where the values are."""
        return numbers

    def columns(self, numbers: np.ndarray) -> dict[str, Any]:
        """The values as columns of a table."""
        return {"x": list(self.build(numbers))}

    def column_spaces(self) -> list["Space"]:
        """The space that each of `columns` comes from."""
        return [self]

    def applying(self, numbers: np.ndarray) -> np.ndarray:
        """For each row and each of `columns`, whether the objective receives it."""
        return np.ones((len(numbers), len(self.column_spaces())), bool)

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draw `count` random points of the unit cube."""
        return rng.random((count, self.dim))

    def decode(self, points: np.ndarray) -> Sequence[Any] | np.ndarray:
        """What the objective receives for each of these points of the unit cube."""
        return self.build(self.exact(points))

    def encode(self, value: Any) -> np.ndarray:
        """The point of the unit cube that decodes to `value`."""
        return self.unscale(self.numbers(value)[None])[0]

    def anchored(self, numbers: np.ndarray) -> Self:
        """A copy in which these rows survive the trip through the cube without rounding."""
        twin = copy.copy(self)
        twin._anchors = {}
        twin.anchor(numbers)
        return twin

    def anchor(self, numbers: np.ndarray) -> None:
        """Add rows to a copy that `anchored` made."""
        self._anchors.update(zip(row_keys(self.unscale(numbers)), numbers, strict=True))

    def exact(self, points: np.ndarray) -> np.ndarray:
        numbers = self.scale(points)
        if self._anchors:
            for index, key in enumerate(row_keys(points)):
                if key in self._anchors:
                    numbers[index] = self._anchors[key]
        return numbers

    def __repr__(self) -> str:
        settings = self.describe()
        del settings["type"]
        listed = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        return f"{type(self).__name__}({listed})"


def row_keys(rows: np.ndarray) -> list[bytes]:
    """Each row's bytes, for use as a dictionary key."""
    rows = np.ascontiguousarray(rows)
    return rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()
