"""The best so far, at every number of evaluations."""

from typing import NamedTuple

import numpy as np


class Trace(NamedTuple):
    """A run's improvements: the evaluation that made each (from 1), and the loss that it gave."""

    evaluations: np.ndarray
    losses: np.ndarray

    @classmethod
    def of(cls, losses: np.ndarray) -> "Trace":
        """From every evaluation's loss, with NaN for those that do not count."""
        best = np.minimum.accumulate(np.where(np.isfinite(losses), losses, np.inf))
        steps = np.flatnonzero(best < np.concatenate([[np.inf], best[:-1]]))
        return cls(steps + 1, best[steps])

    def at(self, evaluations: np.ndarray) -> np.ndarray:
        """The best loss after each number of evaluations; infinite before the first result."""
        steps = np.searchsorted(self.evaluations, evaluations, "right")
        return np.concatenate([[np.inf], self.losses])[steps]

    def hits(self, targets: np.ndarray) -> np.ndarray:
        """The evaluation that first reached each target; infinite if none did."""
        return np.append(self.evaluations, np.inf)[np.searchsorted(-self.losses, -targets)]
