"""The search distribution of CMA-ES. Equation numbers are those of Hansen's tutorial (2016)."""

import math

import numpy as np

FULL_COVARIANCE_DIM = 100
"""Above this only variances adapt: a full matrix needs about dim**2 evaluations to learn."""

WIDEST = 0.3
"""A wider spread along a coordinate of the cube only piles samples on its walls."""


class Gaussian:
    """A normal distribution, clipped to the cube, that adapts to its best samples."""

    def __init__(self, mean: np.ndarray, sigma: float, size: int) -> None:
        dim = len(mean)
        self.mean, self.sigma, self.size = mean, sigma, size
        self.full = dim <= FULL_COVARIANCE_DIM
        self.covariance = np.eye(dim) if self.full else np.ones(dim)
        self.axes = np.eye(dim) if self.full else np.empty(0)
        self.scales = np.ones(dim)
        self.path, self.sigma_path = np.zeros((2, dim))
        self.generation = 0

        weights = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))  # (49)
        self.parents = size // 2
        good, bad = weights[: self.parents], weights[self.parents :]
        self.mass = mass = good.sum() ** 2 / (good**2).sum()
        self.sigma_rate = (mass + 2) / (dim + mass + 3)  # (55)
        self.damping = 1 + 2 * max(0, math.sqrt((mass - 1) / (dim + 1)) - 1) + self.sigma_rate
        self.path_rate = (4 + mass / dim) / (dim + 4 + 2 * mass / dim)  # (56)
        faster = 1 if self.full else (dim + 2) / 3  # Ros and Hansen, 2008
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
        self.usual_norm = math.sqrt(dim) * (1 - 1 / (4 * dim) + 1 / (21 * dim**2))
        self.refresh = max(1, int(0.5 / (dim * (self.rank_one + self.rank_mu))))

    @property
    def is_degenerate(self) -> bool:
        """Whether it has shrunk or flattened past any use."""
        longest = self.scales.max()
        return self.sigma * longest < 1e-13 or self.scales.min() < 1e-7 * longest

    def sample(self, rng: np.random.Generator) -> np.ndarray:
        dim = len(self.mean)
        variances = self.covariance.diagonal() if self.full else self.covariance
        deviations = self.sigma * np.sqrt(variances)
        # A mean just outside a wall puts most samples exactly on it, yet can still come back.
        self.mean = self.mean.clip(-2 * deviations, 1 + 2 * deviations)
        normals = rng.standard_normal((self.size, dim))
        if self.full and self.size <= 10 * dim:
            normals = _orthogonal(normals, rng)
        self._normals = normals
        self._steps = normals * self.scales
        if self.full:
            self._steps = self._steps @ self.axes.T
        points = self.mean + self.sigma * self._steps
        inside = points.clip(0, 1)
        self._overshoots = (((points - inside) / deviations) ** 2).sum(axis=1)
        return inside

    def _order(self, losses: np.ndarray) -> np.ndarray:
        """Best first. Clipping makes the outside flat, so overshooting a wall costs rank."""
        if self._overshoots.any():
            walls = max(int(np.count_nonzero((self.mean < 0) | (self.mean > 1))), 1)
            ranks = np.sort(losses).searchsorted(losses)
            losses = ranks + 0.1 * self.size * self._overshoots / walls
        return losses.argsort(kind="stable")

    def update(self, losses: np.ndarray) -> None:
        """Learn from the losses of the last sample."""
        order = self._order(losses)
        dim, parents = len(self.mean), self.parents
        normals, steps = self._normals[order], self._steps[order]
        shift = self.weights[:parents] @ steps[:parents]
        white = self.weights[:parents] @ normals[:parents]
        self.mean = self.mean + self.sigma * shift  # (42)
        self.generation += 1

        rate = self.sigma_rate
        self.sigma_path *= 1 - rate  # (43)
        self.sigma_path += math.sqrt(rate * (2 - rate) * self.mass) * (
            self.axes @ white if self.full else white
        )
        length = math.sqrt(self.sigma_path @ self.sigma_path) / self.usual_norm
        self.sigma *= math.exp(min(rate / self.damping * (length - 1), 1))  # (44)
        steady = length / math.sqrt(1 - (1 - rate) ** (2 * self.generation)) < 1.4 + 2 / (dim + 1)

        gain = self.path_rate * (2 - self.path_rate)
        self.path *= 1 - self.path_rate  # (45)
        self.path += steady * math.sqrt(gain * self.mass) * shift
        weights = self.rank_mu * self.weights
        kept = 1 - self.rank_one * (1 - (not steady) * gain) - weights.sum()
        weights[parents:] *= dim / (normals[parents:] ** 2).sum(axis=1)  # (46)
        self.covariance *= kept  # (47)
        if self.full:
            self.covariance += self.rank_one * self.path[:, None] * self.path
            self.covariance += (steps.T * weights) @ steps
            if self.generation % self.refresh == 0:
                variances, self.axes = np.linalg.eigh(self.covariance)
                self.scales = np.sqrt(np.maximum(variances, 1e-18 * variances[-1]))
            widest = math.sqrt(self.covariance.diagonal().max())
            self.sigma = min(self.sigma, WIDEST / widest)
        else:
            self.covariance += self.rank_one * self.path**2 + weights @ steps**2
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
