"""What several plots of a search share: the axes of evaluations and values, and their dots."""

from dataclasses import replace
from typing import Any

import numpy as np

from evoray.reports.charts.axes import bounded_axis, value_axis
from evoray.reports.charts.description import Axis, Dots, Mark
from evoray.reports.colours import INK, MUTED, PALE, WARM
from evoray.search.analysis.progress import Progress
from evoray.search.digest import SearchDigest
from evoray.search.outcomes import OK, STOPPED

SMALL_PANEL_DOTS = 1000


def evaluation_axis(last: int) -> Axis:
    return bounded_axis("Evaluation", 0, max(last, 1), whole=True, room=0.01)


def value_label(objective: Progress) -> str:
    return "Value" if objective.name == "value" else objective.name


def objective_axis(digest: SearchDigest, objective: Progress) -> Axis:
    values = objective.values
    best = values[objective.best(1)]
    return value_axis(value_label(objective), values[digest.drawn], objective.direction, best)


def with_room_for_ticks(digest: SearchDigest, axis: Axis) -> Axis:
    """Evaluations without a value are marked above those that have one."""
    all_have_values = (digest.statuses[digest.drawn] == OK).all()
    return axis if all_have_values else replace(axis, high=axis.at(1.08))


def fewer(digest: SearchDigest, objective: Progress, count: int = SMALL_PANEL_DOTS) -> np.ndarray:
    """A mask on the drawn rows that keeps about `count`, the earliest and best among them."""
    rows = digest.drawn
    best = rows[np.argsort(objective.losses[rows], kind="stable")[: 1 + count // 40]]
    if len(rows) <= count:
        return np.ones(len(rows), bool)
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
    return {"size": 6, "opacity": 0.7} if count < 300 else {"size": 4, "opacity": 0.5}


def star(x: np.ndarray, y: np.ndarray, ids: np.ndarray) -> Dots:
    return Dots(x, y, INK, "Best", ids=ids, symbol="star", size=14)


def evaluation_dots(
    digest: SearchDigest, objective: Progress, rows: np.ndarray, x: np.ndarray, y: Axis, colour: str
) -> list[Mark]:
    """A dot for each value, and a tick at the upper edge for an evaluation that has none."""
    ids, values, statuses = digest.ids[rows], objective.values[rows], digest.statuses[rows]
    feasible, edge = digest.feasible[rows], np.full(len(rows), y.at(0.975))
    ticks: dict[str, Any] = {"symbol": "tick", "size": 7, "opacity": 0.8}
    kinds = [
        ("Infeasible", (statuses == OK) & ~feasible, values, PALE, cloud(len(rows))),
        ("Evaluation", feasible, values, colour, cloud(len(rows))),
        ("Stopped", statuses == STOPPED, np.full(len(rows), y.at(0.94)), MUTED, ticks),
        ("Failure", (statuses != OK) & (statuses != STOPPED), edge, WARM, ticks),
    ]
    return [
        Dots(x[which], heights[which], colour, name, ids=ids[which], **look)
        for name, which, heights, colour, look in kinds
    ]
