"""Plots of a gene panel."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from evoray.errors import InputError
from evoray.reports.colours import ACCENT, MUTED, PALE, WARM
from evoray.reports.figures import FEW_CLASSES, canvas, legend, name_columns, name_rows
from evoray.reports.style import HALF, WIDE, line_styles, styled
from evoray.reports.validation.gene_plots import gene_labels
from evoray.reports.validation.score_plots import score_axis
from evoray.studies.panels.result import PanelStudy

COLOUR_RANGE = 2.5


@styled
def plot_heat_map(study: PanelStudy) -> Figure:
    """The panel's standardised expression, with samples in the order of their outcomes."""
    # Genes that are high in the same class go together, so that the pattern shows.
    means = study.heat_map.groupby(study.heat_map_labels.to_numpy(), sort=False).mean().to_numpy()
    table = study.heat_map.iloc[:, np.lexsort((-means.max(axis=0), means.argmax(axis=0)))].T
    classes = study.heat_map_labels.value_counts(sort=False)
    few = len(classes) <= FEW_CLASSES
    figure, axes = canvas(WIDE, (1.3 if few else 2.2) + 0.18 * np.clip(len(table), 6, 40))
    limits: dict[str, Any] = {"vmin": -COLOUR_RANGE, "vmax": COLOUR_RANGE}
    image = axes.imshow(table, "RdBu_r", aspect="auto", interpolation="none", **limits)

    bar = 0.8 * len(table) / np.clip(len(table), 6, 40)
    colours = [style["color"] for _, style in zip(classes, line_styles(), strict=False)]
    starts = classes.cumsum() - classes - 0.5
    axes.barh(-0.5 - 0.75 * bar, classes, bar, starts, color=colours)
    axes.vlines(starts.iloc[1:], -0.5 - 1.25 * bar, len(table) - 0.5, color="white", linewidth=2)
    axes.set(xlim=(-0.5, table.shape[1] - 0.5), ylim=(len(table) - 0.5, -0.5 - 1.25 * bar))
    axes.set(xticks=[], xlabel=f"{table.shape[1]:,} samples")
    name_rows(axes, gene_labels(table.index, study.gene_names))
    axes.spines[:].set_visible(False)

    patches = [Patch(color=colour) for colour in colours]
    labels = [f"{name} ({count})" for name, count in classes.items()]
    if few:
        columns = 4 if max(map(len, labels)) < 18 else 2
        legend(axes, patches, labels, 42, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns)
    else:
        name_columns(axes, classes.index, 30, positions=starts + classes / 2)
    scale = figure.colorbar(image, axes.inset_axes((1.015, 0.15, 0.015, 0.7)), ticks=[-2, 0, 2])
    scale.set_label("z-score")
    scale.ax.spines[:].set_visible(False)
    return figure


@styled
def plot_panel_sizes(study: PanelStudy) -> Figure:
    """The headline score on unseen samples against the number of genes."""
    sizes, chance = study.sizes, study.evaluation.chance
    figure, axes = canvas(HALF, 4.2)
    axes.fill_between(sizes["size"], sizes["low"], sizes["high"], color=ACCENT, alpha=0.15, lw=0)
    axes.plot(
        sizes["size"], sizes[study.evaluation.metric], "o-", color=ACCENT, ms=4, clip_on=False
    )
    axes.axhline(chance, color=MUTED, linestyle="--", linewidth=1)
    axes.text(1, chance, "chance", transform=axes.get_yaxis_transform(), ha="right", va="bottom")
    score_axis(axes, "y", study.evaluation, sizes["low"].min())
    axes.set(xlabel="Genes in the panel")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    return figure


@styled
def plot_permutation_test(study: PanelStudy) -> Figure:
    """The score with the true outcomes, beside scores with shuffled ones."""
    test = study.permutation
    if test is None:
        raise InputError("this panel was studied without a permutation test")
    figure, axes = canvas(WIDE, 2.4)
    score_axis(axes, "x", study.evaluation, min(0.0, test.observed, *test.null))
    span = axes.get_xlim()
    axes.hist(test.null.clip(*span), bins=50, range=span, color=PALE, edgecolor="white")
    line = axes.axvline(max(test.observed, span[0]), color=WARM, linewidth=2, clip_on=False)
    names = ["Shuffled outcomes", "True outcomes"]
    legend(axes, [axes.patches[0], line], names, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    axes.set(ylabel="Shuffles")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return figure
