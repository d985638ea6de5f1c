"""Which parameters of a point lie on a bound."""

import numpy as np

from evoray.search.analysis.parts import applying, column_names, column_spans
from evoray.spaces import Space

REACH = 1e-3
"""A real number is on a bound within this share of its range, on its own scale."""


def bounds_reached(space: Space, point: np.ndarray) -> dict[str, str]:
    """The bound, "low" or "high", by name. Two values are both ends, so they do not count."""
    numbers = space.scale(point[None])
    ends = space.scale(np.array([[0.0], [1.0]]).repeat(space.dim, axis=1))
    is_near = np.where(space.levels > 0, numbers == ends, np.abs(point - [[0], [1]]) <= REACH)
    has_bounds = ~space.unordered & (ends[0] < ends[1]) & ~np.isin(space.levels, (1, 2))
    is_near &= has_bounds & applying(space, numbers)
    if not is_near.any():
        return {}
    coordinates = [span.start for span in column_spans(space)]
    # A constant has no coordinate, and gives way to the parameter that follows it.
    names = dict(zip(coordinates, column_names(space), strict=True))
    reached = np.flatnonzero(is_near.any(axis=0)).tolist()
    return {names[at]: "low" if is_near[0, at] else "high" for at in reached}
