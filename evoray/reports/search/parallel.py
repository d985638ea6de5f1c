"""Parallel coordinates: a line for each evaluation, across an upright axis for each quantity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evoray.reports.charts.axes import ticks_of
from evoray.reports.charts.description import Axis, Labels, Line, Mark, Panel
from evoray.reports.colours import INK, SHADES
from evoray.reports.search.marks import Group
from evoray.reports.tables import display

MOST_AXES, MOST_LINES = 12, 250
NOWHERE = -0.09
"""The height of a quantity that an evaluation lacks."""


class Upright(NamedTuple):
    axis: Axis
    values: np.ndarray
    lacking: str = "none"


def shaded(values: np.ndarray, losses: np.ndarray, label: str = "") -> list[Group]:
    """The places with a finite loss, in groups of about one size, the worst first."""
    usable = np.flatnonzero(np.isfinite(losses))
    # Equal losses share a rank, and so a colour.
    shades = (
        np.sort(losses[usable]).searchsorted(losses[usable]) * len(SHADES) // (len(usable) or 1)
    )
    members = {shade: usable[shades == shade] for shade in np.unique(shades)[::-1]}
    ends = [(values[each].min(), values[each].max()) for each in members.values()]
    for digits in range(3, 18):  # As few as tell the groups apart.
        names = [" to ".join(dict.fromkeys(f"{end:.{digits}g}" for end in pair)) for pair in ends]
        if len(set(names)) == len(names):
            break
    pairs = zip(names, members.items(), strict=True)
    groups = [Group(name, SHADES[shade], each) for name, (shade, each) in pairs]
    if groups and label:
        groups[0] = groups[0]._replace(name=f"{label}: {groups[0].name}")
    return groups


def parallel_panel(uprights: Sequence[Upright], ids: np.ndarray, groups: Sequence[Group]) -> Panel:
    """A value beyond its axis is drawn at the axis' end."""
    heights = np.array([np.clip(each.axis.shares(each.values), 0, 1) for each in uprights])
    lacks = np.isnan(heights).any(axis=1)
    # A last column of NaN ends each line.
    heights = np.vstack([np.nan_to_num(heights, nan=NOWHERE), np.full(len(ids), np.nan)]).T
    texts = np.array([*map(_texts, uprights), [""] * len(ids)], object).T
    across, marks = np.arange(len(uprights) + 1.0), list[Mark]()
    for name, colour, members in groups:
        line = Line(np.tile(across, len(members)), heights[members].ravel(), colour, name)
        line.ids, line.texts = ids[members].repeat(len(across)), texts[members].ravel().tolist()
        marks.append(line if name == "Best" else replace(line, width=1, opacity=0.55))
    spines = np.tile([0, 1, np.nan], len(uprights))
    marks.append(Line(across[:-1].repeat(3), spines, INK, width=1))
    labels = []
    for at, (axis, _, lacking) in enumerate(uprights):
        ticks = {} if axis.kind == "hidden" else ticks_of(axis, 5)
        labels += [(at, float(axis.shares(value)), text) for value, text in ticks.items()]
        labels += [(at, NOWHERE, lacking)] * int(lacks[at])
    x, y = np.reshape([label[:2] for label in labels], (-1, 2)).T
    marks.append(Labels(x + 0.004 * len(uprights), y, INK, texts=[label[2] for label in labels]))
    names = [each.axis.label for each in uprights]
    x_axis = Axis("", -0.04 * len(names), 1.08 * len(names) - 1, names=names)
    y_axis = Axis("", NOWHERE * lacks.any() - 0.04, 1.03, kind="hidden")
    return Panel(x_axis, y_axis, marks, brushable=True)


def _texts(upright: Upright) -> list[str]:
    axis, values, lacking = upright

    def text(value: float) -> str:
        if axis.names:
            return axis.names[round(value)]
        return f"{value:.0f}" if axis.kind == "whole" else display(value)

    return [f"{axis.label}: {lacking if v != v else text(v)}" for v in values.tolist()]
