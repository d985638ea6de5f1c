"""The best value so far, by evaluations or by the clock, of one search or of several."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import cycle, product
from typing import Any

import numpy as np

from evoray.errors import check_choice
from evoray.reports.charts.axes import HIDDEN, time_axis, value_axis
from evoray.reports.charts.description import Axis, Chart, Dots, Line, Mark, Panel
from evoray.reports.colours import ACCENT, COLOURS, SKY
from evoray.reports.search import marks
from evoray.reports.search.workers import pause_lines, pauses_left_out
from evoray.search.analysis.progress import Progress
from evoray.search.digest import SearchDigest

MOST_OBJECTIVES, MOST_STEPS = 9, 1000
AIMS = {"min": "lower is better", "max": "higher is better"}


def convergence(digest: SearchDigest, by: str = "evaluations") -> Chart:
    """With several objectives, each has a panel with its own best so far."""
    x, unit = _x_axis([digest], by)
    places, panels = _places(digest, by, unit), []
    most = marks.SMALL_PANEL_DOTS if digest.several else len(digest.drawn)
    kept = marks.fewer(digest, digest.first, most)
    for objective in list(digest.objectives.values())[:MOST_OBJECTIVES]:
        dots = marks.ValueDots(digest, objective)
        drawn = dots.marks(places[digest.drawn], kept, SKY)
        drawn.append(_best_so_far(digest, objective, by, places, ACCENT, "Best so far"))
        drawn += pause_lines(digest, unit, dots.axis) if by == "clock" else []
        panels.append(Panel(x, dots.axis, drawn))
    caption = marks.sampled(digest, int(kept.sum())) + dots.caption
    if not digest.feasible.any():
        lack = "is feasible" if digest.constrained else "has succeeded"
        caption += f"No evaluation {lack}, so there is no best so far. "
    elif digest.several:
        caption += "The line is the best so far in each objective alone. "
    if digest.result.noisy:
        caption += "The objective is noisy, so the best single values are partly luck. "
    caption += pauses_left_out(digest) if by == "clock" else ""
    return Chart.grid(panels, caption.strip())


def overlay(digests: Mapping[str, SearchDigest], by: str = "evaluations") -> Chart:
    """A line for each run. Runs share a panel only if their objective and direction agree."""
    x, unit = _x_axis(list(digests.values()), by)
    looks: Any = cycle(product(["solid", "dash", "dot", "dashdot"], COLOURS))
    lines: dict[tuple[str, str], list[Line]] = defaultdict(list)
    for (name, digest), (dashes, colour) in zip(digests.items(), looks, strict=False):
        for objective in digest.objectives.values() if digest.feasible.any() else ():
            line = _best_so_far(digest, objective, by, _places(digest, by, unit), colour, name)
            line.dashes = dashes
            lines[marks.value_label(objective), objective.direction].append(line)
    panels = []
    for (label, direction), group in list(lines.items())[:MOST_OBJECTIVES]:
        ends = np.array([(line.x[-1], line.y[-1]) for line in group])
        label += f" ({AIMS[direction]})" * (len(lines) > 1)
        y = value_axis(label, np.hstack([line.y for line in group]), direction, ends[:, 1])
        tips: list[Mark] = [Dots(line.x[-1:], line.y[-1:], line.colour, size=7) for line in group]
        panels.append(Panel(x, y, [*group, *tips]))
    caption = "Each run's best so far, with a dot where it ends."
    caption += " Each objective and direction has its own panel." * (len(lines) > 1)
    if len({repr(digest.result.space) for digest in digests.values()}) > 1:
        caption += " The runs searched different spaces."
    if lacking := [name for name, digest in digests.items() if not digest.feasible.any()]:
        caption += f" No feasible value to draw: {', '.join(lacking)}."
    if by == "clock" and any(digest.timeline.pauses for digest in digests.values()):
        caption += " Pauses are left out."
    return Chart(panels or [Panel(x, HIDDEN, [])], caption)


def _x_axis(digests: list[SearchDigest], by: str) -> tuple[Axis, float]:
    if check_choice("by", by, ["evaluations", "clock"]) == "clock":
        return time_axis(max((digest.seconds for digest in digests), default=1))
    lasts = [digest.ids[-1] for digest in digests if len(digest.ids)]
    return marks.evaluation_axis(max(lasts, default=0)), 1


def _places(digest: SearchDigest, by: str, unit: float) -> np.ndarray:
    return digest.timeline.ends / unit if by == "clock" else digest.ids


def _best_so_far(
    digest: SearchDigest, objective: Progress, by: str, places: np.ndarray, colour: str, name: str
) -> Line:
    rows = objective.improvements(digest.timeline.order if by == "clock" else None)
    end = places.max(initial=0)
    if len(rows) > 2 * MOST_STEPS:
        # The first and last step in each column of pixels give the same picture as all of them.
        lasts = np.flatnonzero(np.diff((places[rows] * (MOST_STEPS / (end or 1))).astype(int)))
        rows = rows[np.unique(np.hstack([0, lasts, lasts + 1, len(rows) - 1]))]
    x, rows = np.append(places[rows], [end][: len(rows)]), np.append(rows, rows[-1:])
    return Line(
        x, objective.values[rows], colour, name, ids=digest.ids[rows], steps=True, width=2.5
    )
