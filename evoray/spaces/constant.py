"""A value that is passed to the objective and not searched."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from evoray.errors import InputError
from evoray.spaces.base import Condition, Space
from evoray.storage.fingerprints import label

DISTRIBUTION_METHODS = "rvs", "icdf", "sample", "to_internal_repr"
"""By which those of SciPy, Ray Tune and Optuna are known."""


class Constant(Space):
    """A parameter that is always `value`, and is not searched. `when` is as in `Real`."""

    def __init__(self, value: Any, when: Condition = None) -> None:
        self.options, self.when, self.size = [value], when, 1
        self._shape(0, levels=0, unordered=False)

    def scale(self, points: np.ndarray) -> np.ndarray:
        return points.copy()

    def unscale(self, numbers: np.ndarray) -> np.ndarray:
        return numbers.copy()

    def build(self, numbers: np.ndarray) -> list[Any]:
        return self.options * len(numbers)

    def grid(self) -> Iterator[np.ndarray]:
        return iter(np.empty((1, 0)))

    def numbers(self, value: Any) -> np.ndarray:
        if label(value) != label(self.options[0]):
            raise InputError(f"{value!r} is not the constant {self.options[0]!r}")
        return np.empty(0)

    def describe(self) -> dict[str, Any]:
        return {"type": "constant", "value": label(self.options[0])}


def is_constant(value: Any) -> bool:
    """Whether `value` cannot have been meant as something to search, as (0, 1) may be."""
    if isinstance(value, type):
        return not issubclass(value, Space)
    is_distribution = any(hasattr(value, method) for method in DISTRIBUTION_METHODS)
    return isinstance(value, str | bytes) or not (isinstance(value, Iterable) or is_distribution)
