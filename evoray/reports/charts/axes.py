"""Axes that follow bounds, names, counts, time or measured values."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evoray.reports.charts.description import Axis, drawable
from evoray.reports.tables import tick_label

HIDDEN = Axis("", 0, 1, kind="hidden")
TIME_UNITS = {"Days": 86_400, "Hours": 3600, "Minutes": 60, "Seconds": 1, "Milliseconds": 1e-3}
LOG_RATIO, EARLY = 300, 20


def bounded_axis(
    label: str, low: float, high: float, log: bool = False, whole: bool = False, room: float = 0.04
) -> Axis:
    """From `low` to `high`, with some room for the marks that lie on them."""
    low, high = drawable([low, high]).tolist()
    whole = whole and max(-low, high) < 1e9
    if high - low <= 1e-12 * abs(high):
        reach = 1 if whole else abs(high) / 10 or 1
        low, high = (low / 2, high * 2) if log else (low - reach, high + reach)
    axis = Axis(label, low, high, log, "whole" if whole else "number")
    return replace(axis, low=axis.at(-room), high=axis.at(1 + room))


def named_axis(label: str, names: Sequence[str]) -> Axis:
    return Axis(label, -0.6, len(names) - 0.4, names=names)


def time_axis(seconds: float) -> tuple[Axis, float]:
    """The axis, and the seconds in its unit."""
    label = next((name for name, unit in TIME_UNITS.items() if seconds >= 3 * unit), "Milliseconds")
    return bounded_axis(label, 0, seconds / TIME_UNITS[label], room=0.01), TIME_UNITS[label]


def value_axis(
    label: str, values: Any, direction: str = "", keep: Any = (), sole_aim: bool = True
) -> Axis:
    """For values in the order of their evaluations; `keep` is on the axis whatever they are.

    Penalties and far outliers are left off, and values that span decades get a log axis. A few
    small ones are enough for that only if lowering them is the search's `sole_aim`.
    """
    values, keep = (drawable(each[np.isfinite(each)]) for each in map(np.asarray, (values, keep)))
    if not len(values := np.append(values, keep)):
        return replace(HIDDEN, label=label)
    usual = _without_penalties(values, direction) if direction else values
    log = _spans_decades(usual, direction == "min" and sole_aim)
    shown = np.append(usual, keep)
    zeros = log and bool((shown <= 0).any())
    if log:
        usual, keep = usual[usual > 0], keep[keep > 0]
    warp: Any = np.log if log else np.asarray
    shown = np.append(usual[_is_near(warp(usual), warp(keep))], keep)
    low, high, whole = shown.min(), shown.max(), bool((shown % 1 == 0).all())
    above, below = values.max() > high, values[(values != 0) | (not zeros)].min() < low
    is_worse = (direction, above, below) in (("min", True, False), ("max", False, True))
    notes = [f"far {'worse' if is_worse else 'outlying'} values are not shown"] * bool(
        above | below
    )
    notes += ["0 is at the edge"] * zeros
    axis = bounded_axis(label, low, high, log, whole, room=0.06)
    return replace(axis, note=", ".join(notes))


def _without_penalties(values: np.ndarray, direction: str) -> np.ndarray:
    """Drop values such as 1e9: a thousand times worse than the rest, and few or much alike."""
    losses = -values if direction == "max" else values
    distinct = np.unique(losses)
    distances = distinct - distinct[0]
    jumps = np.flatnonzero(distances[1:] > 1000 * distances[:-1])
    alike = (jumps >= 3) & (distances[-1] < 1.1 * distances[jumps + 1])
    jumps = jumps[alike | (jumps >= max(len(distinct) - 4, 10))]
    return values[losses <= distinct[jumps[0]]] if len(jumps) else values


def _spans_decades(values: np.ndarray, few_suffice: bool) -> bool:
    positive = values[values > 0]
    if values.min() < 0 or not len(positive) or positive.min() >= positive.max() / LOG_RATIO:
        return False
    return few_suffice or bool(np.median(positive) < np.quantile(positive, 0.95) / 30)


def _is_near(values: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """The earliest values count apart, since the later ones may all lie at the optimum."""
    if len(values) < EARLY // 2:
        return np.ones(len(values), bool)
    centre, core = np.median(values), list(keep)
    for each in values - centre, values[:EARLY] - centre:
        reach = 5 * np.median(np.abs(each)) or np.inf  # A heavy tail reaches into the quantiles.
        core += list(centre + np.quantile(each, [0.2, 0.8]).clip(-reach, reach))
    low, high = min(core), max(core)
    span = high - low or np.inf
    above = high + 2 * span if values.max() > high + 5 * span else np.inf
    below = low - 2 * span if values.min() < low - 5 * span else -np.inf
    return (below <= values) & (values <= above)


def ticks_of(axis: Axis, most: int = 6) -> dict[float, str]:
    """Round numbers with their labels, for an axis that no library draws."""
    if axis.names:
        return {float(at): name for at, name in axis.named_ticks(2 * most).items()}
    if axis.log and axis.high > 30 * axis.low:
        powers = range(math.ceil(math.log10(axis.low)), math.floor(math.log10(axis.high)) + 1)
        values = [10.0**power for power in powers[:: -(-len(powers) // most)]]
        return {value: tick_label(value) for value in values}
    least = max((axis.high - axis.low) / most, 1 if axis.kind == "whole" else 0)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
    values = [step * at for at in range(math.ceil(axis.low / step), int(axis.high // step) + 1)]
    is_fine = step < 1e-2 * max(-axis.low, axis.high)
    return {value: f"{value:.13g}" if is_fine else tick_label(value) for value in values}
