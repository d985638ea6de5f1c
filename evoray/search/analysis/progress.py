"""How one objective's values developed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evoray.search.trace import Trace


@dataclass(frozen=True)
class Progress:
    """Its arrays have a row for each evaluation, and its methods give rows."""

    name: str
    direction: str
    values: np.ndarray
    """NaN where an evaluation failed or was stopped."""
    feasible: np.ndarray

    @cached_property
    def losses(self) -> np.ndarray:
        """Lower is better, and an evaluation that does not count is infinite."""
        turned = -self.values if self.direction == "max" else self.values
        return np.where(self.feasible, turned, np.inf)

    def improvements(self, order: np.ndarray | None = None) -> np.ndarray:
        """The rows that beat all before them, in the history's order or in another."""
        places = Trace.of(self.losses if order is None else self.losses[order]).evaluations - 1
        return places if order is None else order[places]

    def best(self, count: int) -> np.ndarray:
        """Best first; of equals, the earliest."""
        if not (count := min(count, int(np.count_nonzero(self.feasible)))):
            return np.empty(0, np.int64)
        rows = np.flatnonzero(self.losses <= np.partition(self.losses, count - 1)[count - 1])
        return rows[np.argsort(self.losses[rows], kind="stable")[:count]]
