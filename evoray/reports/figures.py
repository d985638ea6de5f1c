"""The look that all plots share, and their way into a page."""

import base64
import io
import itertools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from evoray.reports.tables import one_line

INK, MUTED, PALE, FAINT = "#1c2733", "#66727f", "#b4bec9", "#dde2e8"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
COLOURS = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a4c93", "#7f5539",
]  # fmt: skip
ACCENT, WARM = COLOURS[:2]
WIDE, HALF = 9.0, 4.4
"""Widths in inches of a plot that takes a whole row of the page, and half of one."""

STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.usetex": False,
    "text.parse_math": True,  # `literal` relies on it to remove its backslashes
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # placing titles automatically measures every tick again
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "evoray",
}


def styled(plot: Any) -> Any:
    """Decorate a plot function to draw in evoray's style and leave the user's settings alone."""
    return matplotlib.rc_context(STYLE)(plot)


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """A figure with one plot. pyplot never hears of it, so no window or backend is involved."""
    figure = Figure((width, height), layout="tight")
    return figure, figure.add_subplot()


def literal(text: Any, limit: int = 36) -> str:
    """A user's text as matplotlib must be given it: one short line, and no `$` formula."""
    line = one_line(text)
    if len(line) > limit:
        line = line[: limit * 2 // 3] + "…" + line[-(limit // 3) + 1 :]
    return line.replace("$", r"\$")


def drawable(values: Any) -> np.ndarray:
    """Penalties near the largest float, and values near the smallest, overflow an axis."""
    values = np.asarray(values, dtype=float)
    return np.sign(values) * np.clip(np.abs(values), 1e-100, 1e100)


def line_styles() -> Iterator[dict[str, Any]]:
    """A colour for each series, with dashes once the colours run out."""
    pairs = itertools.product(["-", "--", ":", "-."], COLOURS)
    return itertools.cycle({"color": colour, "linestyle": dashes} for dashes, colour in pairs)


def legend(
    owner: Axes | Figure, handles: Iterable, names: Iterable, limit: int = 30, **placement: Any
) -> None:
    # Older matplotlib hides a label that starts with an underscore, so the text is set after.
    labels = [literal(name, limit) for name in names]
    box = owner.legend(list(handles), ["."] * len(labels), **placement)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def log_scale(axes: Axes, which: str, ticks: int = 7) -> None:
    """A log axis with plain labels; matplotlib's own load a slow formula parser."""
    axes.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(axes, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(LogLocator(numticks=ticks) if high > 30 * low else MaxNLocator(3))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_label(value)))


def _tick_label(value: float) -> str:
    if 1e-3 <= abs(value) < 1e5 or value == 0:
        return f"{value:,g}"
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"


@styled
def data_url(figure: Figure) -> str:
    """The figure as an SVG image for `<img>`, where browsers run no script and fetch nothing."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The browser draws the text, with fonts that have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="svg", dpi=150, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
