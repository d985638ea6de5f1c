"""The report of one search."""

from collections import defaultdict

from evoray._version import __version__
from evoray.reports.charts.static import to_figure
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.reports.search.catalogue import SearchPlot, plots_for
from evoray.reports.tables import display
from evoray.search.binding import VIOLATED
from evoray.search.digest import SearchDigest
from evoray.search.result import Result

MAX_HISTORY_CELLS = 200_000
AIMS = {"min": "lowest", "max": "highest"}
ENDINGS = {
    "budget": "spent its budget",
    "exhausted": "found nothing new to try",
    "stop_at": "reached its target",
    "max_time": "ran out of time",
    "callback": "was stopped by its callback",
    "failing": "stopped when its objective broke down",
    "interrupted": "was interrupted",
    "running": "is still running",
    "waiting": "waits for its next ask or tell",
}


def search_page(result: Result) -> Page:
    aims = (f"the {AIMS[way]} {name}" for name, way in result.objectives.items())
    lead = (
        f"{counted(result.evaluations, 'evaluation')} in {counted(result.space.dim, 'dimension')}, "
        f"seeking {' and '.join(aims)}. The search {ENDINGS.get(result.stopped, 'ended')}."
    )
    if given := len(result.ids) - result.evaluations:
        lead += f" It was given {counted(given, 'more result')}, which the figures include."
    title = f"Search with {result.searcher.partition('(')[0]}"
    if not result.evaluations:
        return Page(title, lead, [], [])
    digest = SearchDigest(result)
    order = "asynchronous" if result.asynchronous else "ordered"
    methods = f"Searcher {result.searcher}, seed {result.seed}, {order}, evoray {__version__}."
    plots: dict[str, Parts] = defaultdict(list)
    for plot in plots_for(digest):
        plots[plot.section] += _drawn(plot, digest)
    parts: dict[str, Parts] = {
        "Progress": plots["Progress"] + _progress(digest),
        "Parameters": plots["Parameters"] + _importances(digest),
        "Constraints": _constraints(result) + plots["Constraints"],
        "Metrics": _metrics(digest) + plots["Metrics"],
        "Failures": _failures(digest),
        "Workers": plots["Workers"] + _workers(digest),
        "Methods and data": [methods, _history(digest)],
    }
    sections = [Section(title, content) for title, content in parts.items() if content]
    return Page(title, lead, _highlights(digest), sections, _cautions(result))


def _highlights(digest: SearchDigest) -> list[Highlight]:
    result = digest.result
    if digest.several:
        best = Highlight(f"{len(result.front_values):,}", "points on the Pareto front")
    elif result.interval:
        interval = f"95% interval {display(result.interval[0])} to {display(result.interval[1])}"
        best = Highlight(f"{result.value:.6g}", "mean value of the best point", interval)
    else:
        found = digest.improvements["evaluation"].tail(1)
        where = "".join(f"found at evaluation {number:,}" for number in found)
        best = Highlight(f"{result.value:.6g}", "best value", where)
    failed = f"{result.failures / result.evaluations:.1%} of all"
    return [
        best,
        Highlight(f"{result.evaluations:,}", "evaluations"),
        Highlight(f"{result.failures:,}", "failed", failed),
        Highlight(f"{display(digest.seconds)} s", "from first to last", "without pauses"),
    ]


def _cautions(result: Result) -> list[str]:
    if result.best is None:
        return ["Every evaluation failed."]
    cautions = [] if result.feasible else ["No point met the constraints."]
    if reached := [f"{name} ({end})" for name, end in result.on_bounds.items()]:
        cautions.append(_listing("On a bound", reached) + "A wider range may hold better points.")
    return cautions


def _drawn(plot: SearchPlot, digest: SearchDigest) -> Parts:
    if plot.name == "importances" and digest.importances.empty:
        return []
    options = {"names": digest.leading(plot.most_parameters)} if plot.most_parameters else {}
    chart = plot.chart(digest, **options)
    return [Plot(plot.title, to_figure(chart), chart.caption)]


def _progress(digest: SearchDigest) -> Parts:
    parts: Parts = []
    if digest.has_curves:
        parts.append(Table("curves", "The curves that are drawn", digest.curves, rows=0))
    if not digest.feasible.any():
        return parts
    if digest.several:
        points = digest.result.front.drop(columns=["status", "error"])
        return [Table("front", "The front", points, rows=10), *parts]
    best, name = digest.best.drop(columns=["status", "error"]), digest.first.name
    return [
        Table("best", "The best evaluations", best[[name, *best.columns.drop(name)]], rows=10),
        Table("improvements", "Every improvement", digest.improvements, rows=0),
        *parts,
    ]


def _importances(digest: SearchDigest) -> Parts:
    table = Table("importances", "Importances", digest.importances, rows=10 * digest.several)
    return [] if table.frame.empty else [table]


def _metrics(digest: SearchDigest) -> Parts:
    if not digest.result.metrics:
        return []
    shown = len(digest.sample)
    caption = f"Over a random {shown:,} of the evaluations." * (shown < len(digest.ids))
    return [Table("metrics", "Other measurements", digest.metrics, caption)]


def _constraints(result: Result) -> Parts:
    if not len(standings := result.constraints):
        return []
    violated = list(standings.index[standings["state"] == VIOLATED])
    lead = _listing("Violated", violated) + _listing("Binding", result.binding)
    caption = (
        "A constraint is met at or below 0, and an equality within "
        f"{display(result.tolerance)} of 0. One that binds is only just met, on its own scale."
    )
    table = Table("constraints", "At the best point", standings, caption, rows=20)
    return [lead.strip() or "None binds at the best point.", table]


def _listing(state: str, names: list[str]) -> str:
    listed = ", ".join(names[:20]) + ", and others" * (len(names) > 20)
    return f"{state} at the best point: {listed}. " if names else ""


def _failures(digest: SearchDigest) -> Parts:
    if digest.failures.empty:
        return ["No evaluation failed."]
    caption = "With the number of the first evaluation that failed in each way."
    return [Table("failures", "Commonest reasons", digest.failures.head(1000), caption, rows=10)]


def _workers(digest: SearchDigest) -> Parts:
    if not digest.timed_workers:
        return []
    busy = "Busy is the share of the search's time that a worker spent in the objective."
    table = digest.workers.drop(columns="number")
    return [Table("workers", "Each worker", table, busy, rows=16)]


def _history(digest: SearchDigest) -> Table:
    result = digest.result
    width = result.space.dim + 3 + len(result.constraints) + len(result.metric_columns)
    if len(result.ids) * width <= MAX_HISTORY_CELLS:
        return Table("history", "Every evaluation", result.history, rows=0)
    caption = "er.load_run(folder).history has them all."
    sample = digest.sample.iloc[:: 1 + digest.sample.size // MAX_HISTORY_CELLS]
    return Table("history_sample", "A sample of the evaluations", sample, caption, rows=0)
