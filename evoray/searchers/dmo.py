"""Dwarf mongoose optimization (Agushaka, Ezugwu and Abualigah, 2022)."""

from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.generations import Arrivals, Evolution, Generational
from evoray.searchers.parts.operators import founders, keep_better, others
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import MAX_POPULATION, Task


@dataclass(frozen=True)
class DMO(Generational):
    """Dwarf mongoose optimization.

    Args:
        population: The size of the group.
        babysitters: The most members that are replaced per generation for failing to improve.
        peep: Scales a foraging step, which is at most `peep / 2` times the distance to a member.
    """

    population: int = 30
    babysitters: int = 3
    peep: float = 2.0

    def __post_init__(self) -> None:
        check_count("population", self.population, 3, MAX_POPULATION)
        check_count("babysitters", self.babysitters, 0, MAX_POPULATION)
        check_between("peep", self.peep, 0, 10)

    def evolve(self, task: Task) -> Evolution:
        size, rng, unordered = self.population, task.rng, Unordered(task)
        patience = max(0.6 * task.dim * self.babysitters, 20)
        everyone, failures, last_mound = np.arange(size), np.zeros(size), 0.0
        points, losses = yield from founders(task, size, everyone)

        def move(arrived: Arrivals) -> None:
            [members] = arrived.notes
            failures[members] = np.where(arrived.losses < losses[members], 0, failures[members] + 1)
            keep_better(points, losses, members, arrived)

        while True:
            ranks = (size * rng.random(size) ** 3).astype(np.intp)
            leaders = points[losses.argsort(kind="stable")[ranks]]
            partners = points[others(rng, size)]
            phi = rng.uniform(-1, 1, points.shape)
            trials = np.clip(leaders + phi * self.peep / 2 * (leaders - partners), 0, 1)
            arrived = yield unordered.vary(trials, leaders, partners), everyone
            mound = sleeping_mound(arrived.losses, losses[arrived.notes[0]])
            move(arrived)

            reach = (1 - task.progress) ** (2 * task.progress)
            reach *= -1 if mound > last_mound else 1
            last_mound = mound
            phi = rng.uniform(-1, 1, points.shape) * rng.random((size, 1))
            trials = np.clip(points + reach * phi * np.abs(points - points.mean(axis=0)), 0, 1)
            move((yield unordered.vary(trials, points), everyone))

            failures[losses.argmin()] = 0
            tired = np.flatnonzero(failures >= patience)[: self.babysitters]
            if len(tired):
                fresh = task.space.sample(rng, len(tired))
                points[tired], losses[tired] = fresh, np.inf
                move((yield fresh, tired))
                failures[tired] = 0


def sleeping_mound(new: np.ndarray, old: np.ndarray) -> float:
    """The mean relative change in loss; pairs of zeros and failures count as no change."""
    with np.errstate(all="ignore"):
        ratios = (new - old) / np.maximum(np.abs(new), np.abs(old))
    return float(ratios[np.isfinite(ratios)].sum()) / max(len(new), 1)
