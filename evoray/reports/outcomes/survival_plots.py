"""Plots of survival by predicted risk."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from evoray.errors import InputError
from evoray.reports.colours import ACCENT, MUTED, WARM
from evoray.reports.figures import canvas, legend, literal
from evoray.reports.style import WIDE, styled
from evoray.studies.validation.results import SurvivalEvaluation

COLOUR_OF = {"low": ACCENT, "high": WARM}


@styled
def plot_kaplan_meier(evaluation: SurvivalEvaluation) -> Figure:
    """Kaplan-Meier curves of the risk groups, with 95% bands, censoring and the numbers at risk."""
    if evaluation.outcome != "survival":
        raise InputError(f"Kaplan-Meier curves need survival, not {evaluation.outcome}")
    figure, axes = canvas(WIDE, 4.6)
    last = evaluation.truth.max() or 1.0
    ticks = [tick for tick in MaxNLocator(7).tick_values(0, last) if tick <= last]
    below, lines, names = axes.get_xaxis_transform(), [], []
    for row, (name, curve) in enumerate(evaluation.kaplan_meier.groupby("risk_group", sort=False)):
        colour, inside = COLOUR_OF[name], evaluation.is_high_risk[0] == (name == "high")
        time, event = evaluation.truth[inside], evaluation.event[inside]
        lines += axes.step([0, *curve["time"]], [1, *curve["survival"]], where="post", color=colour)
        band = curve["time"], curve["low"], curve["high"]
        axes.fill_between(*band, step="post", color=colour, alpha=0.13, linewidth=0)
        censored = curve[curve["time"].isin(time[~event])]
        axes.plot(censored["time"], censored["survival"], "|", color=colour, ms=5, mew=0.8)
        names.append(f"{name.capitalize()} risk ({len(time):,} samples, {event.sum():,} events)")
        for tick in ticks:
            at_risk = f"{np.count_nonzero(time >= tick):,}"
            axes.text(tick, -0.24 - 0.06 * row, at_risk, transform=below, ha="center", color=colour)
    axes.text(0, -0.18, "At risk", transform=below, ha="center", color=MUTED)
    legend(axes, lines, names, 60, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    named = f" ({literal(evaluation.outcome_name, 60)})" * bool(evaluation.outcome_name)
    axes.set(xlim=(0, 1.02 * last), ylim=(0, 1.02), xticks=ticks)
    axes.set(xlabel=f"Follow-up{named}", ylabel="Free of the event")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.grid(axis="y")
    return figure
