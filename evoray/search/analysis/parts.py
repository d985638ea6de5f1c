"""A space of nested dicts as a flat list of its parts."""

from collections.abc import Iterator

import numpy as np

from evoray.spaces import Box, Mixed, Space

MOST_PARAMETERS = 200
"""For which importances are computed."""


def flat_parts(space: Space, start: int = 0) -> Iterator[tuple[Space, slice]]:
    """Each part that is no dict, with its coordinates, in the order of the history's columns."""
    if not isinstance(space, Mixed):
        yield space, slice(start, start + space.dim)
        return
    for name, part in space.parts.items():
        yield from flat_parts(part, start + space.slices[name].start)


def column_spans(space: Space) -> list[slice]:
    """The coordinates behind each column of the history. Each coordinate of a box has its own."""
    spans: list[slice] = []
    for part, span in flat_parts(space):
        each = (slice(at, at + 1) for at in range(span.start, span.stop))
        spans += each if isinstance(part, Box) else [span]
    return spans


def column_names(space: Space) -> list[str]:
    return list(space.columns(np.empty((0, space.dim))))


def applying(space: Space, numbers: np.ndarray) -> np.ndarray:
    """For each row and coordinate, whether the `when` of its parameter holds."""
    applies = np.ones(numbers.shape, bool)
    if isinstance(space, Mixed):
        active = space.active(numbers)
        for name, span in space.slices.items():
            applies[:, span] = applying(space.parts[name], numbers[:, span])
            if name in active:
                applies[:, span] &= active[name][:, None]
    return applies
