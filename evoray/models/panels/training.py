"""What a panel is fitted to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoray.errors import InputError
from evoray.models.folds import Split, as_splits, assign_folds, units_per_class
from evoray.models.panels.calibration import calibrate
from evoray.models.panels.columns import Rules
from evoray.models.panels.likelihoods import Likelihood
from evoray.models.preprocessing.expression import ExpressionScaler
from evoray.models.preprocessing.scaling import COUNT_OFFSET


@dataclass(frozen=True)
class Training:
    scaled: np.ndarray
    """(samples, columns), standardised."""
    units: np.ndarray
    """Each column's variance before it was standardised, or 0 if it is of no use."""
    ordinary: np.ndarray
    """Marks the columns whose median is the typical gene."""
    clinical: np.ndarray
    """(samples, terms), standardised."""
    outcome: Likelihood
    rules: Rules
    groups: np.ndarray | None = None
    cohorts: np.ndarray | None = None

    @cached_property
    def squares(self) -> np.ndarray:
        return self.scaled**2

    @cached_property
    def fingerprints(self) -> np.ndarray:
        """A number for each column that only its copies share."""
        mixture = np.random.default_rng(0).normal(size=len(self.scaled))
        return (mixture @ self.scaled).round(9)

    @cached_property
    def offset(self) -> np.ndarray:
        """The scores of a model without genes."""
        nothing = np.zeros((len(self.scaled), self.outcome.outputs))
        return calibrate(self.outcome, nothing, self.covariates).scores

    def rate(self, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`Likelihood.rate`, for what the rivals' scores add to the covariates."""
        if (known := self.covariates).size:
            rivals = rivals - rivals.mean(axis=1, keepdims=True)
            gram = known.T @ known + np.eye(known.shape[1])
            rivals = rivals - known @ (np.linalg.solve(gram, known.T) @ rivals)
        return self.outcome.rate(rivals, self.offset)

    @cached_property
    def covariates(self) -> np.ndarray:
        """What genes are adjusted for: the clinical terms, then a centred column per cohort."""
        if self.cohorts is None:
            return self.clinical
        members = self.cohorts[:, None] == np.unique(self.cohorts)
        return np.hstack([self.clinical, members - members.mean(axis=0)])

    def splits(self, seed: int) -> list[Split]:
        """Inner folds; none if the samples are too few to hold any out."""
        strata = self.outcome.strata
        if self.outcome.outputs == 1 and units_per_class(strata, self.groups).min() < 2:
            strata = np.zeros_like(strata)  # Unlike a class, no such stratum has to be learnt.
            if self.groups is not None and not self.groups.any():
                raise InputError("all samples are in one group, so none can be held out")
        if units_per_class(strata, self.groups).min() < 2:
            return []
        splits = as_splits(assign_folds(strata, self.groups, seed=seed))
        return [split for split in splits if self.outcome.take(split[0]).is_informative]


def variance_units(scaler: ExpressionScaler) -> tuple[np.ndarray, np.ndarray]:
    """`Training.units` and `Training.ordinary`."""
    units = scaler.varying_ * scaler.spreads() ** 2
    units[scaler.covariates_] *= 100  # They have no fold change that could be too small to trust.
    ordinary = scaler.varying_
    if scaler.scale_ == "counts":
        # Most rows of a count table are genes that are hardly expressed.
        expressed = ordinary & (scaler.mean_ > np.log2(2 * COUNT_OFFSET))
        ordinary = expressed if expressed.any() else ordinary
    return units, ordinary
