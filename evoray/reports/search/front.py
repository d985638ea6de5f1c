"""The Pareto front: as dots for two or three objectives, and as lines for three or more."""

import numpy as np

from evoray.errors import InputError
from evoray.reports.charts.axes import value_axis
from evoray.reports.charts.description import Axis, Chart, Dots, Mark, Panel
from evoray.reports.colours import ACCENT, PALE
from evoray.reports.search import marks
from evoray.reports.search.parallel import (
    MOST_AXES,
    MOST_LINES,
    Upright,
    parallel_panel,
    shaded,
)
from evoray.search.analysis.progress import Progress
from evoray.search.digest import SearchDigest

MOST_DOTS = 3000


def pareto_front(digest: SearchDigest) -> Chart:
    if not digest.several:
        raise InputError("a Pareto front needs a search with several objectives")
    front, count = digest.front, len(digest.objectives)
    panels = [_dots(digest, front)] if count <= 3 else []
    caption = "Grey points are beaten by others; those far from the front are left off. " * (
        count <= 3
    )
    if count >= 3:
        panels.append(_lines(digest, front))
        caption += "Each line is a point of the front. "
    most = MOST_DOTS if count == 2 else MOST_LINES
    caption += f"The front has {len(front):,} points, too many to draw all. " * (len(front) > most)
    caption += f"These are {MOST_AXES} of the {count} objectives. " * (count > MOST_AXES)
    caption += "Infeasible points are not shown." * digest.constrained
    return Chart(panels, caption.strip(), 3.8)


def _spread(front: np.ndarray, count: int) -> np.ndarray:
    """Evenly along the first objective, by which the front is sorted, with both ends."""
    return front[np.linspace(0, len(front) - 1, min(len(front), count)).round().astype(int)]


def _axis(objective: Progress, front: np.ndarray, others: np.ndarray) -> Axis:
    """The whole front, and the other points that lie near it."""
    kept, values = objective.values[front], objective.values[others]
    if len(kept) > 2:
        with np.errstate(over="ignore"):
            reach = 0.6 * np.ptp(kept) or np.inf
            values = values[(kept.min() - reach <= values) & (values <= kept.max() + reach)]
    return value_axis(f"{objective.name} ({objective.direction})", values, keep=kept)


def _dots(digest: SearchDigest, front: np.ndarray) -> Panel:
    first, second, *third = digest.objectives.values()
    others = np.setdiff1d(digest.drawn[digest.feasible[digest.drawn]], front)
    front = _spread(front, MOST_DOTS)
    groups = [marks.Group("Front", ACCENT, np.arange(len(front)))]
    for each in third:
        groups = shaded(each.values[front], each.losses[front], each.name)

    def dots(rows: np.ndarray, colour: str, name: str, **look: float) -> Mark:
        x, y = first.values[rows], second.values[rows]
        return Dots(x, y, colour, name, ids=digest.ids[rows], **look)  # type: ignore[arg-type]

    drawn = [dots(others, PALE, "Beaten", **marks.cloud(len(others)))]
    drawn += [dots(front[members], colour, name, size=6) for name, colour, members in groups]
    return Panel(_axis(first, front, others), _axis(second, front, others), drawn)


def _lines(digest: SearchDigest, front: np.ndarray) -> Panel:
    objectives, rows = list(digest.objectives.values())[:MOST_AXES], _spread(front, MOST_LINES)
    uprights = [Upright(_axis(each, rows, rows[:0]), each.values[rows]) for each in objectives]
    last = objectives[-1]
    groups = shaded(last.values[rows], last.losses[rows], last.name)
    return parallel_panel(uprights, digest.ids[rows], groups)
