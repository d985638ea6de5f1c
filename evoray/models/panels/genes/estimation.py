"""From some of the training samples to a model of their most promising genes."""

from typing import NamedTuple

import numpy as np

from evoray.models.panels.genes.cohorts import cohort_variances
from evoray.models.panels.genes.gaussian import GeneModel
from evoray.models.panels.training import Training
from evoray.models.preprocessing.screening import in_turns

SHORTLIST = 500
LEADERS = 20


class Shrinkage(NamedTuple):
    """The noise that each gene is taken to carry beyond what was seen, and its limits."""

    level: float
    """Over the number of samples, or of events: the noise as a multiple of the variance."""
    typical_share: float
    """How far the typical gene's variance stands in for it, which keeps tiny fold changes out."""
    sparsity: float
    """The power of its weakness, against the leading genes, by which a gene's noise grows."""
    clip: float
    """In standard deviations."""


TYPICAL = Shrinkage(300.0, 0.375, 0.0, 2.0)
"""The centre of the priors."""


class Shortlist:
    """The required genes, then the best by moderated t-tests, in the training samples `rows`.

    Genes are regressed on the outcome by generalised least squares: samples have the outcome's
    weights, and covariates have standard normal effects.
    """

    def __init__(self, training: Training, rows: np.ndarray, size: int) -> None:
        weights, targets = training.outcome.take(rows).least_squares(training.offset[rows])
        self.cohorts = None if training.cohorts is None else training.cohorts[rows]
        self.shares, self.roots = (
            weights / weights.sum(),
            np.sqrt(weights / weights.mean())[:, None],
        )
        self.information, covariates = weights.sum(), training.covariates[rows]
        known = self.roots * (covariates - self.shares @ covariates)
        basis, spreads, _ = np.linalg.svd(known, full_matrices=False)
        self.basis, self.removed = basis, 1 - 1 / np.sqrt(1 + spreads[:, None] ** 2)
        self.outcomes = targets - self.shares @ targets
        if targets.shape[1] == 1:
            self.outcomes /= self._adjusted(self.outcomes).std() or 1
        self.targets = self._adjusted(self.outcomes)
        self.solver = np.linalg.pinv(self.targets, 1e-9)
        self.freedom = max(len(rows) - max(targets.shape[1], 2), 1)
        self.columns, self.typical, shifts = self._screen(training, rows, max(SHORTLIST, 2 * size))
        self.values = training.scaled[:, self.columns][rows]
        # Limits tame outliers, but reach as far as a rare class or an extreme outcome moves a gene.
        outcomes = self.outcomes * (1 if training.outcome.is_observed else 0)
        reach = self.shares @ self.values + outcomes @ shifts
        self.reach = reach.min(axis=0), reach.max(axis=0)

    def model(self, shrinkage: Shrinkage) -> GeneModel:
        return self.models([shrinkage])[0]

    def models(self, rivals: list[Shrinkage]) -> tuple[GeneModel, np.ndarray]:
        """The model of the first rival, and the genes' noise under each."""
        level, share, sparsity, clip = np.array(rivals).T[:, :, None]
        lower, upper = self.reach[0].clip(max=-clip[0]), self.reach[1].clip(min=clip[0])
        values = self.values.clip(lower, upper)
        centre = self.shares @ values
        values -= centre
        residuals = self._adjusted(values)
        shifts = self.solver @ residuals
        residuals -= self.targets @ shifts
        variance = np.einsum("ij,ij->j", residuals, residuals) / self.freedom + 1e-6
        errors = np.outer(((self.solver * self.roots.T) ** 2).sum(axis=1), variance)
        drift = np.zeros(len(variance))
        if self.cohorts is not None:
            unexplained = values - self.outcomes @ shifts
            disagreement, drift = cohort_variances(
                self.cohorts, self.shares, self.targets, residuals, unexplained
            )
            errors += disagreement
        effects = shifts * (1 - errors / (shifts**2).clip(min=1e-12)).clip(min=1e-3)
        strength = (shifts**2).sum(axis=0) / variance + 1e-12
        weakness = (np.sort(strength)[-LEADERS:].mean() / strength).clip(max=100)
        noises = (1 - share) * variance + share * self.typical
        noises = noises * level / self.information * weakness**sparsity + drift
        residuals = residuals.T / np.sqrt(self.freedom)
        arrays = lower, upper, centre, shifts.T, effects.T, residuals, noises[0]
        return GeneModel(self.columns, *arrays), noises

    def _adjusted(self, centred: np.ndarray) -> np.ndarray:
        values = self.roots * centred
        if self.basis.size:
            values -= self.basis @ (self.removed * (self.basis.T @ values))
        return values

    def _screen(self, training: Training, rows: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
        """The columns, the typical variance in each one's units, and their shifts."""
        outputs, rules = self.targets.shape[1], training.rules
        # Weights of 0 leave the other rows out without copying the table.
        solver = self.solver - (self.solver @ self.basis) @ (self.removed * self.basis.T)
        taken = np.sqrt(1 - (1 - self.removed) ** 2) * self.basis.T
        weights = np.zeros((1 + outputs + len(taken), len(training.scaled)))
        weights[:, rows] = (
            np.vstack([self.roots.T / np.sqrt(len(rows)), solver, taken]) * self.roots.T
        )
        sums = weights @ training.scaled
        shifts = sums[1 : 1 + outputs]
        explained = ((self.targets.T @ self.targets) @ shifts * shifts).sum(axis=0)
        explained += sums[0] ** 2 + (sums[1 + outputs :] ** 2).sum(axis=0)
        squares = weights[0] @ training.squares * np.sqrt(len(rows))
        within = (squares - explained).clip(min=0) / self.freedom
        usable = np.flatnonzero(rules.allowed & (rules.costs <= rules.max_cost))
        typical = np.median((within * training.units)[training.ordinary])
        typical = (typical / training.units.clip(min=1e-300)).clip(1e-6, 1e12)
        statistics = shifts[:, usable] / np.sqrt(within + typical / 2)[usable]
        ranked = np.append(rules.required, usable[_take_turns(statistics, count)])
        ranked = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
        # Copies of a column would pass for independent evidence.
        distinct = np.unique(training.fingerprints[ranked], return_index=True)[1]
        columns = ranked[np.union1d(distinct, np.arange(len(rules.required)))]
        return columns, typical[columns], shifts[:, columns]


def _take_turns(statistics: np.ndarray, count: int) -> np.ndarray:
    """The best genes for each class against the rest and against its nearest, in turn.

    So a very distinct class cannot take every place.
    """
    if len(statistics) > 2:
        products = statistics @ statistics.T
        distances = np.diag(products) - 2 * products + np.diag(np.full(len(products), np.inf))
        statistics = np.vstack([statistics, statistics - statistics[distances.argmin(axis=1)]])
    return in_turns(abs(statistics if len(statistics) > 2 else statistics[:1]), count)
