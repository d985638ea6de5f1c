"""Differential evolution with success-history adaptation (L-SHADE; Tanabe and Fukunaga, 2014)."""

from dataclasses import dataclass

import numpy as np

from evoray.errors import check_between, check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.parts.operators import blocks, founders, has_collapsed, keep_better
from evoray.searchers.parts.team import Team
from evoray.searchers.parts.unordered import Unordered
from evoray.searchers.protocol import MAX_POPULATION, Task

MEMORY = 5
SMALLEST = 6


def planned_population(task: Task) -> int:
    return int(
        np.clip(0.7 * (task.head_start + task.budget) ** 0.5, SMALLEST, min(18 * task.dim, 400))
    )


@dataclass(frozen=True)
class DE(Generational):
    """Differential evolution (L-SHADE), whose step sizes and crossover rates adapt to success.

    Args:
        population: A fixed size. By default it is set by the budget, and shrinks as that is spent.
        elite: The share of best members towards which a mutation steps.
    """

    population: int | None = None
    elite: float = 0.15

    def __post_init__(self) -> None:
        if self.population is not None:
            check_count("population", self.population, 4, MAX_POPULATION)
        check_between("elite", self.elite, 0, 1)

    def evolve(self, task: Task) -> Evolution:
        return self.shrinking(task, self.population or planned_population(task))

    def shrinking(
        self,
        task: Task,
        size: int,
        fewest: int = SMALLEST,
        until: float = 1.0,
        team: Team | None = None,
    ) -> Evolution:
        """From `size` members down to `fewest` when the share `until` of the task is spent.

        Now and then a better point of the `team` replaces the member nearest to it.
        """
        rng, unordered, history, first_size = task.rng, Unordered(task), SuccessHistory(), size
        # Members change places as the population shrinks, so a trial goes by its member's name.
        names, places = np.arange(size), np.arange(size)
        points, losses = yield from founders(task, size, names, *np.full((2, size), [[0.5], [0.8]]))
        # The members, then as many that were replaced, whose differences keep steps varied.
        pool = np.concatenate([points, points])
        points = pool[:size]
        while not has_collapsed(points):
            if team and team.loss < losses.min() and rng.random() < 0.3:
                nearest = ((points - team.point) ** 2).sum(axis=1).argmin()
                points[nearest], losses[nearest] = team.point, team.loss
            scales, rates = history.draw(rng, size)
            ranges = np.array([max(self.elite * size, 2), size - 1, 2 * size, task.dim, size])
            picks = (rng.random((5, size)) * ranges[:, None]).astype(np.intp)
            ranks, offsets, rivals, forced, slots = picks
            leaders = losses.argsort()[ranks]
            trials = np.empty_like(points)
            if not unordered.everywhere:
                partners = (np.arange(1, size + 1) + offsets) % size
                _mutate(trials, pool, (leaders, partners, rivals), scales, rates, forced, rng)
            if len(unordered.columns):
                unordered.vary(trials, points, points[leaders], rates[:, None])
            arrived = yield trials, names, scales, rates

            names_back, scales, rates = arrived.notes
            members = places[names_back]
            won = (arrived.losses < losses[members]).nonzero()[0]
            if len(won):
                winners = members[won]
                history.learn(
                    scales[won], rates[won], losses[winners] / 2 - arrived.losses[won] / 2
                )
                pool[size + slots[winners]] = points.take(winners, axis=0)
            keep_better(points, losses, members, arrived)
            planned = round(first_size + (fewest - first_size) * min(task.progress / until, 1))
            if self.population is None and planned < size:
                kept = losses.argsort()[:planned]
                pool = np.concatenate([points[kept], pool[size : size + planned]])
                size, points, losses = planned, pool[:planned], losses[kept]
                # A late trial of a member that has gone meets the worst one.
                names, places[:] = names[kept], size - 1
                places[names] = np.arange(size)


def _mutate(
    trials: np.ndarray,
    pool: np.ndarray,
    picks: tuple[np.ndarray, np.ndarray, np.ndarray],
    scales: np.ndarray,
    rates: np.ndarray,
    forced: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Fill `trials` by current-to-pbest/1 with binomial crossover."""
    leaders, partners, rivals = picks
    for rows in blocks(trials):
        trial, parent = trials[rows], pool[: len(trials)][rows]
        np.subtract(pool.take(leaders[rows], axis=0), parent, out=trial)
        trial += pool.take(partners[rows], axis=0)
        trial -= pool.take(rivals[rows], axis=0)
        crossed = rng.random(trial.shape) < rates[rows, None]
        crossed[np.arange(len(trial)), forced[rows]] = True
        trial *= crossed
        trial *= scales[rows, None]
        trial += parent
        if trial.min() < 0 or trial.max() > 1:
            cells = ((trial < 0) | (trial > 1)).ravel().nonzero()[0]
            trial.put(cells, (parent.take(cells) + (trial.take(cells) > 1)) / 2)


class SuccessHistory:
    """The step sizes and crossover rates of the last few generations' improvements."""

    def __init__(self) -> None:
        self.scales, self.rates = np.full(MEMORY, 0.5), np.full(MEMORY, 0.8)
        self.turn = 0

    def draw(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        picks, quantiles = rng.random((2, count))
        picks = (picks * MEMORY).astype(np.intp)
        # A Cauchy draw, cut off at zero.
        centres = self.scales[picks]
        floors = np.arctan(-10 * centres)
        scales = centres + 0.1 * np.tan(floors + quantiles * (np.pi / 2 - floors))
        rates = self.rates[picks] + 0.1 * rng.standard_normal(count)
        return np.minimum(scales, 1.0), np.minimum(np.maximum(rates, 0.0), 1.0)

    def learn(self, scales: np.ndarray, rates: np.ndarray, gains: np.ndarray) -> None:
        """Lehmer means lean towards large values, against selection's drift to small ones."""
        gains = np.minimum(gains, 1e300) + 1e-300
        for memory, values in (self.scales, scales), (self.rates, rates):
            weighted = gains * values
            memory[self.turn] = weighted @ values / (gains @ values + 1e-308)
        self.turn = (self.turn + 1) % MEMORY
