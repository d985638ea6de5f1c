"""The look that all plots share."""

import itertools
from collections.abc import Iterator
from typing import Any

import matplotlib

from evoray.reports.colours import COLOURS, FAINT, INK, MUTED

WIDE, HALF = 9.0, 4.4
"""Widths in inches of a plot that takes a whole row of the page, and half of one."""

GUIDE: dict[str, Any] = {"color": MUTED, "linestyle": "--", "linewidth": 0.8}
"""A line to compare with, such as that of chance."""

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
    "pdf.fonttype": 42,  # TrueType: journals refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "evoray",
}


def styled(plot: Any) -> Any:
    """Decorate a plot function to draw in evoray's style and leave the user's settings alone."""
    return matplotlib.rc_context(STYLE)(plot)


def line_styles() -> Iterator[dict[str, Any]]:
    """A colour for each series, with dashes once the colours run out."""
    pairs = itertools.product(["-", "--", ":", "-."], COLOURS)
    return itertools.cycle({"color": colour, "linestyle": dashes} for dashes, colour in pairs)
