"""What the model and the descents of `auto` take from earlier results."""

import numpy as np
import scipy

from evoray.searchers.parts.operators import in_cells
from evoray.searchers.protocol import Task

APART = 0.005
"""Closer points, such as a descent's steps, would crowd out the rest."""
DIFFERENCE = 1e-5
MOST_BEST, MOST_OTHERS = 150, 100


def with_prior(task: Task, design: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """What is left to ask of the starts and the hypercube in `design`; and points with losses."""
    assert task.prior is not None
    points, losses, total, guides, _ = task.prior
    known = {point.tobytes() for point in points[1:]}  # The best goes by way of the team.
    starts = task.start[[point.tobytes() not in known for point in task.start]]
    rows = _telling(points, 0 if task.noisy else APART)
    hypercube = design[max(len(task.start), 1) + len(rows) + len(guides) * (len(guides) > total) :]
    return np.vstack([starts, hypercube]), (points[rows], losses[rows])


def with_guides(
    task: Task, points: np.ndarray, losses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Once the first guide has been evaluated, the others are taken to keep their margins."""
    if not task.prior or len(task.prior.guides) <= task.prior.total:
        return points, losses
    guides, margins = task.prior.guides, task.prior.margins
    for loss in losses[(points == guides[0]).all(axis=1) & np.isfinite(losses)][:1]:
        rows = _telling(guides, APART)[1:]
        return np.vstack([points, guides[rows]]), np.r_[losses, loss + margins[rows]]
    return points, losses


def _telling(points: np.ndarray, apart: float) -> np.ndarray:
    """Of points in rank, the best and a sample of the others."""
    rows = np.flatnonzero(
        ~np.tril(scipy.spatial.distance.cdist(points, points, "chebyshev") < apart, -1).any(axis=1)
    )
    return np.r_[rows[:MOST_BEST], rows[MOST_BEST :: 1 + len(rows) // MOST_OTHERS]]


def earlier_gradients(task: Task, columns: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each point at which an earlier descent took differences, with its gradient; best last."""
    if not task.prior or not len(task.prior.points):
        return []
    points, losses, *_ = task.prior
    cells = np.delete(in_cells(points, task.space.levels), columns, axis=1)
    usable = np.isfinite(losses) & (cells == cells[0]).all(axis=1)
    points, losses = points[usable][:, columns], losses[usable]
    distances, is_left = scipy.spatial.distance.cdist(points, points), np.ones(len(points), bool)
    found = []
    for row, apart in enumerate(distances):
        near = np.flatnonzero(is_left & (apart > 0) & (apart < DIFFERENCE))
        if not is_left[row] or len(near) < len(columns):
            continue
        is_left[near] = is_left[row] = False
        directions = (points[near] - points[row]) / apart[near, None]
        slopes = (losses[near] - losses[row]) / apart[near]
        gradient, _, rank, _ = np.linalg.lstsq(directions, slopes, rcond=1e-5)
        if rank == len(columns):
            found.append((points[row], gradient))
    return found[::-1]
