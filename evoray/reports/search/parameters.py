"""The parameters of a search: against the value, side by side, and by importance."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evoray.errors import InputError
from evoray.reports.charts.axes import bounded_axis, named_axis
from evoray.reports.charts.description import Axis, Bars, Chart, Panel
from evoray.reports.colours import ACCENT, INK
from evoray.reports.search import marks
from evoray.reports.search.parallel import (
    MOST_AXES,
    MOST_LINES,
    Upright,
    parallel_panel,
    shaded,
)
from evoray.reports.tables import display, one_line
from evoray.search.analysis.coordinates import Coordinate
from evoray.search.analysis.parts import MOST_PARAMETERS
from evoray.search.digest import SearchDigest
from evoray.spaces import Box, Choice, Real, Subset

MOST_SLICES, MOST_BARS, MOST_SUBSETS = 9, 20, 4
MOST_UPRIGHTS = MOST_AXES - 1
RELIABLE = 0.5

Names = Sequence[str] | None


def parameter_axis(coordinate: Coordinate) -> Axis:
    """It follows the space, whatever values the search tried."""
    label, space, _, low, high = coordinate
    if isinstance(space, Choice):
        names = [each if isinstance(each, float) else one_line(each) for each in space.options]
        return named_axis(label, [display(name) or repr(name) for name in names])
    whole = not isinstance(space, Real | Box)
    return bounded_axis(label, low, high, getattr(space, "log", False), whole)


def slices(digest: SearchDigest, names: Names = None, objective: str | None = None) -> Chart:
    """By default, of the first parameters."""
    progress, names = digest.objective(objective), _chosen(digest, names, MOST_SLICES)
    kept, best = marks.fewer(digest, progress), progress.best(1)
    dots, ids, panels = marks.ValueDots(digest, progress), digest.ids[digest.drawn], []
    jitter, values = (ids * 0.618034 % 1 - 0.5) * 0.4, progress.values[digest.drawn]
    for coordinate in map(digest.coordinate, names):
        x, applies = parameter_axis(coordinate), kept & ~np.isnan(coordinate.values)
        places, at = (
            coordinate.values + jitter * bool(x.names),
            applies & np.isin(digest.drawn, best),
        )
        star = marks.star(places[at], values[at], ids[at])
        panels.append(Panel(x, dots.axis, [*dots.marks(places, applies, ACCENT), star]))
    caption = marks.star_caption(digest) + dots.caption
    return Chart.grid(panels, (caption + _coverage(digest, names, int(kept.sum()))).strip())


def parallel_coordinates(
    digest: SearchDigest, names: Names = None, objective: str | None = None
) -> Chart:
    progress, names = digest.objective(objective), _chosen(digest, names, MOST_UPRIGHTS)
    kept = marks.fewer(digest, progress, MOST_LINES)
    rows, coordinates = digest.drawn[kept], map(digest.coordinate, names)
    values = digest.shown_values(progress)[kept]
    uprights = [Upright(parameter_axis(each), each.values[kept], "unused") for each in coordinates]
    uprights.append(Upright(marks.objective_axis(digest, progress), values))
    groups = [
        *marks.kinds(digest, rows),
        *shaded(values, progress.losses[rows]),
        marks.Group("Best", INK, np.flatnonzero(np.isin(rows, progress.best(1)))),
    ]
    caption = f"A line for each evaluation; the darker, the better its {progress.name}. "
    caption += _coverage(digest, names, len(rows))
    return Chart([parallel_panel(uprights, digest.ids[rows], groups)], caption.strip(), 3.8)


def _chosen(digest: SearchDigest, names: Names, most: int) -> list[str]:
    return [names] if isinstance(names, str) else list(names or list(digest.spaces)[:most])


def _coverage(digest: SearchDigest, names: list[str], rows: int) -> str:
    some = f"It shows {len(names)} of the {len(digest.spaces):,} parameters."
    return marks.sampled(digest, rows) + some * (len(names) < len(digest.spaces))


def importances(digest: SearchDigest) -> Chart:
    if digest.importances.empty:
        raise InputError(
            f"importances need 2 to {MOST_PARAMETERS} parameters, and values that vary"
        )
    shares = digest.importances["importance"].head(MOST_BARS)
    x = Axis("Importance", 0, 1.04 * shares.max(), kind="percent")
    panel = _ranking(x, "", shares.to_dict(), "{:.1%}")
    explained = min(digest.result.importance_for(name).explained for name in digest.objectives)
    caption = (
        "Each parameter's share in how the value varies over the whole space, interactions "
        f"included. It comes from a model that predicts about {explained:.0%} of the variance at "
        "points that it has not seen."
    )
    caption += " That is too little to rely on." * (explained < RELIABLE)
    return Chart([panel], caption, 0.8 + 0.2 * len(shares))


def subset_names(digest: SearchDigest) -> list[str]:
    return [name for name, space in digest.spaces.items() if isinstance(space, Subset)]


def items(digest: SearchDigest, name: str | None = None) -> Chart:
    """The items that the best subsets hold most often; by default, of each subset."""
    known, panels = subset_names(digest), []
    if not known:
        raise InputError("the search has no subset among its parameters")
    if name not in (None, *known):
        raise InputError(f"the search has no subset named {name!r}, but {known}")
    for each in [name] if name else known[:MOST_SUBSETS]:
        subsets = digest.best[each].dropna()
        counts = Counter(str(item) for subset in subsets for item in subset)
        x = Axis(f"Of the {len(subsets)} best subsets", 0, len(subsets) or 1, kind="whole")
        label = "Item" if each == "subset" else f"Item of {each}"
        panels.append(_ranking(x, label, dict(counts.most_common(MOST_BARS)), "{:,}"))
    height = 1.2 + 0.18 * max(len(panel.y.names) for panel in panels)
    return replace(Chart.grid(panels), height=height)


def _ranking(x: Axis, label: str, amounts: dict[str, float], pattern: str) -> Panel:
    """A bar for each name, the first at the top."""
    names, lengths = list(amounts)[::-1], np.array(list(amounts.values()), float)[::-1]
    texts = [f"{name}: {pattern.format(amounts[name])}" for name in names]
    bars = Bars(0 * lengths, np.arange(len(names)), ACCENT, lengths=lengths, texts=texts)
    return Panel(x, named_axis(label, names or [""]), [bars])
