"""How EPNet's networks learn, and the search for their size."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evoray.models.folds import inner_folds
from evoray.models.neural.perceptrons import Perceptrons
from evoray.search.optimize import minimize
from evoray.spaces import Integer

LOW, HIGH = 0.25, 0.75  # the targets for "not this class" and "this class"
DIVERGED = 1e6  # a squared error that no working network reaches


@dataclass(frozen=True)
class TrainingSetup:
    """The samples, and how networks learn them."""

    inputs: np.ndarray
    labels: np.ndarray
    epochs: int
    learning_rate: float
    momentum: float
    target_error: float

    @property
    def targets(self) -> np.ndarray:
        classes = np.arange(self.labels.max() + 1)
        return np.where(self.labels[:, None] == (1 if len(classes) == 2 else classes), HIGH, LOW)

    @property
    def weights(self) -> np.ndarray:
        sizes = np.bincount(self.labels)
        return 1 / (len(sizes) * sizes[self.labels])

    def untrained(self, sizes: list[int], copies: int, seed: int) -> Perceptrons:
        seeds = [(seed, copy) for _ in sizes for copy in range(copies)]
        shape = self.inputs.shape[1], self.targets.shape[1]
        return Perceptrons.random(np.repeat(sizes, copies), seeds, *shape)

    def train(self, networks: Perceptrons, seen: np.ndarray) -> None:
        weights = self.weights * seen
        networks.train(
            self.inputs,
            self.targets,
            weights / weights.sum(axis=1, keepdims=True),
            epochs=self.epochs,
            # Curvature grows with width: past 20 units the full rate would diverge.
            rates=self.learning_rate * np.minimum(1, 20 / networks.sizes),
            momentum=self.momentum,
            target_error=self.target_error / len(self.labels),
        )

    def errors(self, fold_of: np.ndarray | None, start: int, batch: list[dict]) -> np.ndarray:
        """Each size's squared error on the samples held out; with no folds, before training."""
        scored = np.ones((1, len(self.labels)), dtype=bool)
        if fold_of is not None:
            scored = fold_of == np.arange(fold_of.max() + 1)[:, None]
        networks = self.untrained([point["hidden"] for point in batch], len(scored), start)
        scored = np.tile(scored, (len(batch), 1))
        if fold_of is not None:
            self.train(networks, ~scored)
        squares = ((networks.predict(self.inputs) - self.targets.T) ** 2).sum(axis=1)
        errors = ((squares * scored) @ self.weights).reshape(len(batch), -1).sum(axis=1)
        return np.fmin(errors, DIVERGED)


def search_size(
    setup: TrainingSetup,
    groups: np.ndarray | None,
    folds: int | None,
    max_hidden: int,
    searcher: Any,
    budget: int,
    seed: int,
) -> tuple[int, float, int]:
    """One restart. It takes milliseconds, so whole restarts are the tasks."""
    fold_of = None if folds is None else inner_folds(setup.labels, groups, folds, seed)
    result = minimize(
        partial(setup.errors, fold_of, seed),
        {"hidden": Integer(1, max_hidden)},
        searcher=searcher,
        budget=min(budget, max_hidden),
        seed=seed,
        vectorized=True,
        cluster="inline",
        show_progress=False,
    )
    return result.best["hidden"], result.value, result.evaluations
