"""The plots of a search, from which both its report and the dashboard take theirs."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from evoray.reports.charts.description import Chart
from evoray.reports.search import measurements, parameters, workers
from evoray.reports.search.convergence import convergence
from evoray.reports.search.curves import learning_curves
from evoray.reports.search.front import pareto_front
from evoray.search.digest import SearchDigest


class SearchPlot(NamedTuple):
    name: str
    title: str
    section: str
    chart: Callable[..., Chart]
    applies: Callable[[SearchDigest], object] = lambda digest: True
    slow: bool = False
    most_parameters: int = 0
    """Above 0 if `chart` takes `names` and `objective`: how many names suit it."""


PLOTS = [
    SearchPlot(
        "front", "Pareto front", "Progress", pareto_front,
        lambda digest: digest.several and digest.feasible.any(),
    ),
    SearchPlot("convergence", "Convergence", "Progress", convergence),
    SearchPlot(
        "clock", "Convergence by the clock", "Progress", partial(convergence, by="clock"),
        lambda digest: digest.result.evaluations > 1,
    ),
    SearchPlot(
        "curves", "Learning curves", "Progress", learning_curves, lambda digest: digest.has_curves
    ),
    SearchPlot(
        "importances", "What mattered", "Parameters", parameters.importances,
        lambda digest: digest.may_have_importances, slow=True,
    ),
    SearchPlot(
        "slices", "Value against parameters", "Parameters", parameters.slices,
        most_parameters=parameters.MOST_SLICES,
    ),
    SearchPlot(
        "parallel", "Parallel coordinates", "Parameters", parameters.parallel_coordinates,
        lambda digest: len(digest.spaces) > 1, most_parameters=parameters.MOST_UPRIGHTS,
    ),
    SearchPlot(
        "items", "Commonest items", "Parameters", parameters.items,
        lambda digest: parameters.subset_names(digest) and digest.feasible.any(),
    ),
    SearchPlot(
        "constraints", "Constraints over time", "Constraints", measurements.constraints,
        lambda digest: digest.constrained,
    ),
    SearchPlot(
        "metrics", "Metrics over time", "Metrics", measurements.metrics, measurements.metric_keys
    ),
    SearchPlot(
        "timeline", "Timeline", "Workers", workers.timeline, lambda digest: digest.timed_workers
    ),
    SearchPlot(
        "activity", "Use over time", "Workers", workers.busy_workers,
        lambda digest: digest.timed_workers > 1,
    ),
]  # fmt: skip


def plots_for(digest: SearchDigest) -> list[SearchPlot]:
    """Those that have something to show of this search, in the order in which to show them."""
    return [plot for plot in PLOTS if plot.applies(digest)] if len(digest.ids) else []
