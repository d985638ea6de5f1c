"""Each kind of outcome as a loss on scores: all that fitting a panel needs to know of it.

Scores are (samples, outputs): a column for each class, or one column.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evoray.models.folds import number_strata

SPREADS = np.geomspace(0.03, 20, 18)
"""Those tried for the classes' scores: from a coin toss to certainty."""
MISLABELLED = 0.03
"""Allowing for such a share keeps one odd sample from deciding between rivals."""


class Likelihood(ABC):
    outputs = 1
    is_observed = True
    """Whether the targets of `least_squares` are the outcomes themselves."""

    @property
    @abstractmethod
    def strata(self) -> np.ndarray:
        """Codes that folds should hold in equal shares."""

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self: ...

    @abstractmethod
    def losses(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's negative log-likelihood, and its gradient."""

    @abstractmethod
    def least_squares(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sample weights and targets of a least-squares problem like this one near `scores`."""

    @property
    @abstractmethod
    def is_informative(self) -> bool:
        """Whether these samples are enough to fit to."""

    def rate(self, rivals: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Quickly, for (rivals, samples, outputs) of scores that are added to `offset`.

        Returns the best factor on each rival, and each sample's loss with it.
        """
        weights, targets = self.least_squares(offset)
        left, scores = (targets - offset)[:, 0], rivals[:, :, 0]
        left, scores = (x - (x @ weights)[..., None] / weights.sum() for x in (left, scores))
        factors = scores @ (weights * left) / (scores**2 @ weights).clip(min=1e-300)
        factors = factors.clip(min=0)
        return factors, weights * (left - factors[:, None] * scores) ** 2 / 2


@dataclass(frozen=True)
class BalancedClasses(Likelihood):
    """Every class weighs the same. Labels are softened as Platt's are, so no fit is certain."""

    codes: np.ndarray
    outputs: int = 2

    @property
    def strata(self) -> np.ndarray:
        return self.codes

    @property
    def is_informative(self) -> bool:
        return len(np.unique(self.codes)) == self.outputs

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.codes[rows], self.outputs)

    def losses(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights, targets = self._softened
        logs = scores - scores.max(axis=1, keepdims=True)
        logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
        return -weights * (targets * logs).sum(axis=1), weights[:, None] * (np.exp(logs) - targets)

    def least_squares(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._softened[0], np.eye(self.outputs)[self.codes]

    def rate(self, rivals: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rivals = rivals - rivals.mean(axis=2, keepdims=True)
        spreads = np.sqrt((rivals**2).mean(axis=(1, 2))).clip(min=1e-300)
        # Scores less the own class's, with the classes first, since a short last axis sums slowly.
        own = np.arange(len(self.codes)), self.codes
        leads = (rivals - rivals[:, *own, None]) / spreads[:, None, None]
        leads, known = leads.transpose(2, 0, 1).copy(), (offset.T - offset[own])[:, None]
        losses = np.empty((len(SPREADS), *rivals.shape[:2]))
        for loss, spread in zip(losses, SPREADS, strict=True):
            with np.errstate(over="ignore"):
                odds = np.exp(known + spread * leads).sum(axis=0)
            loss[:] = -np.log((1 - MISLABELLED) / odds + MISLABELLED / self.outputs)
        losses *= self._softened[0]
        best = losses.sum(axis=2).argmin(axis=0)
        return SPREADS[best] / spreads, losses[best, np.arange(len(best))]

    @cached_property
    def _softened(self) -> tuple[np.ndarray, np.ndarray]:
        counts = np.bincount(self.codes)[self.codes][:, None]
        own = self.codes[:, None] == np.arange(self.outputs)
        targets = np.where(own, counts + 1, 1 / (self.outputs - 1)) / (counts + 2)
        return len(counts) / self.outputs / counts[:, 0], targets


@dataclass(frozen=True)
class SquaredError(Likelihood):
    values: np.ndarray
    """Standardised."""

    @property
    def strata(self) -> np.ndarray:
        return number_strata(self.values)

    @property
    def is_informative(self) -> bool:
        return bool(np.ptp(self.values) > 0)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows])

    def losses(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = scores - self.values[:, None]
        return errors[:, 0] ** 2 / 2, errors

    def least_squares(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.ones(len(self.values)), self.values[:, None]

    def rate(self, rivals: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        factors, losses = super().rate(rivals, offset)
        return factors, losses / max(2 * losses.mean(axis=1).min(), 1e-12)


@dataclass(frozen=True)
class PartialLikelihood(Likelihood):
    """Cox's, with Breslow's handling of ties and a baseline hazard for each cohort."""

    is_observed = False

    event: np.ndarray
    time: np.ndarray
    cohorts: np.ndarray | None = None

    @property
    def strata(self) -> np.ndarray:
        return self.event.astype(int)

    @property
    def is_informative(self) -> bool:
        return bool(self.event.any())

    def take(self, rows: np.ndarray) -> Self:
        cohorts = None if self.cohorts is None else self.cohorts[rows]
        return type(self)(self.event[rows], self.time[rows], cohorts)

    def losses(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares, expected = self._shares_and_expected(scores[:, 0])
        surplus = expected - self.event
        return surplus - self.event * np.log(shares), surplus[:, None]

    def least_squares(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        expected = self._shares_and_expected(scores[:, 0])[1].clip(min=1e-9)
        return expected, scores + (self.event / expected - 1)[:, None]

    def cumulative_hazard(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct times and Breslow's estimate at each for a risk of 0, over all cohorts."""
        times, moment = np.unique(self.time, return_inverse=True)
        at_risk = np.bincount(moment, np.exp(risk))[::-1].cumsum()[::-1]
        return times, (np.bincount(moment, self.event) / at_risk).cumsum()

    def _shares_and_expected(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's share of the hazard at its time, and its expected number of events."""
        hazards = np.exp((risk - risk.max()).clip(min=-200))
        shares, expected = np.empty(len(risk)), np.empty(len(risk))
        for rows, moment, events in self._risk_sets:
            at_risk = np.bincount(moment, hazards[rows])[::-1].cumsum()[::-1]
            shares[rows] = hazards[rows] / at_risk[moment]
            expected[rows] = hazards[rows] * (events / at_risk).cumsum()[moment]
        return shares, expected

    @cached_property
    def _risk_sets(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each cohort: its rows, the rank of each one's time, and the events at each time."""
        cohorts = np.zeros(len(self.time)) if self.cohorts is None else self.cohorts
        sets = []
        for rows in (np.flatnonzero(cohorts == each) for each in np.unique(cohorts)):
            moment = np.unique(self.time[rows], return_inverse=True)[1]
            sets.append((rows, moment, np.bincount(moment, self.event[rows])))
        return sets
