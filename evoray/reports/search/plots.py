"""The plots of a search as matplotlib figures. A long search is drawn from a sample."""

import os
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from evoray.datasets.names import made_distinct, text_index
from evoray.errors import InputError
from evoray.reports.charts.static import to_figure
from evoray.reports.search import measurements, parameters, workers
from evoray.reports.search.convergence import convergence, overlay
from evoray.reports.search.curves import learning_curves
from evoray.reports.search.front import pareto_front
from evoray.search.digest import SearchDigest
from evoray.search.result import Result

Run = Result | str | os.PathLike
"""A search's result, or its run folder."""


def plot_convergence(
    result: Run | Sequence[Run] | Mapping[str, Run], by: str = "evaluations"
) -> Figure:
    """Each evaluation's value, the best so far, and where evaluations failed.

    Args:
        result: A search's result, or its run folder. A list of these, or a dict by name, gives one
            line for each run.
        by: "evaluations", or "clock" for the time since the start, without pauses.
    """
    if isinstance(result, Mapping):
        digests = {str(name): SearchDigest(_loaded(run)) for name, run in result.items()}
    elif isinstance(result, list | tuple):
        names = made_distinct(text_index([_name(run) for run in result]))
        digests = {
            name: SearchDigest(_loaded(run)) for name, run in zip(names, result, strict=True)
        }
    else:
        return to_figure(convergence(_digest(result), by))
    if not digests:
        raise InputError("there is no result to plot")
    return to_figure(overlay(digests, by))


def plot_curves(result: Run) -> Figure:
    """What evaluations reported on their way, with a dot where one was stopped.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(learning_curves(_digest(result)))


def plot_front(result: Run) -> Figure:
    """The Pareto front: as dots up to three objectives, and as parallel coordinates from three.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(pareto_front(_digest(result)))


def plot_parameters(
    result: Run, names: Sequence[str] | None = None, objective: str | None = None
) -> Figure:
    """The value against each parameter, on an axis that follows the space.

    Args:
        result: A search's result, or its run folder.
        names: The parameters to show, as `history` names its columns. The default is the nine that
            matter most.
        objective: Which of several objectives to show. The default is the first.
    """
    digest = _digest(result)
    names = names or digest.leading(parameters.MOST_SLICES)
    return to_figure(parameters.slices(digest, names, objective))


def plot_parallel(
    result: Run, names: Sequence[str] | None = None, objective: str | None = None
) -> Figure:
    """Parallel coordinates: a line for each evaluation, through its parameters to its value.

    Args:
        result: A search's result, or its run folder.
        names: The parameters to show, from left to right. The default is the eleven that matter
            most.
        objective: Which of several objectives to show. The default is the first.
    """
    digest = _digest(result)
    names = names or digest.leading(parameters.MOST_UPRIGHTS)
    return to_figure(parameters.parallel_coordinates(digest, names, objective))


def plot_importances(result: Run) -> Figure:
    """The shares of the twenty parameters that matter most.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(parameters.importances(_digest(result)))


def plot_items(result: Run, name: str | None = None) -> Figure:
    """The items that the hundred best subsets hold most often.

    Args:
        result: A search's result, or its run folder.
        name: The subset parameter. The default is a panel for each of the first four.
    """
    return to_figure(parameters.items(_digest(result), name))


def plot_constraints(result: Run) -> Figure:
    """The share of feasible evaluations, and each constraint's value, as the search went on.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(measurements.constraints(_digest(result)))


def plot_metrics(result: Run) -> Figure:
    """Each metric's value as the search went on.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(measurements.metrics(_digest(result)))


def plot_timeline(result: Run) -> Figure:
    """Which worker ran each evaluation and when, coloured by how it ended.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(workers.timeline(_digest(result)))


def plot_workers(result: Run) -> Figure:
    """How many workers were evaluating, over time.

    Args:
        result: A search's result, or its run folder.
    """
    return to_figure(workers.busy_workers(_digest(result)))


def _loaded(run: object) -> Result:
    if isinstance(run, str | os.PathLike):
        return Result.load(run)
    if not isinstance(run, Result):
        raise InputError(f"this plot needs a search's result or folder, not a {type(run).__name__}")
    return run


def _digest(run: object) -> SearchDigest:
    digest = SearchDigest(_loaded(run))
    if not len(digest.ids):
        raise InputError("this search has no evaluations to plot")
    return digest


def _name(run: Run) -> str:
    if isinstance(run, Result):
        return f"{run.searcher.partition('(')[0]}, seed {run.seed}"
    return str(run)
