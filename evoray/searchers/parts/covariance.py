"""The search distribution of CMA-ES. Equation numbers are those of Hansen's tutorial (2016)."""

import math
from functools import lru_cache

import numpy as np

FULL_COVARIANCE_DIM = 100
"""Above this only variances adapt: a full matrix needs about dim**2 evaluations to learn."""

WIDEST = 0.3
"""A wider spread along a coordinate of the cube only piles samples on its walls."""


class Rates:
    """The weights and learning rates for `size` samples."""

    def __init__(self, dim: int, size: int) -> None:
        weights = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))  # (49)
        self.parents = size // 2
        good, bad = weights[: self.parents], weights[self.parents :]
        self.mass = mass = good.sum() ** 2 / (good**2).sum()
        self.sigma = (mass + 2) / (dim + mass + 3)  # (55)
        self.damping = 1 + 2 * max(0, math.sqrt((mass - 1) / (dim + 1)) - 1) + self.sigma
        self.path = (4 + mass / dim) / (dim + 4 + 2 * mass / dim)  # (56)
        faster = 1 if dim <= FULL_COVARIANCE_DIM else (dim + 2) / 3  # Ros and Hansen, 2008
        self.rank_one = faster * 2 / ((dim + 1.3) ** 2 + mass)  # (57)
        rank_mu = faster * 2 * (mass - 1.75 + 1 / mass) / ((dim + 2) ** 2 + mass)  # (58)
        self.rank_mu = min(1 - self.rank_one, rank_mu)
        good /= good.sum()
        bad *= (
            min(  # (50)-(53)
                1 + self.rank_one / self.rank_mu,
                1 + 2 * bad.sum() ** 2 / (bad**2).sum() / (mass + 2),
                (1 - self.rank_one - self.rank_mu) / (dim * self.rank_mu),
            )
            / -bad.sum()
        )
        self.weights = weights
        self.refresh = max(1, int(0.5 / (dim * (self.rank_one + self.rank_mu))))


_rates = lru_cache(maxsize=64)(Rates)


class Gaussian:
    """A normal distribution that adapts to its best samples, which are clipped to the cube."""

    def __init__(self, mean: np.ndarray, sigma: float) -> None:
        dim = len(mean)
        self.mean, self.sigma = mean, sigma
        self.full = dim <= FULL_COVARIANCE_DIM
        self.covariance = np.eye(dim) if self.full else np.ones(dim)
        self.axes = np.eye(dim) if self.full else np.empty(0)
        self.scales = np.ones(dim)
        self.path, self.sigma_path = np.zeros((2, dim))
        self.generation = 0
        self.usual_norm = math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim**2))

    @property
    def is_degenerate(self) -> bool:
        """Whether it has shrunk or flattened past any use."""
        longest = self.scales.max()
        return self.sigma * longest < 1e-13 or self.scales.min() < 1e-7 * longest

    def sample(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """Points that may lie outside the cube."""
        dim = len(self.mean)
        variances = self.covariance.diagonal() if self.full else self.covariance
        self._deviations = deviations = self.sigma * np.sqrt(variances)
        # A mean just outside a wall puts most samples exactly on it, yet can still come back.
        self.mean = self.mean.clip(-2 * deviations, 1 + 2 * deviations)
        normals = rng.standard_normal((size, dim))
        if self.full and size <= 10 * dim:
            normals = _orthogonal(normals, rng)
        steps = self.colour(normals)
        self._latest = self.mean + self.sigma * steps, normals, steps
        return self._latest[0]

    def colour(self, normals: np.ndarray) -> np.ndarray:
        """The steps, in units of `sigma`, that these standard normal draws stand for."""
        return normals * self.scales @ self.axes.T if self.full else normals * self.scales

    def whiten(self, points: np.ndarray) -> np.ndarray:
        """The standard normal draws that would give these points."""
        steps = (points - self.mean) / self.sigma
        return (steps @ self.axes if self.full else steps) / self.scales

    def _draws(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Late points come from an earlier distribution, so are shortened (Hansen, 2011)."""
        if points is self._latest[0]:
            return self._latest[1:]
        normals, dim = self.whiten(points), len(self.mean)
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        normals /= np.maximum(lengths / (math.sqrt(dim) + 2 * dim / (dim + 2)), 1)
        return normals, self.colour(normals)

    def _order(self, points: np.ndarray, losses: np.ndarray) -> np.ndarray:
        """Best first. Clipping makes the outside flat, so overshooting a wall costs rank."""
        if points.min() < 0 or points.max() > 1:
            overshoots = (((points - points.clip(0, 1)) / self._deviations) ** 2).sum(axis=1)
            walls = max(int(np.count_nonzero((self.mean < 0) | (self.mean > 1))), 1)
            losses = np.sort(losses).searchsorted(losses) + 0.1 * len(losses) * overshoots / walls
        return losses.argsort(kind="stable")

    def update(self, points: np.ndarray, losses: np.ndarray) -> None:
        """Learn from two or more samples, as `sample` gave them."""
        dim, order = len(self.mean), self._order(points, losses)
        rates = _rates(dim, len(losses))
        normals, steps = (draws[order] for draws in self._draws(points))
        parents = rates.parents
        shift = rates.weights[:parents] @ steps[:parents]
        white = rates.weights[:parents] @ normals[:parents]
        self.mean = self.mean + self.sigma * shift  # (42)
        self.generation += 1

        rate = rates.sigma
        self.sigma_path *= 1 - rate  # (43)
        self.sigma_path += math.sqrt(rate * (2 - rate) * rates.mass) * (
            self.axes @ white if self.full else white
        )
        length = math.sqrt(self.sigma_path @ self.sigma_path) / self.usual_norm
        self.sigma *= math.exp(min(rate / rates.damping * (length - 1), 1))  # (44)
        steady = length / math.sqrt(1 - (1 - rate) ** (2 * self.generation)) < 1.4 + 2 / (dim + 1)

        gain = rates.path * (2 - rates.path)
        self.path *= 1 - rates.path  # (45)
        self.path += steady * math.sqrt(gain * rates.mass) * shift
        weights = rates.rank_mu * rates.weights
        kept = 1 - rates.rank_one * (1 - (not steady) * gain) - weights.sum()
        weights[parents:] *= dim / ((normals[parents:] ** 2).sum(axis=1) + 1e-30)  # (46)
        self.covariance *= kept  # (47)
        if self.full:
            self.covariance += rates.rank_one * self.path[:, None] * self.path
            self.covariance += (steps.T * weights) @ steps
            if self.generation % rates.refresh == 0:
                variances, self.axes = np.linalg.eigh(self.covariance)
                self.scales = np.sqrt(np.maximum(variances, 1e-18 * variances[-1]))
            widest = math.sqrt(self.covariance.diagonal().max())
            self.sigma = min(self.sigma, WIDEST / widest)
        else:
            self.covariance += rates.rank_one * self.path**2 + weights @ steps**2
            self.covariance = self.covariance.clip(1e-300, (WIDEST / self.sigma) ** 2)
            self.scales = np.sqrt(self.covariance)


def _orthogonal(normals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Normal samples in blocks at right angles to each other, which lowers sampling error."""
    size, dim = normals.shape
    block = min(size, dim)
    whole = size // block * block
    frames, triangles = np.linalg.qr(normals[:whole].reshape(-1, block, dim).transpose(0, 2, 1))
    frames *= np.sign(triangles.diagonal(axis1=1, axis2=2))[:, None, :]
    lengths = np.sqrt(rng.chisquare(dim, (whole, 1)))
    normals[:whole] = frames.transpose(0, 2, 1).reshape(whole, dim) * lengths
    return normals
