"""Plots of a clustering."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from evoray.errors import InputError
from evoray.reports.colours import ACCENT, COLOURS, PALE
from evoray.reports.figures import canvas, legend, log_scale
from evoray.reports.style import HALF, WIDE, styled
from evoray.studies.discovery.result import Discovery


@styled
def plot_clusters(discovery: Discovery, by: str = "cluster") -> Figure:
    """Samples on their first two principal components.

    Args:
        discovery: The result of `er.studies.discover`.
        by: What the colours stand for: "cluster" or "label".
    """
    members = discovery.members
    if "x" not in members or by not in members:
        raise InputError(f"this clustering has no {by if 'x' in members else 'coordinates'}")
    largest = members[by].value_counts().index[: len(COLOURS)].sort_values()
    groups = [members[by] == name for name in largest]
    names = [f"cluster {name}" if by == "cluster" else name for name in largest]
    if (rest := ~members[by].isin(largest)).any():
        groups, names = [*groups, rest], [*names, "others"]
    figure, axes = canvas(HALF, 4.3)
    dots: dict[str, Any] = {
        "markersize": 6 if len(members) < 300 else 3,
        "markeredgewidth": 0,
        "alpha": 0.85,
    }
    for chosen, colour in zip(groups, [*COLOURS[: len(largest)], PALE], strict=False):
        x, y = members.loc[chosen, ["x", "y"]].to_numpy().T
        axes.plot(x, y, "o", color=colour, rasterized=len(members) > 1000, **dots)
    columns = 3 if max(len(str(name)) for name in names) <= 11 else 2
    placement = {"bbox_to_anchor": (-0.1, 1), "columnspacing": 0.6, "handletextpad": 0}
    legend(axes, axes.lines, names, 20, loc="lower left", ncols=columns, **placement)
    axes.set(xlabel="First principal component", ylabel="Second principal component")
    return figure


@styled
def plot_cluster_sizes(discovery: Discovery) -> Figure:
    """The size of each cluster, the largest first."""
    sizes = discovery.table["size"].to_numpy()
    figure, axes = canvas(WIDE, 2.5) if discovery.coordinates is None else canvas(HALF, 4.3)
    if len(sizes) <= 60:
        axes.bar(range(len(sizes)), sizes, color=ACCENT)
    else:
        starts = np.flatnonzero(np.diff(sizes, prepend=0))
        edges = np.append(starts, len(sizes)) - 0.5
        axes.stairs(sizes[starts], edges, baseline=0, fill=True, color=ACCENT)
    axes.set(xlabel="Cluster", ylabel=f"{discovery.unit.capitalize()}s", xmargin=0.01)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if sizes.max() > 30 * np.median(sizes):
        axes.set_ylim(0.6, 1.3 * sizes.max())
        log_scale(axes, "y", ticks=5)
    axes.grid(axis="y")
    return figure
