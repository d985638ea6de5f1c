"""When each evaluation ran, on a clock that stands still while the search is paused."""

import numpy as np

PAUSE = 30.0
"""Seconds. A stretch without a running evaluation is a pause, as before a resume, if it is longer
than this and than the median evaluation."""


class Timeline:
    """Its arrays have a row for each evaluation. A result that the search was given lies at 0."""

    def __init__(self, workers: np.ndarray, finished: np.ndarray, seconds: np.ndarray) -> None:
        self.workers, self.durations = workers, seconds
        self.ran = ~np.isnan(finished)
        ends = finished - np.fmin.reduce(finished, initial=np.inf)
        ends -= seconds * _later_in_chunk(workers, finished)
        ends -= np.fmin.reduce(ends - seconds, initial=np.inf)
        self.ends = np.fmax(ends, 0, out=ends)
        self.order = np.argsort(ends, kind="stable")
        """The rows in the order in which they finished."""
        self.pauses = self._cut_pauses() if seconds.any() else []
        """When each began and how long it lasted. Without durations, none can be seen."""
        self.starts = np.maximum(self.ends - seconds, 0)
        self.seconds = max(float(self.ends.max(initial=0)), 1e-6)

    def _cut_pauses(self) -> list[tuple[float, float]]:
        ends = self.ends[self.order]
        if not (np.diff(ends) > PAUSE).any():
            return []
        next_starts = np.minimum.accumulate((ends - self.durations[self.order])[::-1])[::-1]
        idle = next_starts[1:] - ends[:-1]
        idle[idle <= max(PAUSE, np.median(self.durations[self.ran]))] = 0
        ends[1:] -= idle.cumsum()
        self.ends[self.order] = ends
        return [(float(ends[at]), float(idle[at])) for at in np.flatnonzero(idle)]

    def busy(self, bins: int, lanes: np.ndarray | None = None) -> np.ndarray:
        """(lanes, bins): how many evaluations ran at once, on average, in equal stretches of time.

        `lanes` gives each evaluation's lane; by default all share one.
        """
        count, first = (1, 0) if lanes is None else (lanes.max() + 1, lanes * (bins + 1))
        busy = np.zeros((count, bins + 1))
        for sign, moments in (1, self.starts), (-1, self.ends):
            # Each moment adds or removes one worker for the rest of its bin and all later ones.
            places = moments * (bins / self.seconds)
            cells = places.astype(np.int64)
            places -= cells
            cells += first
            busy += sign * np.bincount(cells, None, busy.size).reshape(busy.shape).cumsum(axis=1)
            busy -= sign * np.bincount(cells, places, busy.size).reshape(busy.shape)
        return np.maximum(busy[:, :bins], 0)


def _later_in_chunk(workers: np.ndarray, finished: np.ndarray) -> np.ndarray:
    """Evaluations that travelled together are neighbours with one worker and finishing time."""
    differs = (finished[1:] != finished[:-1]) | (workers[1:] != workers[:-1])
    lasts = np.append(np.flatnonzero(differs), len(finished) - 1)
    return lasts.repeat(np.diff(lasts, prepend=-1)) - np.arange(len(finished))
