"""Global search along every axis at once, for objectives that are sums over coordinates.

Each axis runs Brent-STEP (Posik and Baudis, 2015): parabolic steps where they promise a gain,
and otherwise halving of the interval where a better point is easiest to imagine.
"""

from collections.abc import Generator

import numpy as np

from evoray.searchers.parts.quasi_newton import along_axes
from evoray.searchers.protocol import Proposals, Task

PATIENCE = 70
MAX_ROUNDS = 400


def is_additive(
    task: Task, point: np.ndarray, loss: float
) -> Generator[np.ndarray, np.ndarray, bool]:
    """Whether two points lose or gain nothing in total by swapping coordinates."""
    for _ in range(2):
        other = task.space.sample(task.rng, 1)[0]
        swapped = task.rng.permutation(task.dim) % 2 == 0
        losses = yield np.array(
            [other, np.where(swapped, point, other), np.where(swapped, other, point)]
        )
        if not np.isfinite(losses).all():
            return False
        if not abs(loss + losses[0] - losses[1] - losses[2]) < 1e-9 * np.abs(losses - loss).max():
            return False
    return True


def search_axes(point: np.ndarray, loss: float) -> Proposals:
    """Vary one coordinate of `point` at a time, and join the best value of each."""
    dim, rows = len(point), np.arange(len(point))
    walls = np.where(point[:, None] == [0, 1], 0.5, [0, 1])
    losses = yield np.concatenate([along_axes(point, wall) for wall in walls.T])
    places = np.column_stack([point, walls])
    heights = np.column_stack([np.full(dim, loss), losses.reshape(2, dim).T])
    joined, idle = point, 0
    for turn in range(MAX_ROUNDS):
        if not np.isfinite(heights).all() or idle > PATIENCE:
            return
        order = places.argsort(axis=1)
        places, heights = places[rows[:, None], order], heights[rows[:, None], order]
        best = places[rows, heights.argmin(axis=1)]
        proposed = _next_places(places, heights - heights.min(axis=1, keepdims=True), turn)
        batch = along_axes(point, proposed)
        if np.array_equal(best, joined):
            losses, idle = (yield batch), idle + 1
        else:
            losses, idle = (yield np.concatenate([best[None], batch]))[1:], 0
        joined = best
        places, heights = np.column_stack([places, proposed]), np.column_stack([heights, losses])


def _next_places(places: np.ndarray, heights: np.ndarray, turn: int) -> np.ndarray:
    """Each axis's next place, from its sorted places and their heights above its best."""
    rows = np.arange(len(places))
    widths = np.maximum(np.diff(places), 1e-100)
    margin = 1e-13 * heights.max(axis=1, keepdims=True) + 1e-100
    depths = np.sqrt(heights + margin)
    easiest = ((depths[:, 1:] + depths[:, :-1]) / np.where(widths > 1e-12, widths, 1e-100)).argmin(
        axis=1
    )
    halves = places[rows, easiest] + widths[rows, easiest] / 2
    if turn % 10 == 9:
        return halves
    slopes = np.diff(heights) / widths
    brackets = (slopes[:, :-1] < 0) & (slopes[:, 1:] > 0)
    bends = np.where(brackets, np.diff(slopes) / (widths[:, 1:] + widths[:, :-1]), 1)
    shifts = -widths[:, :-1] / 2 - slopes[:, :-1] / (2 * bends)
    bottoms = np.where(brackets, heights[:, 1:-1] - bends * shifts**2, np.inf)
    lowest = bottoms.argmin(axis=1)
    shift, left, right = shifts[rows, lowest], widths[rows, lowest], widths[rows, lowest + 1]
    # Parabolas creep when one side of the bracket is far wider: cut that side down instead.
    wide = np.where(right > left, right, -left)
    lopsided = np.abs(wide) > 4 * np.minimum(left, right)
    shift = np.where(lopsided & (turn % 2 == 0), np.sign(wide) * np.sqrt(left * right), shift)
    promising = bottoms[rows, lowest] < -margin[:, 0] / 1000
    return np.where(promising, places[rows, lowest + 1] + shift, halves)
