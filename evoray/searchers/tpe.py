"""Optuna's tree-structured Parzen estimator, through ask and tell."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evoray.errors import check_count
from evoray.searchers.parts.generations import Evolution, Generational
from evoray.searchers.parts.operators import fittest, founders
from evoray.searchers.parts.unordered import MAX_CHOICES, Unordered
from evoray.searchers.protocol import MAX_POPULATION, Task

if TYPE_CHECKING:
    import optuna

WINDOW = 500
"""A proposal costs Optuna time for every past trial, so this many are cut to their best half."""


@dataclass(frozen=True)
class TPE(Generational):
    """Optuna's tree-structured Parzen estimator, which samples where good points are dense.

    Args:
        batch: How many points it proposes at a time.
        startup: How many random points come first.
    """

    batch: int = 4
    startup: int = 10

    def __post_init__(self) -> None:
        check_count("batch", self.batch, 1, 1000)
        check_count("startup", self.startup, 1, MAX_POPULATION)

    def evolve(self, task: Task) -> Evolution:
        rng, levels, unordered = task.rng, task.space.levels, Unordered(task)
        # Optuna has no model of a subset or a permutation: those are bred from the best points.
        is_bred = task.space.unordered & (
            (levels > MAX_CHOICES) | (len(unordered.columns) > MAX_CHOICES)
        )
        for span in task.space.orders:
            is_bred[span] = True
        modelled = np.flatnonzero(~is_bred)
        choices = np.where(task.space.unordered, levels, 0)[modelled]
        size = max(self.startup, len(task.start))
        points, losses = yield from founders(task, size, np.full(size, None))
        while True:
            study, distributions = _study(choices, rng)
            known = slice(None) if task.workers == 1 else np.isfinite(losses)
            _add(study, distributions, points[known][:, modelled], losses[known], choices)
            for _ in range(max(WINDOW // 2 // self.batch, 1)):
                trials = [study.ask(distributions) for _ in range(self.batch)]
                values = np.array([[t.params[name] for name in distributions] for t in trials])
                batch = np.empty((self.batch, task.dim))
                if is_bred.any():
                    elite = fittest(points, losses, 5)[0]
                    unordered.vary(batch, *elite[rng.integers(len(elite), size=(2, self.batch))])
                inside = (values + rng.random(values.shape)) / np.maximum(choices, 1)
                batch[:, modelled] = np.where(choices > 0, inside, values)
                batch, batch_losses, _, [told], _ = yield batch, np.array(trials)
                own = np.array([getattr(trial, "study", None) is study for trial in told], bool)
                for trial, loss in zip(told[own], batch_losses[own].tolist(), strict=True):
                    study.tell(trial, loss)
                _add(study, distributions, batch[~own][:, modelled], batch_losses[~own], choices)
                points = np.concatenate([batch, points])
                losses = np.concatenate([batch_losses, losses])
            points, losses = fittest(points, losses, WINDOW // 2)


def _study(choices: np.ndarray, rng: np.random.Generator) -> tuple["optuna.Study", dict]:
    """An empty study and its space; `choices` is each column's options, or 0 for a number."""
    import optuna

    distributions: dict[str, optuna.distributions.BaseDistribution] = {
        str(column): optuna.distributions.CategoricalDistribution(range(count))
        if count
        else optuna.distributions.FloatDistribution(0, 1)
        for column, count in enumerate(choices.tolist())
    }
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, seed=int(rng.integers(2**32)))
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        study = optuna.create_study(sampler=sampler, study_name="tpe")
    finally:
        optuna.logging.set_verbosity(verbosity)
    return study, distributions


def _add(
    study: "optuna.Study", space: dict, points: np.ndarray, losses: np.ndarray, choices: np.ndarray
) -> None:
    """Results that the study did not ask for."""
    import optuna

    values = np.where(choices > 0, np.minimum(np.floor(points * choices), choices - 1), points)
    for row, loss in zip(values.tolist(), losses.tolist(), strict=True):
        params = dict(zip(space, row, strict=True))
        study.add_trial(optuna.create_trial(params=params, distributions=space, value=loss))
