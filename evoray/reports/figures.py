"""Canvases, axes and legends for all plots, and their way into files."""

import io
import math
import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from evoray.reports.style import styled
from evoray.reports.tables import shortened, tick_label

FEW_CLASSES = 7
"""With more classes than this, a plot takes the page's whole width."""
MAX_LABELLED = 40
"""More rows or columns than this have no room for their names."""
FORMATS: dict[str, dict[str, Any]] = {
    "svg": {"dpi": 150, "metadata": {"Date": None, "Creator": None}},
    "pdf": {"dpi": 300, "metadata": {"CreationDate": None}},
}
"""The resolution is that of dense scatters; all else is drawn as vectors."""


class NotebookFigure(Figure):
    """IPython shows a plain `Figure` only once pyplot has chosen a backend."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=200)
        return buffer.getvalue(), {"width": round(100 * self.get_figwidth())}


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    """A figure with one plot. pyplot never hears of it, so no window or backend is involved."""
    figure = NotebookFigure((width, height), layout="tight")
    return figure, figure.add_subplot()


def literal(text: Any, limit: int = 36) -> str:
    """A user's text as matplotlib must be given it: one short line, and no `$` formula."""
    return shortened(text, limit).replace("$", r"\$")


def legend(
    owner: Axes | Figure, handles: Iterable, names: Iterable, limit: int = 30, **placement: Any
) -> None:
    # Older matplotlib hides a label that starts with an underscore, so the text is set after.
    labels = [literal(name, limit) for name in names]
    box = owner.legend(list(handles), ["."] * len(labels), **placement)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def name_rows(axes: Axes, names: pd.Index | list, limit: int = 30) -> None:
    shown = [literal(name, limit) for name in names] if len(names) <= MAX_LABELLED else []
    axes.set_yticks(range(len(shown)), shown, fontsize=8.5 if len(shown) > 8 else None)
    axes.tick_params(axis="y", length=0)


def name_columns(
    axes: Axes, names: pd.Index | list, limit: int = 30, positions: pd.Series | None = None
) -> None:
    shown = [literal(name, limit) for name in names] if len(names) <= MAX_LABELLED else []
    room = 8 * axes.figure.bbox.width / axes.figure.dpi
    ticks = range(len(shown)) if positions is None else positions.iloc[: len(shown)]
    slant: dict[str, Any] = {}
    if positions is not None or len(shown) * max(map(len, shown), default=0) > room:
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(ticks, shown, fontsize=8.5 if len(shown) > 8 else None, **slant)
    axes.tick_params(axis="x", length=0)


def log_scale(axes: Axes, which: str, ticks: int = 7, whole: bool = False) -> None:
    """A log axis with plain labels; matplotlib's own load a slow formula parser."""
    axes.set(**{f"{which}scale": "log"})
    axis: Axis = getattr(axes, f"{which}axis")
    low, high = sorted(axis.get_view_interval())
    narrow = MaxNLocator(4, integer=whole, steps=[1, 2, 5, 10])
    wide = LogLocator(10.0 ** math.ceil((math.log10(high) - math.log10(low)) / ticks), numticks=99)
    axis.set_major_locator(wide if high > 30 * low else narrow)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick_label(value)))


@styled
def rendered(figure: Figure, format: str) -> bytes:
    """The figure as a file in one of `FORMATS`, with text that can still be edited."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # A browser draws the SVG's text, with fonts that have the glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format=format, **FORMATS[format])
    figure.set_layout_engine("none")  # Laying out takes longer than drawing, so it is done once.
    return buffer.getvalue()
