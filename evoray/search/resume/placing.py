"""Journalled evaluations go to their own ids in a history, in whatever order they finished."""

import numpy as np

from evoray.search.history import COLUMNS, WAITING, History
from evoray.search.outcomes import DETAILS
from evoray.search.resume.bundles import Bundle


def place(history: History, bundle: Bundle) -> None:
    ids, points = bundle.block.rows["id"].astype(np.int64), bundle.block.rows["point"]
    first, stop = history.admitted, max(int(ids.max()) + 1, history.admitted)
    is_in_order = len(ids) == stop - first and np.array_equal(ids, np.arange(first, stop))
    if not is_in_order:
        is_late = ids < first
        for evaluation, point in zip(ids[is_late].tolist(), points[is_late], strict=True):
            history.points.replace(evaluation, point)
        new, points = points[~is_late], np.zeros((stop - first, history.space.dim))
        points[ids[~is_late] - first] = new
    history.admit(points)
    history.record(bundle.block.as_stored(), None if is_in_order else ids)
    workers = [history.workers.setdefault(name, len(history.workers)) for name in bundle.workers]
    history.worker_of[ids] = np.array(workers)[bundle.worker_of]


def close_gaps(history: History) -> None:
    """Move each evaluation down to the first free id, as a new epoch does. None may count yet."""
    if not (gaps := history.waiting):
        return
    moved = gaps[0] + np.flatnonzero(history.status[gaps[0] : history.admitted] != WAITING)
    rows = slice(gaps[0], gaps[0] + len(moved))
    for name in COLUMNS:
        getattr(history, name)[rows] = getattr(history, name)[moved]
    if keys := tuple(history.columns.index):
        history.columns.write(rows, keys, history.columns.read(moved, keys), history.admitted)
    for name in DETAILS:
        notes = getattr(history, name)
        ids = np.array(list(notes), np.int64)
        ids -= np.searchsorted(gaps, ids)
        setattr(history, name, dict(zip(ids.tolist(), notes.values(), strict=True)))
    points = history.points.read(rows.start, history.admitted)[moved - rows.start]
    history.points.truncate(rows.start)
    history.points.append(points)
    history.admitted = rows.stop
