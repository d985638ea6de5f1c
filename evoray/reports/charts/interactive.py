"""A chart as plotly.js figures. They use SVG traces alone, which need neither WebGL nor eval."""

import html
import math
from typing import Any

import numpy as np

from evoray.reports.charts.description import (
    BAR_THICKNESS,
    Axis,
    Bars,
    Chart,
    Dots,
    Labels,
    Line,
    Mark,
    Panel,
)
from evoray.reports.colours import FAINT, INK, MUTED
from evoray.reports.tables import shortened

Json = dict[str, Any]

SYMBOLS = {"dot": "circle", "star": "star", "tick": "line-ns-open"}
TICK_FORMATS = {"percent": ".0%", "whole": ",~f"}
PIXELS_PER_INCH, MOST_NAMES = 105, 24
HALO = ", ".join(["0 0 2px white"] * 5)


def to_plotly(chart: Chart) -> list[Json]:
    """One figure for each panel, so that a page can arrange them to fit its width."""
    return [_figure(panel, chart) for panel in chart.panels]


def escaped(text: str, limit: int = 60) -> str:
    """plotly.js would read tags, entities, `%{...}` and, beside MathJax, `$...$`."""
    text = html.escape(shortened(text, limit), quote=False)
    return text.replace("%", "&#37;").replace("$", "&#36;")


def _figure(panel: Panel, chart: Chart) -> Json:
    has_legend = chart.columns == 1 and any(mark.name for mark in panel.marks)
    layout: Json = {
        "height": round(PIXELS_PER_INCH * chart.height) + 20 * has_legend,
        "margin": {"l": 10, "r": 30, "t": 12, "b": 10},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "xaxis": _axis(panel.x, MOST_NAMES // chart.columns) | {"showgrid": bool(panel.y.names)},
        "yaxis": _axis(panel.y, MOST_NAMES) | {"showgrid": not panel.y.names},
        "showlegend": has_legend,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "align": "left", "font": {"color": INK}},
        "barmode": "overlay",
        # The page keeps the user's zoom for as long as the axes mean the same.
        "uirevision": escaped(f"{panel.x.label}|{panel.y.label}|{panel.y.log}", 200),
    }
    if panel.brushable:
        layout["xaxis"]["showline"] = False
        layout |= {"dragmode": "select", "selectdirection": "d", "meta": {"brush": True}}
    return {"data": [_trace(panel, mark) for mark in panel.marks], "layout": layout}


def _axis(axis: Axis, most_names: int) -> Json:
    note = f"<br><span style='font-size:10px;color:{MUTED}'>{axis.note}</span>" * bool(axis.note)
    described: Json = {
        "title": {"text": escaped(axis.label, 40) + note, "standoff": 8},
        "type": "log" if axis.log else "linear",
        "range": [math.log10(end) if axis.log else float(end) for end in (axis.low, axis.high)],
        "visible": axis.kind != "hidden",
        "automargin": True,
        "zeroline": False,
        "showline": True,
        "linecolor": MUTED,
        "gridcolor": FAINT,
        "exponentformat": "e",
        "minexponent": 3 if axis.log else 6,
        "separatethousands": True,
        "ticklabeloverflow": "allow",
        "minorloglabels": "complete",
    }
    if axis.names:
        ticks = axis.named_ticks(most_names)
        names = [escaped(name, 24) for name in ticks.values()]
        return described | {"tickvals": list(ticks), "ticktext": names}
    if axis.kind in TICK_FORMATS:
        described["tickformat"] = TICK_FORMATS[axis.kind]
    if axis.kind == "whole" and axis.high - axis.low < 12:
        described["tickvals"] = list(range(math.ceil(axis.low), math.floor(axis.high) + 1))
    return described | {"ticks": "outside", "ticklen": 3, "tickcolor": MUTED}


def _trace(panel: Panel, mark: Mark) -> Json:
    x, y = panel.x.placed(mark.x), panel.y.placed(mark.y)
    trace: Json = {"type": "scatter", "x": _numbers(x, panel.x), "y": _numbers(y, panel.y)}
    trace |= {"name": escaped(mark.name, 40), "showlegend": bool(mark.name)}
    if isinstance(mark, Labels):
        texts = [escaped(text, 14) for text in mark.texts or ()]
        font = {"size": 10, "color": mark.colour, "shadow": HALO}
        trace |= {"mode": "text", "text": texts, "textposition": "middle right", "textfont": font}
        return trace | {"hoverinfo": "skip", "cliponaxis": False, "unselected": {"textfont": font}}
    trace |= _hover(panel, mark)
    marker: Json = {"color": mark.colour, "opacity": mark.opacity}
    if isinstance(mark, Dots):
        marker |= {"symbol": SYMBOLS[mark.symbol], "size": mark.size}
        return trace | {"mode": "markers", "marker": marker}
    if isinstance(mark, Bars):
        trace |= {"type": "bar", "orientation": "h", "width": BAR_THICKNESS, "base": trace["x"]}
        return trace | {
            "x": _numbers(mark.lengths, panel.x),
            "marker": marker | {"line": {"width": 0}},
        }
    assert isinstance(mark, Line)
    line = {"color": mark.colour, "width": mark.width, "dash": mark.dashes}
    line["shape"] = "hv" if mark.steps else "linear"
    trace |= {"mode": "lines", "line": line, "opacity": mark.opacity}
    if panel.brushable and mark.ids is not None:  # Only markers can be selected.
        trace |= {"mode": "lines+markers", "marker": {"color": mark.colour, "size": 2}}
    return trace


def _hover(panel: Panel, mark: Mark) -> Json:
    if not (mark.name or mark.texts or mark.ids is not None):
        return {"hoverinfo": "skip"}
    hover: Json = {}
    lines = [f"<b>{escaped(mark.name)}</b>"] * bool(mark.name and mark.name != "Evaluation")
    if mark.ids is not None:
        hover["customdata"] = mark.ids.tolist()
        lines.append("Evaluation %{customdata}")
    if mark.texts is not None:
        hover["hovertext"] = [escaped(text, 100) for text in mark.texts]
        return hover | {"hovertemplate": "<br>".join([*lines, "%{hovertext}<extra></extra>"])}
    # Two keys for text, since each axis may need its own.
    for which, key in ("x", "hovertext"), ("y", "text"):
        axis, values = getattr(panel, which), getattr(mark, which)
        shown = f"%{{{which}:{TICK_FORMATS.get(axis.kind, '.7~g')}}}"
        if axis.names:
            hover[key] = [escaped(axis.names[at]) for at in np.rint(values).astype(int).tolist()]
        elif not np.array_equal(axis.placed(values), values, equal_nan=True):
            hover[key] = [f"{value:.7g}" for value in values.tolist()]
        is_id = axis.label == "Evaluation" and mark.ids is not None
        is_rug = which == "y" and isinstance(mark, Dots) and mark.symbol == "tick"
        if not (is_id or is_rug):
            lines.append(f"{escaped(axis.label)}: {f'%{{{key}}}' if key in hover else shown}")
    return hover | {"hovertemplate": "<br>".join(lines) + "<extra></extra>"}


def _numbers(values: np.ndarray, axis: Axis) -> list[float | None]:
    """With seven digits, or more on an axis far from 0; the rest would triple the JSON."""
    digits = 6 + max(round(math.log10(max(-axis.low, axis.high) / (axis.high - axis.low))), 0)
    scale = 10.0 ** np.maximum(digits - np.floor(np.log10(np.abs(values) + 1e-200)), 0)
    rounded = np.rint(values * scale) / scale
    return [value if math.isfinite(value) else None for value in rounded.tolist()]
