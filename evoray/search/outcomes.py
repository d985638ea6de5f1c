"""The results of a run of consecutive evaluations, as workers, history and journal pass them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from evoray.search.answers.columns import Keys, side_by_side

STATUSES = ("ok", "failed", "timeout", "crashed", "stopped")
OK, FAILED, TIMEOUT, CRASHED, STOPPED = range(len(STATUSES))
NO_NUMBERS = np.empty((1, 0))

Steps = list[tuple[float, float]]
"""What one evaluation reported on its way: each step, with its value."""


class Forecast(NamedTuple):
    """The loss that a stopped evaluation was heading for; infinite if nothing is known."""

    loss: float
    error: float


DETAILS: dict[str, Callable[[Any], Any]] = {
    "errors": str,
    "steps": lambda steps: [*map(tuple, steps)],
    "forecasts": lambda forecast: Forecast(*forecast),
}
"""What outcomes and a history hold by id for some evaluations, and how JSON gives it back."""


@dataclass(slots=True)
class Outcomes:
    """Evaluations whose ids count up from `first`. Arrays have a row for each, or hold for all."""

    first: int
    values: np.ndarray
    """(n, m); NaN unless the evaluation succeeded."""
    seconds: float | np.ndarray = 0.0
    finished: float | np.ndarray = field(default_factory=time.time)
    violation: float | np.ndarray = 0.0
    worker: str = ""
    keys: Keys = ()
    numbers: np.ndarray = field(default_factory=lambda: NO_NUMBERS)
    """(n, k): the constraints and metrics that `keys` name."""
    # These go by id, and name only the evaluations that have one.
    statuses: dict[int, int] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    steps: dict[int, Steps] = field(default_factory=dict)
    forecasts: dict[int, Forecast] = field(default_factory=dict)
    files: dict[int, dict[str, bytes]] = field(default_factory=dict)
    source: str = ""
    """Where they came from, if the search did not ask for them."""

    @classmethod
    def of(cls, first: int, values: np.ndarray) -> "Outcomes":
        """Outcomes that own (n, m) values; a row that is not finite is a failure."""
        outcomes, finite = cls(first, values), np.isfinite(values)
        if np.count_nonzero(finite) < finite.size:
            for row in np.flatnonzero(~finite.all(axis=1)).tolist():
                outcomes.fail(first + row, f"the objective returned {values[row].squeeze()}")
        return outcomes

    @classmethod
    def joined(cls, singles: "list[Outcomes]") -> "Outcomes":
        """From the outcomes of single evaluations, in order."""
        width = max(single.values.shape[1] for single in singles)
        whole = cls(singles[0].first, np.vstack([with_width(s.values, width) for s in singles]))
        whole.violation = np.hstack([single.violation for single in singles])
        whole.keys, whole.numbers = side_by_side([(s.keys, s.numbers[0]) for s in singles])
        for single in singles:
            whole.statuses |= single.statuses
            whole.errors |= single.errors
        return whole

    def single(self, row: int, evaluation: int) -> "Outcomes":
        """One row, under an id of its own."""
        rows = slice(row, row + 1)
        single = Outcomes(evaluation, self.values[rows])
        if self.keys:
            single.keys, single.numbers = self.keys, self.numbers[rows]
            single.violation = np.asarray(self.violation)[rows]
        if self.first + row in self.errors:
            single.fail(evaluation, self.errors[self.first + row])
        return single

    def rows(self, which: np.ndarray, first: int = 0) -> "Outcomes":
        """The rows that an index or a mask picks, under ids from `first` on."""
        rows = np.arange(len(self))[which]
        violation = np.broadcast_to(self.violation, len(self))[rows]
        some = Outcomes(first, self.values[rows], 0.0, self.finished, violation, source=self.source)
        if self.keys:
            some.keys, some.numbers = self.keys, self.numbers[rows]
        ids = dict(zip((self.first + rows).tolist(), some.ids, strict=True))
        for name in "statuses", *DETAILS:
            notes = getattr(self, name).items()
            setattr(some, name, {ids[old]: note for old, note in notes if old in ids})
        return some

    def details(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in DETAILS}

    def restore(self, stored: Mapping[str, Any], ids: Mapping[str, int] | None = None) -> None:
        """Take `details` that have been through JSON; with `ids`, only those, under new ids."""
        for name, restored in DETAILS.items():
            if notes := stored.get(name):
                pairs = zip(notes, map(int, notes), strict=True) if ids is None else ids.items()
                setattr(self, name, {id: restored(notes[key]) for key, id in pairs if key in notes})

    def __len__(self) -> int:
        return len(self.values)

    @property
    def ids(self) -> range:
        return range(self.first, self.first + len(self.values))

    @property
    def succeeded(self) -> np.ndarray:
        return ~np.isnan(self.values[:, 0])

    def fail(self, evaluation: int, reason: str, status: int = FAILED) -> None:
        self.values[evaluation - self.first] = np.nan
        self.statuses[evaluation], self.errors[evaluation] = status, reason

    def stop(self, evaluation: int, forecast: Forecast) -> None:
        self.values[evaluation - self.first] = np.nan
        self.statuses[evaluation], self.forecasts[evaluation] = STOPPED, forecast
        self.errors.pop(evaluation, None)


def with_width(values: np.ndarray, width: int) -> np.ndarray:
    """A copy that is cut, or filled up with NaN, to `width` columns."""
    resized = np.full((len(values), width), np.nan)
    resized[:, : values.shape[1]] = values[:, :width]
    return resized
