"""An Optuna distribution as a one-value space, and values to and from it."""

from typing import Any

import numpy as np
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

from evoray.spaces import Choice, Integer, Real, Space


class Parameter:
    """A define-by-run parameter. Given other bounds, it keeps its relative place in them."""

    def __init__(self, distribution: BaseDistribution) -> None:
        self._distribution = distribution
        self.space = space_of(distribution)

    def value(self, number: Any, distribution: BaseDistribution) -> Any:
        if distribution != self._distribution:
            number = _moved(number, self.space, space_of(distribution))
        return value_of(number, distribution)

    def number(self, value: Any, distribution: Any) -> Any:
        if isinstance(distribution, CategoricalDistribution):
            number = int(distribution.to_internal_repr(value))
        else:
            # An enqueued value may lie outside its bounds.
            number = min(max(value, distribution.low), distribution.high)
            if _is_stepped(distribution):
                number = round((number - distribution.low) / distribution.step)
        if distribution != self._distribution:
            return _moved(number, space_of(distribution), self.space)
        return number


def space_of(distribution: Any) -> Space:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(range(len(distribution.choices)))
    if _is_stepped(distribution):
        return Integer(0, round((distribution.high - distribution.low) / distribution.step))
    kind = Integer if isinstance(distribution, IntDistribution) else Real
    return kind(distribution.low, distribution.high, log=distribution.log)


def value_of(number: Any, distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[number]
    if _is_stepped(distribution):
        return min(distribution.low + number * distribution.step, distribution.high)
    return number


def random_number(space: Space, rng: np.random.Generator) -> Any:
    return space.decode(space.sample(rng, 1))[0]


def _is_stepped(distribution: Any) -> bool:
    return distribution.step is not None and not distribution.log


def _moved(number: Any, source: Space, target: Space) -> Any:
    return target.decode(source.encode(number)[None])[0]
