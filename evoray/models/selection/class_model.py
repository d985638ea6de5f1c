"""Classes as Gaussian clouds with one shrunken covariance, which gives a panel a smooth fitness.

Counting cross-validation errors on a few dozen samples rewards lucky genes. The error that this
model expects does so far less: every gene is taken to carry noise beyond what was seen of it.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

NO_ROWS = np.empty(0, dtype=np.int64)
CLIP = 2.0
CLOSEST_PAIRS = 300
# The noise added to a gene, in multiples of its own variance and of the typical gene's, is these
# numbers over the number of samples. The second keeps genes with tiny fold changes out.
OWN_NOISE, TYPICAL_NOISE = 120, 320
# Weights are fitted to the samples that chose the genes, which calls for more caution still.
WEIGHT_CAUTION = 2.0


@dataclass(frozen=True)
class ClassModel:
    """Arrays have one row for each gene. A panel is an array of such rows."""

    columns: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    means: np.ndarray
    """(genes, classes)."""
    effects: np.ndarray
    """The means less the overall mean, shrunk by their standard errors. They judge a panel."""
    residuals: np.ndarray
    """(genes, samples), scaled so that their Gram matrix is the covariance within classes."""
    noise: np.ndarray

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.residuals @ self.residuals.T + np.diag(self.noise)

    def restrict(self, genes: np.ndarray) -> "ClassModel":
        return ClassModel(*(getattr(self, field.name)[genes] for field in fields(self)))

    def clipped(self, scaled: np.ndarray) -> np.ndarray:
        return scaled[:, self.columns].clip(self.lower, self.upper)

    def discriminant(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights (classes, genes) and intercepts of the log-posterior, for equal priors."""
        centre = self.means.mean(axis=1, keepdims=True)
        covariance = self.covariance + np.diag((WEIGHT_CAUTION - 1) * self.noise)
        weights = np.linalg.solve(covariance, self.means - centre)
        return weights.T, -0.5 * ((self.means + centre) * weights).sum(axis=0)

    def error_bounds(self, panels: Any) -> np.ndarray:
        """The log of Bhattacharyya's bound on the error, for each panel of a batch."""
        present = panels.indices >= 0
        genes = np.where(present, panels.indices, 0)
        effects = self.effects[genes] * present[:, :, None]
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

    def forward_selection(self, count: int) -> np.ndarray:
        """`count` genes, each lowering the bound most given those before it."""
        count = min(count, len(self.columns))
        means, (a, b) = self.effects.copy(), self._pairs
        variance = np.einsum("ij,ij->i", self.residuals, self.residuals) + self.noise
        factor, distances = np.empty((count, len(means))), np.zeros(len(a))
        chosen = np.empty(count, dtype=np.int64)
        for step in range(count):
            near = np.argsort(distances, kind="stable")[:CLOSEST_PAIRS]
            gains = (means[:, a[near]] - means[:, b[near]]) ** 2 / variance[:, None]
            bounds = _log_bound(distances[near] + gains)
            bounds[chosen[:step]] = np.inf
            gene = chosen[step] = bounds.argmin()
            # One more column of a Cholesky factor conditions every other gene on this one.
            spread = np.sqrt(variance[gene])
            shared = self.residuals @ self.residuals[gene] - factor[:step, gene] @ factor[:step]
            factor[step], shift = shared / spread, means[gene] / spread
            distances += (shift[a] - shift[b]) ** 2
            means -= np.outer(factor[step], shift)
            variance = np.maximum(variance - factor[step] ** 2, self.noise)
        return chosen

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(self.means.shape[1], 1)


class ClassModeller:
    """Fits class models to some rows of one table of standardised values.

    `units` is each column's variance before it was standardised, or 0 to rule the column out.
    The typical gene is the median of those that `ordinary` marks.
    """

    def __init__(
        self, scaled: np.ndarray, codes: np.ndarray, units: np.ndarray, ordinary: np.ndarray
    ) -> None:
        self.scaled, self.codes, self.units, self.ordinary = scaled, codes, units, ordinary
        self._member = (codes == np.arange(codes.max() + 1)[:, None]).astype(float)
        self._sums = self._member @ scaled
        self._squares = np.einsum("ij,ij->j", scaled, scaled)

    def fit(self, size: int, held_out: np.ndarray = NO_ROWS) -> ClassModel:
        """Model the `size` most promising columns, from all rows but those held out."""
        columns, typical = self._shortlist(size, held_out)
        rows = np.delete(np.arange(len(self.codes)), held_out)
        values, codes = self.scaled[np.ix_(rows, columns)], self.codes[rows]
        counts = np.bincount(codes)
        averaging = self._member[:, rows] / counts[:, None]
        # Limits tame outliers, but reach as far as the mean of a rare, distant class.
        reach = averaging @ values
        lower, upper = reach.min(axis=0).clip(max=-CLIP), reach.max(axis=0).clip(min=CLIP)
        values = values.clip(lower, upper)
        means = averaging @ values
        weights = 1 / counts[codes]
        weights /= weights.mean() * max(len(rows) - len(counts), 1)
        residuals = np.ascontiguousarray((values - means[codes]).T) * np.sqrt(weights)
        variance = np.einsum("ij,ij->i", residuals, residuals)
        noise = (OWN_NOISE * variance + TYPICAL_NOISE * typical) / len(rows)
        effects = (means - values.mean(axis=0)).T
        errors = np.outer(variance, 1 / counts - 1 / len(rows))
        effects *= (1 - errors / (effects**2).clip(min=1e-12)).clip(min=1e-3)
        return ClassModel(columns, lower, upper, means.T, effects, residuals, noise)

    def _shortlist(self, size: int, held_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best columns by a moderated F-test, and the typical variance in each one's units."""
        unseen, member = self.scaled[held_out], self._member[:, held_out]
        counts = self._member.sum(axis=1) - member.sum(axis=1)
        sums = self._sums - member @ unseen
        squares = self._squares - np.einsum("ij,ij->j", unseen, unseen)
        explained = (1 / counts) @ sums**2
        within = (squares - explained).clip(min=0) / max(counts.sum() - len(counts), 1)
        between = explained - sums.sum(axis=0) ** 2 / counts.sum()
        usable = np.flatnonzero(self.units)
        typical = np.median((within * self.units)[self.ordinary]) / self.units[usable]
        typical = typical.clip(min=1e-6)
        best = np.argsort(-between[usable] / (within[usable] + typical / 2), kind="stable")[:size]
        # Copies of a column would pass for independent evidence.
        profiles = self.scaled[:, usable[best]].T
        first = {profiles[rank].tobytes(): rank for rank in reversed(range(len(best)))}
        best = best[sorted(first.values())]
        return usable[best], typical[best]


def _log_bound(distances: np.ndarray) -> np.ndarray:
    """From squared Mahalanobis distances, one column for each pair of classes."""
    least = distances.min(axis=1)
    return np.log(np.exp((least[:, None] - distances) / 8).sum(axis=1)) - least / 8
