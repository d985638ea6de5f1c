"""The results of a run of consecutive evaluations, as workers, history and journal pass them."""

import time
from dataclasses import dataclass, field

import numpy as np

STATUSES = ("ok", "failed", "timeout", "crashed")
OK, FAILED, TIMEOUT, CRASHED = range(len(STATUSES))

# Columns of a table of outcomes. The objective's values fill those from VALUES on.
ID, STATUS, SECONDS, FINISHED, VIOLATION, VALUES = range(6)


@dataclass(slots=True)
class Outcomes:
    table: np.ndarray
    worker: str = ""
    errors: dict[int, str] = field(default_factory=dict)
    """Why each failed evaluation failed, by id."""
    files: dict[str, bytes] = field(default_factory=dict)
    """Files to keep, by their path in the run folder."""

    @classmethod
    def of(cls, first: int, values: np.ndarray, seconds: float = 0.0) -> "Outcomes":
        """Outcomes from (n, m) values; a row that is not finite is a failure."""
        count = len(values)
        table = np.zeros((count, VALUES + values.shape[1]))
        table[:, ID] = np.arange(first, first + count, dtype=float)
        table[:, SECONDS] = seconds / count
        table[:, FINISHED] = time.time()
        table[:, VALUES:] = values
        outcomes = cls(table)
        finite = np.isfinite(values)
        if np.count_nonzero(finite) < finite.size:
            for row in np.flatnonzero(~finite.all(axis=1)).tolist():
                outcomes.fail(first + row, f"the objective returned {values[row].squeeze()}")
        return outcomes

    def fail(self, evaluation: int, reason: str, status: int = FAILED) -> None:
        row = self.table[evaluation - int(self.table[0, ID])]
        row[STATUS], row[VALUES:] = status, np.nan
        self.errors[evaluation] = reason
