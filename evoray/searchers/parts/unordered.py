"""Variation of unordered coordinates: choices and the members of subsets."""

import numpy as np

from evoray.searchers.protocol import Task

MAX_CHOICES = 32
"""A model of the objective cannot learn more unordered levels, or coordinates, than this."""


class Unordered:
    """Copies or resamples the coordinates along which a step means nothing."""

    def __init__(self, task: Task) -> None:
        self.rng = task.rng
        self.columns = np.flatnonzero(task.space.unordered)
        self.everywhere = len(self.columns) == task.dim
        # A redraw lands on the same one of k values once in k times, so few values need more.
        levels = np.maximum(task.space.levels[self.columns], 2)
        self._draws_per_change = float(np.sum(levels / (levels - 1))) / task.dim

    def vary(
        self,
        children: np.ndarray,
        parents: np.ndarray,
        donors: np.ndarray | None = None,
        copy: float | np.ndarray = 0.5,
        changes: float = 1.0,
    ) -> np.ndarray:
        """Overwrite the unordered columns of `children`, and return `children`.

        Each value is the donor's with probability `copy` and otherwise the parent's. Some are
        then redrawn, at the rate that would change `changes` of a point's coordinates.
        """
        count, width = len(children), len(self.columns)
        if not width:
            return children
        columns = slice(None) if self.everywhere else self.columns
        if donors is None:
            values = parents[:, columns].copy()
        else:
            copied = self.rng.random((count, width), dtype=np.float32) < copy
            values = np.where(copied, donors[..., columns], parents[:, columns])
        draws = self.rng.poisson(count * changes * self._draws_per_change)
        places, fresh = self.rng.random((2, draws))
        values.put((places * values.size).astype(np.intp), fresh)
        children[:, columns] = values
        return children
