"""A quadratic model that guides CMA-ES's samples, in the manner of lq-CMA-ES (Hansen, 2019)."""

import numpy as np

from evoray.searchers.parts.covariance import Gaussian

FULL_DIM, MOST_DIM = 25, 100
"""Above the first, the model has no products of coordinates. Above the second it is too slow."""
CHEAP_DIM = 12
POINTS_PER_TERM = 2
SCREENED = 3
"""So many samples are drawn for each that is evaluated."""
REACH = 2.0
"""How far the model is trusted, in usual lengths of a sample."""
MOST_FAILING, RECENT = 0.2, 40
"""Blind to failures, the model would lead into them. It rests while many recent points fail."""


class Quadratic:
    """Fitted to a run's best points, in the coordinates in which its distribution is round."""

    def __init__(self, gaussian: Gaussian) -> None:
        self._gaussian, dim = gaussian, len(gaussian.mean)
        self._pairs = np.triu_indices(dim) if dim <= FULL_DIM else np.diag_indices(dim)
        self._terms = 1 + dim + len(self._pairs[0])
        self._points, self._losses = np.empty((0, dim)), np.empty(0)
        self._recent = np.zeros(RECENT)

    def observe(self, points: np.ndarray, losses: np.ndarray) -> None:
        self._recent = np.append(self._recent, losses)[-max(RECENT, len(losses)) :]
        usable = np.abs(losses) < 1e300
        points = np.concatenate([points[usable], self._points])
        losses = np.concatenate([losses[usable], self._losses])
        kept = losses.argsort(kind="stable")[: POINTS_PER_TERM * self._terms]
        self._points, self._losses = points[kept], losses[kept]

    def sample(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """The model's lowest point, then the samples that it rates best, if it fits at all."""
        gaussian = self._gaussian
        if np.isinf(self._recent).mean() > MOST_FAILING or (fit := self.fit()) is None:
            return gaussian.sample(rng, count)
        gradient, hessian = fit
        bottom = gaussian.colour(lowest(gradient, hessian, REACH * gaussian.usual_norm))
        bottom = gaussian.mean + gaussian.sigma * bottom
        samples = gaussian.sample(rng, SCREENED * count)
        white = gaussian.whiten(samples.clip(0, 1))
        ratings = white @ gradient + ((white @ hessian) * white).sum(axis=1) / 2
        return np.vstack([bottom, samples[np.sort(ratings.argsort()[: count - 1])]])

    def fit(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The gradient and Hessian at the mean, unless the model explains less than a constant."""
        losses, terms = self._losses, self._terms
        if len(losses) < 1.1 * terms or not losses[-1] > losses[0]:
            return None
        white, (left, right) = self._gaussian.whiten(self._points), self._pairs
        design = np.column_stack([np.ones(len(white)), white, white[:, left] * white[:, right]])
        targets = (losses - losses[0]) / (losses[-1] - losses[0])
        normal = design.T @ design
        normal.flat[:: terms + 1] = normal.diagonal() * (1 + 1e-12) + 1e-30
        weights = np.linalg.solve(normal, design.T @ targets)
        residuals = design @ weights - targets
        if not residuals @ residuals < (len(losses) - terms) * targets.var():
            return None
        dim = white.shape[1]
        half = np.zeros((dim, dim))
        half[left, right] = weights[dim + 1 :]
        return weights[1 : dim + 1], half + half.T


def lowest(gradient: np.ndarray, hessian: np.ndarray, radius: float) -> np.ndarray:
    """About a quadratic's lowest point within `radius`: Newton's step, damped until it fits."""
    curvatures, axes = np.linalg.eigh(hessian)
    slopes = gradient @ axes
    dampings = (np.linalg.norm(slopes) / radius + 1e-100) * np.logspace(-8, 0, 49)[:, None]
    steps = -slopes / (curvatures - min(curvatures[0], 0) + dampings)
    return axes @ steps[(np.linalg.norm(steps, axis=1) <= 1.001 * radius).argmax()]
