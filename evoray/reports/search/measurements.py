"""Constraints and metrics in the course of a search."""

import numpy as np

from evoray.errors import InputError
from evoray.reports.charts.axes import value_axis
from evoray.reports.charts.description import Axis, Chart, Dots, Line, Mark, Panel
from evoray.reports.colours import ACCENT, MUTED, WARM
from evoray.reports.search import marks
from evoray.search.answers.columns import METRIC, Keys, excesses, labels, of_kind
from evoray.search.digest import SearchDigest
from evoray.search.outcomes import OK

MOST_PANELS, STRETCHES, SHORTEST_STRETCH = 9, 60, 10


def metric_keys(digest: SearchDigest) -> Keys:
    return of_kind(digest.keys, METRIC)


def constraints(digest: SearchDigest) -> Chart:
    """The feasible share, and each constraint; of many, those that are violated most often."""
    if not digest.constrained:
        raise InputError("this search has no constraints")
    keys = tuple(key for key in digest.keys if not key.startswith(METRIC))
    rows, sampled = _rows(digest)
    if keys:
        names, values = labels(keys), digest.measured(rows, keys)
        violated = excesses(keys, values, digest.result.tolerance) > 0
    else:  # Only their sum was recorded.
        names, values = ["Violation"], digest.violations[rows, None]
        violated = values > 0
    panels = [_feasible_share(digest)]
    for at in np.sort(np.argsort(-violated.sum(axis=0), kind="stable")[: MOST_PANELS - 1]):
        kinds = {("Met", ACCENT): ~violated[:, at], ("Violated", WARM): violated[:, at]}
        panel = _by_evaluation(digest, names[at], rows, values[:, at], kinds, keep=[0])
        limit = Line(np.array([panel.x.low, panel.x.high]), np.zeros(2), MUTED, width=1)
        panel.marks.insert(0, limit)
        panels.append(panel)
    caption = "Orange dots violate their constraint. " + marks.star_caption(digest)
    if len(names) >= MOST_PANELS:
        caption += f"Of {len(names):,} constraints, these are violated most often. "
    return Chart.grid(panels, (caption + sampled).strip())


def metrics(digest: SearchDigest) -> Chart:
    if not (keys := metric_keys(digest)):
        raise InputError("this search has no metrics: its objective returned none in an `Outcome`")
    rows, sampled = _rows(digest)
    kinds = {("", ACCENT): np.ones(len(rows), bool)}
    columns = zip(labels(keys), digest.measured(rows, keys[:MOST_PANELS]).T, strict=False)
    panels = [
        _by_evaluation(digest, name, rows, values, kinds, keep=[]) for name, values in columns
    ]
    caption = marks.star_caption(digest)
    caption += f"These are {len(panels)} of {len(keys):,} metrics. " * (len(keys) > len(panels))
    return Chart.grid(panels, (caption + sampled).strip())


def _rows(digest: SearchDigest) -> tuple[np.ndarray, str]:
    """Those to draw, and what the caption says of them."""
    rows = digest.drawn[marks.fewer(digest, digest.first)]
    return rows[digest.statuses[rows] == OK], marks.sampled(digest, len(rows))


def _by_evaluation(
    digest: SearchDigest,
    label: str,
    rows: np.ndarray,
    values: np.ndarray,
    kinds: dict[tuple[str, str], np.ndarray],
    keep: list[float],
) -> Panel:
    ids, is_best = digest.ids[rows], np.isin(rows, digest.first.best(1))
    drawn: list[Mark] = [
        Dots(ids[which], values[which], colour, name, ids=ids[which], **marks.cloud(len(rows)))
        for (name, colour), which in kinds.items()
    ]
    drawn.append(marks.star(ids[is_best], values[is_best], ids[is_best]))
    y = value_axis(label, values, keep=np.append(values[is_best], keep))
    return Panel(marks.evaluation_axis(digest.ids[-1]), y, drawn)


def _feasible_share(digest: SearchDigest) -> Panel:
    """Of all evaluations that gave a value, in each stretch of the history."""
    total = len(digest.ids)
    firsts = np.arange(0, total, max(-(-total // STRETCHES), SHORTEST_STRETCH))
    feasible = np.add.reduceat(digest.feasible, firsts, dtype=np.int64)
    finished = np.add.reduceat(digest.statuses == OK, firsts, dtype=np.int64)
    shares = feasible / np.where(finished, finished, np.nan)
    x, y = digest.ids[np.append(firsts, -1)], np.append(shares, shares[-1])
    line = Line(x, y, ACCENT, steps=True, texts=[f"{share:.0%} feasible" for share in y])
    share = Axis("Feasible share", -0.03, 1.03, kind="percent")
    return Panel(marks.evaluation_axis(digest.ids[-1]), share, [line])
