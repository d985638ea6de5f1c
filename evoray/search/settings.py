"""The settings that decide which points a search evaluates."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoray.errors import InputError, check_count
from evoray.search.base import Space
from evoray.search.spaces import as_space
from evoray.searchers.protocol import Searcher
from evoray.searchers.registry import resolve

MAX_POPULATIONS = 10_000


@dataclass(frozen=True)
class Settings:
    space: Space
    searcher: Searcher
    budget: int
    seed: int
    maximize: bool
    populations: int
    noisy: bool
    constrained: bool
    start: np.ndarray
    """The starting points, as rows of the space's numbers."""

    @property
    def multi_objective(self) -> bool:
        return getattr(self.searcher, "multi_objective", False)

    @property
    def has_finals(self) -> bool:
        return self.noisy and not self.multi_objective

    @classmethod
    def checked(
        cls,
        space: Any,
        searcher: str | Searcher,
        budget: int,
        seed: int | None,
        *,
        maximize: bool,
        populations: int,
        noisy: bool,
        start: Any,
        constrained: bool = False,
    ) -> "Settings":
        space = as_space(space)
        if check_count("populations", populations) > MAX_POPULATIONS:
            raise InputError(f"populations can be at most {MAX_POPULATIONS:,}")
        whole_float = isinstance(budget, float) and budget % 1 == 0
        numbers = _start_numbers(space, start)
        return cls(
            space=space.anchored(numbers),
            searcher=resolve(searcher),
            budget=check_count("budget", int(budget) if whole_float else budget),
            seed=secrets.randbits(32) if seed is None else check_count("seed", seed, minimum=0),
            maximize=maximize,
            populations=int(populations),
            noisy=bool(noisy),
            constrained=constrained,
            start=numbers,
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
