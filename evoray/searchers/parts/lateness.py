"""Whether the points that are still running lie apart from those that came back before them.

If they do, the time that an evaluation takes depends on its point, and choosing among early
results would drive a population out of the slow regions before it has heard from them.
"""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

SIGNIFICANT = 2.5
"""In standard deviations. A false alarm only delays a generation."""


@dataclass
class _Generation:
    points: np.ndarray
    running: int

    @cached_property
    def scores(self) -> np.ndarray:
        """Each point's standard scores: its coordinates, then its distance from the middle."""
        coordinates = _standardised(self.points)
        return np.hstack([coordinates, _standardised((coordinates**2).sum(axis=1, keepdims=True))])

    @property
    def variance(self) -> float:
        """Of the sum of the running points' scores, if chance alone decides which those are."""
        return self.running * (1 - self.running / len(self.points))


def _standardised(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / (centred.std(axis=0) + 1e-15)


class Lateness:
    """Compares points within their own generation, since generations differ by design."""

    def __init__(self) -> None:
        self._open: dict[int, _Generation] = {}
        self._sum: np.ndarray | float = 0.0

    def note_asked(self, generation: int, points: np.ndarray) -> None:
        self._open[generation] = _Generation(points, len(points))

    def note_arrived(self, generations: np.ndarray, rows: np.ndarray) -> None:
        for number, count in Counter(generations.tolist()).items():
            generation = self._open[number]
            generation.running -= count
            # A whole generation's scores add up to nothing.
            if count < len(generation.points):
                self._sum = self._sum - generation.scores[rows[generations == number]].sum(axis=0)
            if not generation.running:
                del self._open[number]

    def may_count(self, generations: np.ndarray) -> np.ndarray:
        """Which arrivals to choose among: all, or under a bias those of complete generations."""
        if not len(generations):
            return np.ones(0, bool)
        variance = sum(generation.variance for generation in self._open.values())
        scores = np.size(self._sum)
        expected = variance * (scores + SIGNIFICANT * math.sqrt(2 * scores))
        if variance and np.vdot(self._sum, self._sum) > expected:
            return ~np.isin(generations, list(self._open), kind="table")
        return np.ones(len(generations), bool)
