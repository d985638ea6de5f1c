"""What the workers did, and when."""

import math
from dataclasses import replace

import numpy as np

from evoray.errors import InputError
from evoray.reports.charts.axes import named_axis, time_axis
from evoray.reports.charts.description import Axis, Bars, Chart, Line, Mark, Panel
from evoray.reports.colours import ACCENT, AMBER, MUTED, PALE, PURPLE, WARM
from evoray.search.digest import SearchDigest
from evoray.search.outcomes import CRASHED, FAILED, OK, STOPPED, TIMEOUT

MOST_BARS, MOST_FAILURES, MOST_LANES, TIME_BINS = 3000, 500, 40, 120
STATUS_LOOKS = {
    OK: ("Finished", ACCENT),
    STOPPED: ("Stopped", PALE),
    FAILED: ("Failed", WARM),
    TIMEOUT: ("Timed out", AMBER),
    CRASHED: ("Crashed", PURPLE),
}
BUSY_LOOKS = {"Under 25% busy": "#d4e7f2", "25 to 50%": "#9cc8e1", "50 to 75%": "#56a2cc"}
BUSY_LOOKS["Over 75%"] = ACCENT


def busy_workers(digest: SearchDigest) -> Chart:
    x, unit = time_axis(digest.seconds)
    [busy] = digest.timeline.busy(TIME_BINS)
    y = Axis("Busy workers", 0, 1.05 * max(math.ceil(busy.max() - 0.01), 1), kind="whole")
    edges = np.linspace(0, digest.seconds / unit, TIME_BINS + 1)
    busy = np.append(busy, busy[-1])
    line = Line(edges, busy, ACCENT, steps=True, texts=[f"{each:,.1f} busy" for each in busy])
    return Chart([Panel(x, y, [line, *pause_lines(digest, unit, y)])], pauses_left_out(digest), 2.2)


def timeline(digest: SearchDigest) -> Chart:
    """A bar for each evaluation; of too many, how busy each worker was, and the failures."""
    if not digest.timed_workers:
        raise InputError("a timeline needs evaluations that the search has run and timed itself")
    workers, (x, unit) = digest.workers, time_axis(digest.seconds)
    names = list(workers.index)
    lane_of = np.zeros(workers["number"].max() + 1, np.int64)
    lane_of[workers["number"]] = np.arange(len(names))[::-1]
    lanes = lane_of.take(digest.timeline.workers, mode="clip")
    rows, marks, caption = np.flatnonzero(digest.timeline.ran), list[Mark](), ""
    if len(rows) > MOST_BARS:
        size = -(-len(names) // MOST_LANES)
        lanes, sizes = lanes // size, np.bincount(np.arange(len(names)) // size)
        marks += _busy_bars(digest.timeline.busy(TIME_BINS, lanes) / sizes[:, None], digest, unit)
        if size > 1:
            lasts = len(names) - size * np.arange(len(sizes))
            names = [f"{last - n + 1} to {last}" for last, n in zip(lasts, sizes, strict=True)][
                ::-1
            ]
        has_failed = (digest.statuses != OK) & (digest.statuses != STOPPED) & digest.timeline.ran
        rows = digest.some(np.flatnonzero(has_failed), MOST_FAILURES)
        caption = "The shade is the share of the time that was spent in the objective. "
        if len(rows) < has_failed.sum():
            caption += f"These are {len(rows):,} of the {has_failed.sum():,} failures. "
    marks += _evaluation_bars(digest, rows, lanes[rows], unit)
    y = named_axis("Worker", names[::-1])
    panel = Panel(x, y, marks + pause_lines(digest, unit, y))
    return Chart(
        [panel], (caption + pauses_left_out(digest)).strip(), min(1.3 + 0.2 * len(names), 5)
    )


def _evaluation_bars(
    digest: SearchDigest, rows: np.ndarray, lanes: np.ndarray, unit: float
) -> list[Mark]:
    starts, seconds = digest.timeline.starts[rows], digest.timeline.durations[rows]
    # A gap tells long neighbours apart, and a failure is seen however quick it was.
    pixel, bars = digest.seconds / 800, list[Mark]()
    for status, (name, colour) in STATUS_LOOKS.items():
        which = digest.statuses[rows] == status
        lengths = seconds[which] - pixel * (seconds[which] > 4 * pixel)
        lengths = np.maximum(lengths, pixel * (0.2 if status in (OK, STOPPED) else 1.5)) / unit
        mark = Bars(starts[which] / unit, lanes[which], colour, name, lengths=lengths)
        texts = [f"{each:.3g} s" for each in seconds[which].tolist()]
        bars.append(replace(mark, ids=digest.ids[rows[which]], texts=texts))
    return bars


def _busy_bars(shares: np.ndarray, digest: SearchDigest, unit: float) -> list[Mark]:
    """Neighbouring stretches of one shade make one bar."""
    levels = np.ceil(np.clip(shares - 1e-6, 0, 1) * len(BUSY_LOOKS)).astype(int)
    lanes, firsts = np.nonzero(np.diff(levels, prepend=-1))
    counts = np.diff(lanes * TIME_BINS + firsts, append=levels.size)
    step, bars = digest.seconds / unit / TIME_BINS, list[Mark]()
    for level, (name, colour) in enumerate(BUSY_LOOKS.items(), 1):
        which = levels[lanes, firsts] == level
        mark = Bars(firsts[which] * step, lanes[which], colour, name, lengths=counts[which] * step)
        bars.append(replace(mark, texts=[""] * which.sum()))
    return bars


def pause_lines(digest: SearchDigest, unit: float, y: Axis) -> list[Mark]:
    moments = np.array([moment for moment, _ in digest.timeline.pauses[:MOST_FAILURES]]) / unit
    heights = np.tile([y.low, y.high, np.nan], len(moments))
    texts = [_duration(seconds) for _, seconds in digest.timeline.pauses[:MOST_FAILURES]]
    line = Line(moments.repeat(3), heights, MUTED, "Pause", width=1.2, dashes="dash")
    return [replace(line, texts=np.repeat(texts, 3).tolist())]


def pauses_left_out(digest: SearchDigest) -> str:
    total = sum(seconds for _, seconds in digest.timeline.pauses)
    return f"Dashed lines are pauses, of {_duration(total)} in all, which are left out." * (
        total > 0
    )


def _duration(seconds: float) -> str:
    axis, unit = time_axis(seconds)
    return f"{seconds / unit:.3g} {axis.label.lower()}"
