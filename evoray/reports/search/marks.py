"""What several plots of a search share: the axes of evaluations and values, and their dots."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evoray.reports.charts.axes import bounded_axis, value_axis
from evoray.reports.charts.description import Axis, Dots, Mark
from evoray.reports.colours import INK, PALE, PINK, WARM
from evoray.search.analysis.progress import Progress
from evoray.search.digest import SearchDigest
from evoray.search.outcomes import OK, STOPPED

SMALL_PANEL_DOTS = 1000
TICKS = "A tick at the top is an evaluation without a value, and is orange if it failed. "
FORECASTS = "A stopped evaluation is drawn in pale grey, at the value that it was heading for. "


class Group(NamedTuple):
    """Evaluations that share a colour."""

    name: str
    colour: str
    members: np.ndarray


def evaluation_axis(last: int) -> Axis:
    return bounded_axis("Evaluation", 0, max(last, 1), whole=True, room=0.01)


def value_label(objective: Progress) -> str:
    return "Value" if objective.name == "value" else objective.name


def objective_axis(digest: SearchDigest, objective: Progress) -> Axis:
    label, best = value_label(objective), objective.values[objective.best(1)]
    values = digest.shown_values(objective)
    return value_axis(label, values, objective.direction, best, sole_aim=not digest.several)


def fewer(digest: SearchDigest, objective: Progress, count: int = SMALL_PANEL_DOTS) -> np.ndarray:
    """A mask on the drawn rows that keeps about `count`, the earliest and best among them."""
    rows = digest.drawn
    if len(rows) <= count:
        return np.ones(len(rows), bool)
    best = rows[np.argsort(objective.losses[rows], kind="stable")[: 1 + count // 40]]
    return np.isin(rows, np.hstack([rows[: count // 4], best, digest.some(rows, count * 3 // 4)]))


def sampled(digest: SearchDigest, shown: int) -> str:
    """A sentence for the caption, if not all evaluations are drawn."""
    sentence = (
        f"These are {shown:,} of the {len(digest.ids):,} evaluations: the earliest, the best "
        "and a sample. "
    )
    return sentence * (shown < len(digest.ids))


def cloud(count: int) -> dict[str, Any]:
    """The look of so many dots."""
    return (
        {"size": 6, "opacity": 0.7}
        if count < 300
        else {"size": 4.5 if count < 1200 else 3.5, "opacity": 0.6}
    )


def star(x: np.ndarray, y: np.ndarray, ids: np.ndarray) -> Dots:
    return Dots(x, y, INK, "Best", ids=ids, symbol="star", size=14)


def star_caption(digest: SearchDigest) -> str:
    return "The star is the best evaluation. " * bool(digest.feasible.any())


def kinds(digest: SearchDigest, rows: np.ndarray) -> list[Group]:
    """The evaluations among `rows` that cannot be the best, by the reason."""
    statuses = digest.statuses[rows]
    return [
        Group("Stopped", PALE, np.flatnonzero(statuses == STOPPED)),
        Group("Infeasible", PINK, np.flatnonzero((statuses == OK) & ~digest.feasible[rows])),
        Group("Failed", WARM, np.flatnonzero((statuses != OK) & (statuses != STOPPED))),
    ]


class ValueDots:
    """A dot for each drawn evaluation, or a tick at the upper edge if it has no value."""

    def __init__(self, digest: SearchDigest, objective: Progress) -> None:
        self._digest, self._values = digest, digest.shown_values(objective)
        self.axis = objective_axis(digest, objective)
        if has_ticks := bool(np.isnan(self._values).any()):
            self.axis = replace(self.axis, high=self.axis.at(1.05))
        is_forecast = (digest.statuses[digest.drawn] == STOPPED) & ~np.isnan(self._values)
        self.caption = TICKS * has_ticks
        self.caption += FORECASTS * bool(is_forecast.any())
        # A grid of panels has no legend in the dashboard.
        is_infeasible = (digest.statuses[digest.drawn] == OK) & ~digest.feasible[digest.drawn]
        self.caption += "Pink dots are infeasible. " * bool(is_infeasible.any())

    def marks(self, x: np.ndarray, kept: np.ndarray, colour: str) -> list[Mark]:
        """`x` has a place for each drawn row, and `kept` masks them."""
        rows, x, values = self._digest.drawn[kept], x[kept], self._values[kept]
        ids, look, marks = self._digest.ids[rows], cloud(len(rows)), list[Mark]()
        usual = Group("Evaluation", colour, np.flatnonzero(self._digest.feasible[rows]))
        for name, shade, members in [*kinds(self._digest, rows), usual]:
            lacks = np.isnan(values[members])
            dots, ticks = members[~lacks], members[lacks]
            edge = np.full(len(ticks), self.axis.at(0.975))
            marks.append(Dots(x[dots], values[dots], shade, name, ids=ids[dots], **look))
            marks.append(Dots(x[ticks], edge, shade, name, ids=ids[ticks], symbol="tick", size=8))
        return marks
