"""Genes as Gaussian around a linear effect of the outcome, which gives a panel a smooth fitness.

Counting cross-validation errors on a few dozen samples rewards lucky genes. The error that this
model expects does so far less: every gene is taken to carry noise beyond what was seen of it.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


class LinearScore(NamedTuple):
    columns: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    weights: np.ndarray
    """(genes, outputs)."""
    intercepts: np.ndarray

    def __call__(self, scaled: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        if rows is None and len(self.columns) > scaled.shape[1] / 2 and np.isinf(self.upper).all():
            # Copying most of a large table would take many times as long as the product.
            weights = np.zeros((scaled.shape[1], self.weights.shape[1]))
            weights[self.columns] = self.weights
            return scaled @ weights + self.intercepts
        values = scaled[:, self.columns] if rows is None else scaled[rows[:, None], self.columns]
        return values.clip(self.lower, self.upper) @ self.weights + self.intercepts


def blend(scores: list[LinearScore], shares: np.ndarray) -> LinearScore:
    """A weighted sum of scores whose genes are the first ones of the last."""
    weights = np.zeros_like(scores[-1].weights)
    for score, share in zip(scores, shares, strict=True):
        weights[: len(score.columns)] += share * score.weights
    intercepts = shares @ [score.intercepts for score in scores]
    return scores[-1]._replace(weights=weights, intercepts=intercepts)


@dataclass(frozen=True)
class GeneModel:
    """Arrays have one row for each gene. A panel is an array of such rows."""

    columns: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    centre: np.ndarray
    shifts: np.ndarray
    """(genes, outputs): to each class's mean, or for a standard deviation of the outcome."""
    effects: np.ndarray
    """The shifts, shrunk by their standard errors. They judge a panel."""
    residuals: np.ndarray
    """(genes, samples), scaled so that their Gram matrix is the covariance given the outcome."""
    noise: np.ndarray

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.residuals @ self.residuals.T + np.diag(self.noise)

    def restrict(self, genes: np.ndarray) -> "GeneModel":
        return GeneModel(*(getattr(self, field.name)[genes] for field in fields(self)))

    def score(self, size: int) -> LinearScore:
        """From the first `size` genes: the classes' log-posterior, or the expected outcome."""
        first = slice(size)
        weights = np.linalg.solve(self.covariance[first, first], self.shifts[first])
        intercepts = -self.centre[first] @ weights
        distances = (self.shifts[first] * weights).sum(axis=0)
        if len(distances) > 1:
            intercepts -= (distances - distances.mean()) / 2
        else:
            weights, intercepts = weights / (1 + distances), intercepts / (1 + distances)
        limits = self.lower[first], self.upper[first]
        return LinearScore(self.columns[first], *limits, weights, intercepts)

    def error_bound(self) -> float:
        return float(self.error_bounds(np.arange(len(self.columns))[None])[0])

    def error_bounds(self, panels: np.ndarray) -> np.ndarray:
        """The log of Bhattacharyya's bound on the error, for rows of genes padded with -1."""
        present = panels >= 0
        genes = np.where(present, panels, 0)
        effects = self._means[genes] * present[:, :, None]
        width, samples = genes.shape[1], self.residuals.shape[1]
        if width <= 2 * samples:
            covariance = self.covariance[genes[:, :, None], genes[:, None, :]]
            if not present.all():
                both = present[:, :, None] & present[:, None, :]
                covariance = np.where(both, covariance, np.eye(width))
            products = effects.mT @ np.linalg.solve(covariance, effects)
        else:
            # Woodbury's identity leaves a system the size of the samples.
            precision = (present / self.noise[genes])[:, :, None]
            residuals = self.residuals[genes]
            weighted = (residuals * precision).mT
            system, shared = weighted @ residuals + np.eye(samples), weighted @ effects
            products = effects.mT @ (effects * precision)
            products -= shared.mT @ np.linalg.solve(system, shared)
        a, b = self._pairs
        return _log_bound(products[:, a, a] + products[:, b, b] - 2 * products[:, a, b])

    def forward_selection(self, count: int, required: int = 0, **limits: Any) -> np.ndarray:
        return self.paths(self.noise[None], count, required, **limits)[0]

    def paths(
        self,
        noises: np.ndarray,
        count: int,
        required: int = 0,
        costs: np.ndarray | None = None,
        max_cost: float = np.inf,
        by_value: bool = False,
    ) -> list[np.ndarray]:
        """For each row of `noises`, up to `count` genes that in turn lower the bound the most.

        The first `required` go first. `costs` stay within `max_cost`, and `by_value` takes the
        best gain for its cost.
        """
        from evoray.models.panels.genes.forward_kernel import forward_path

        genes, classes = self._means.shape
        count, residuals = min(count, genes), np.array(self.residuals, order="C")
        products, factor = np.empty((genes, genes)), np.empty((count, genes))
        np.fill_diagonal(products, np.nan)
        variance = np.einsum("ij,ij->i", residuals, residuals)
        rules = required, np.zeros(genes) if costs is None else costs, float(max_cost), by_value
        paths = []
        for noise in noises:
            state = np.array(self._means, order="C"), variance + noise, noise.copy()
            chosen, distances = np.empty(count, dtype=np.int64), np.zeros((classes, classes))
            length = forward_path(residuals, products, *state, *rules, chosen, factor, distances)
            paths.append(chosen[:length])
        return paths

    @cached_property
    def _means(self) -> np.ndarray:
        """Two outcomes a unit apart stand for a number or a risk, as if they were two classes."""
        return self.effects if self.effects.shape[1] > 1 else self.effects * [0, 1]

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(self._means.shape[1], 1)


def _log_bound(distances: np.ndarray) -> np.ndarray:
    """From squared Mahalanobis distances, one column for each pair of classes."""
    least = distances.min(axis=1)
    return np.log(np.exp((least[:, None] - distances) / 8).sum(axis=1)) - least / 8
