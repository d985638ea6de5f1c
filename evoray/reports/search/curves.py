"""What evaluations reported on their way."""

import numpy as np

from evoray.errors import InputError
from evoray.reports.charts.axes import bounded_axis, value_axis
from evoray.reports.charts.description import Chart, Dots, Line, Mark, Panel
from evoray.reports.colours import ACCENT, INK, MUTED, WARM
from evoray.search.digest import SearchDigest
from evoray.search.outcomes import OK, STOPPED


def learning_curves(digest: SearchDigest) -> Chart:
    if not digest.has_curves:
        raise InputError("this search has no curves: its objective never called `report`")
    ids, steps, values = (column.to_numpy() for _, column in digest.curves.items())
    values = np.where(np.isfinite(values), values, np.nan)
    statuses = digest.statuses[digest.ids.searchsorted(ids)]
    is_best = np.isin(ids, digest.ids[digest.first.best(1)])
    kinds = [
        ("Stopped", statuses == STOPPED, MUTED),
        ("Failed", (statuses != OK) & (statuses != STOPPED), WARM),
        ("Finished", (statuses == OK) & ~is_best, ACCENT),
        ("Best", is_best, INK),
    ]
    is_last, marks = np.diff(ids, append=-1) != 0, list[Mark]()
    is_alone = is_last & (np.diff(ids, prepend=-1) != 0)
    for name, which, colour in kinds:
        breaks = np.flatnonzero(np.diff(ids[which])) + 1
        x, y = (np.insert(column[which], breaks, np.nan) for column in (steps, values))
        line = Line(x, y, colour, name, ids=np.insert(ids[which], breaks, ids[which][breaks]))
        if name != "Best":
            line.width, line.opacity = 1, 0.5
        ends = which & (is_alone | (is_last & (statuses != OK)))
        marks += [line, Dots(steps[ends], values[ends], colour, ids=ids[ends])]
    x_axis = bounded_axis("Step", steps.min(), steps.max(), whole=(steps % 1 == 0).all(), room=0.01)
    # An objective may report an error and return a score, so the direction is not known.
    y_axis = value_axis("Reported value", np.append(values[is_last], values), keep=values[is_best])
    result = digest.result
    caption = f"{result.stopped_early:,} of {result.evaluations:,} evaluations stopped early"
    caption += "; a dot marks where." if result.stopped_early else "."
    caption += f" These are {is_last.sum():,} of the curves." * int(is_last.sum() < len(digest.ids))
    return Chart([Panel(x_axis, y_axis, marks)], caption)
