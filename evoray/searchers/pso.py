"""Particle swarm optimization (Kennedy and Eberhart, 1995)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.operators import blocks, has_collapsed, keep_better
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import MAX_POPULATION, Proposals, Task

TURNS = 5


@dataclass(frozen=True)
class PSO:
    """Each particle is drawn to its own best point (`cognitive`) and the swarm's (`social`).

    A fifth of the swarm, in turn, tries the swarm's best with one coordinate changed instead,
    which frees it from local minima (the elitist learning of Zhan and others, 2009).
    """

    population: int = 20
    inertia: float = 0.6
    cognitive: float = 1.7
    social: float = 1.5

    def __post_init__(self) -> None:
        check_count("population", self.population, 2, MAX_POPULATION)
        check_between("inertia", self.inertia, 0, 1)
        check_between("cognitive", self.cognitive, 0, 4)
        check_between("social", self.social, 0, 4)

    def run(self, task: Task) -> Proposals:
        rng, unordered = task.rng, Unordered(task)
        points = task.first_points(self.population)
        bests, best_losses = points.copy(), np.array((yield points))
        points, velocities, trials = points.copy(), np.zeros_like(points), np.empty_like(points)
        parts = [(points[b], velocities[b], bests[b], trials[b]) for b in blocks(points)]
        pulls = np.empty_like(parts[0][0])
        probes = _probes(rng, trials)
        while not has_collapsed(bests):
            leader = bests[best_losses.argmin()]
            if not unordered.everywhere:
                for place, velocity, best, trial in parts:
                    velocity *= self.inertia
                    for goal, weight in (best, self.cognitive), (leader, self.social):
                        np.subtract(goal, place, out=trial)
                        trial *= rng.random(out=pulls[: len(trial)])
                        trial *= weight
                        velocity += trial
                    place += velocity
                    if place.min() < 0 or place.max() > 1:
                        _bounce(place, velocity)
                    trial[:] = place
                scouts, cells, steps = next(probes)
                scouts[:] = leader
                trials.put(cells, _inside(trials.take(cells) + steps))
            unordered.vary(trials, bests, leader)
            keep_better(bests, best_losses, trials, (yield trials))


def _inside(values: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(values, 0.0), 1.0)


def _bounce(points: np.ndarray, velocities: np.ndarray) -> None:
    """A particle that only stopped at a wall would tend to stay there."""
    cells = ((points < 0) | (points > 1)).ravel().nonzero()[0]
    points.put(cells, points.take(cells) > 1)
    velocities.put(cells, velocities.take(cells) * -0.5)


def _probes(rng: np.random.Generator, trials: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """For each generation: the rows whose turn it is, a flat index in each, and its step."""
    size, dim = trials.shape
    turns = [slice(turn, None, TURNS) for turn in range(TURNS)]
    while True:
        shape = 8, size
        cells = rng.integers(dim, size=shape) + dim * np.arange(size)
        steps = rng.standard_normal(shape) * 0.5 * 0.06 ** rng.random(shape)
        for round_cells, round_steps in zip(cells, steps, strict=True):
            for rows in turns:
                yield trials[rows], round_cells[rows], round_steps[rows]
