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
    files: dict[int, dict[str, bytes]] = field(default_factory=dict)
    """Each evaluation's files to keep, by id."""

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

    @classmethod
    def joined(cls, parts: "list[Outcomes]") -> "Outcomes":
        width = max(part.table.shape[1] for part in parts)
        errors = {index: reason for part in parts for index, reason in part.errors.items()}
        return cls(np.vstack([with_width(part.table, width) for part in parts]), errors=errors)

    def renumbered(self, row: int, evaluation: int) -> "Outcomes":
        """One row, under another id."""
        table = self.table[row : row + 1].copy()
        reason, table[0, ID] = self.errors.get(int(table[0, ID])), evaluation
        return Outcomes(table, self.worker, {} if reason is None else {evaluation: reason})

    def __len__(self) -> int:
        return len(self.table)

    @property
    def values(self) -> np.ndarray:
        return self.table[:, VALUES:]

    @property
    def succeeded(self) -> np.ndarray:
        return self.table[:, STATUS] == OK

    def fail(self, evaluation: int, reason: str, status: int = FAILED) -> None:
        row = self.table[evaluation - int(self.table[0, ID])]
        row[STATUS], row[VALUES:] = status, np.nan
        self.errors[evaluation] = reason


def with_width(table: np.ndarray, width: int) -> np.ndarray:
    """A copy that is cut, or filled up with NaN, to `width` columns."""
    resized = np.full((len(table), width), np.nan)
    resized[:, : table.shape[1]] = table[:, :width]
    return resized
