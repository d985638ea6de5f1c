"""The settings that decide which points a search evaluates."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoray.errors import InputError, check_choice, check_count
from evoray.searchers.registry import resolve
from evoray.spaces import Space
from evoray.spaces.mixed import as_space

MAX_POPULATIONS = 10_000


@dataclass
class Settings:
    """Takes `minimize`'s arguments, and holds them checked."""

    space: Any
    searcher: Any
    budget: Any
    seed: Any
    maximize: bool = False
    populations: int = 1
    noisy: bool = False
    start: Any = None
    """The starting points; once checked, as rows of the space's numbers."""
    constrained: bool = False
    asynchronous: Any = False
    """None stands for "unless there is a seed"."""
    distinct: bool = False
    """Whether to see to it that no point is evaluated twice, even among real numbers."""

    def __post_init__(self) -> None:
        check_choice("asynchronous", self.asynchronous, (None, True, False))
        self.asynchronous = bool(
            self.seed is None if self.asynchronous is None else self.asynchronous
        )
        space = as_space(self.space)
        self.populations = check_count("populations", self.populations, 1, MAX_POPULATIONS)
        self.start, self.noisy = _start_numbers(space, self.start), bool(self.noisy)
        self.space, self.searcher = space.anchored(self.start), resolve(self.searcher)
        self.budget = check_budget(self.budget)
        self.seed = secrets.randbits(32) if self.seed is None else check_count("seed", self.seed, 0)

    @property
    def multi_objective(self) -> bool:
        return getattr(self.searcher, "multi_objective", False)

    @property
    def has_finals(self) -> bool:
        return self.noisy and not self.multi_objective


def check_budget(budget: Any) -> int:
    """A whole number, which may be written as 1e5."""
    return check_count(
        "budget", int(budget) if isinstance(budget, float) and budget % 1 == 0 else budget
    )


def _start_numbers(space: Space, start: Any) -> np.ndarray:
    """`start` is one point as the objective sees it, or a list of them."""
    if start is None:
        return np.empty((0, space.dim))
    try:
        return space.numbers(start)[None]
    except ValueError as error:
        as_one = error
    if isinstance(start, str | Mapping) or not isinstance(start, Iterable):
        raise InputError(f"start: {as_one}")
    points = list(start)
    try:
        return np.array([space.numbers(point) for point in points]).reshape(-1, space.dim)
    except ValueError as error:
        raise InputError(f"start: {as_one if np.isscalar(points[0]) else error}") from None
