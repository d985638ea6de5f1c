"""Each parameter of some points as one number, so that it can lie on an axis."""

from typing import NamedTuple

import numpy as np

from evoray.search.analysis.parts import applying
from evoray.spaces import Bits, Permutation, Space, Subset


class Coordinate(NamedTuple):
    label: str
    space: Space
    values: np.ndarray
    """NaN where the parameter does not apply."""
    low: float
    high: float


class Coordinates:
    """A choice is its option's place, and a subset its size.

    An order or bits are the number of places that differ from the point with the least loss.
    """

    def __init__(self, space: Space, points: np.ndarray, losses: np.ndarray) -> None:
        self._numbers, self._losses = space.exact(points), losses
        self._applies = applying(space, self._numbers)
        self._bounds = space.scale(np.array([[0.0], [1.0]]).repeat(space.dim, axis=1))

    def of(self, name: str, part: Space, span: slice) -> Coordinate:
        numbers, applies = self._numbers[:, span], self._applies[:, span.start]
        values, (low, high) = numbers[:, 0], self._bounds[:, span.start].tolist()
        if isinstance(part, Subset):
            name, values = f"Size of {name}", part.build(numbers).sizes
            low, high = part.min_size, part.max_size
        elif isinstance(part, Permutation | Bits):
            best = numbers[np.lexsort((self._losses, ~applies))[:1]]
            name, values = f"{name}: distance from the best", (numbers != best).sum(axis=1)
            low, high = 0, part.n
        return Coordinate(name, part, np.where(applies, values, np.nan), low, high)
