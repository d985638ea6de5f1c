"""The report of one search."""

from itertools import islice

from evoray._version import __version__
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.reports.search import plots
from evoray.reports.tables import display
from evoray.search.binding import VIOLATED
from evoray.search.digest import SearchDigest
from evoray.search.result import Result

MAX_HISTORY_CELLS = 200_000
RELIABLE = 0.5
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
    sections = [
        *([_progress(digest), _parameters(digest)] if len(digest.best) else []),
        *([_constraints(result)] if len(result.constraints) else []),
        *([_metrics(digest)] if result.metrics else []),
        _failures(digest),
        _workers(digest),
        Section("Methods and data", [methods, _history(digest)]),
    ]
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
        Highlight(f"{display(digest.seconds)} s", "from first to last", "pauses included"),
    ]


def _cautions(result: Result) -> list[str]:
    if result.best is None:
        return ["Every evaluation failed."]
    cautions = [] if result.feasible else ["No point met the constraints."]
    if reached := [f"{name} ({end})" for name, end in result.on_bounds.items()]:
        cautions.append(_listing("On a bound", reached) + "A wider range may hold better points.")
    return cautions


def _progress(digest: SearchDigest) -> Section:
    result, shown = digest.result, len(digest.sample)
    caption = f"Dots are a random {shown:,} of the evaluations." * (shown < len(result.ids))
    if result.interval:
        caption += " The objective is noisy, so the best single values are partly luck."
    if digest.several:
        caption += " Values are those of the first objective."
    parts: Parts = [Plot("Convergence", plots.plot_convergence(digest), caption)]
    if len(digest.curves):
        stopped = f"{result.stopped_early:,} of {result.evaluations:,} evaluations stopped early."
        parts += [
            Plot("Learning curves", plots.plot_curves(digest), stopped),
            Table("curves", "The curves that are drawn", digest.curves, rows=0),
        ]
    if digest.several:
        grey = "Grey points are beaten by others."
        grey += " Infeasible ones are not shown." * bool(result.violations.any())
        front = Plot("Pareto front", plots.plot_front(result), grey)
        points = result.front.drop(columns=["status", "error"])
        return Section("Progress", [front, Table("front", "The front", points, rows=10), *parts])
    best = digest.best.drop(columns=["status", "error"])
    best = best[[digest.name, *best.columns.drop(digest.name)]]
    parts += [
        Table("best", "The best evaluations", best, rows=10),
        Table("improvements", "Every improvement", digest.improvements, rows=0),
    ]
    return Section("Progress", parts)


def _parameters(digest: SearchDigest) -> Section:
    caption = "The star is the best evaluation."
    if len(digest.parameters) > plots.MAX_PARAMETERS:
        caption += f" These are {plots.MAX_PARAMETERS} of {len(digest.parameters):,} parameters."
    parts: Parts = [Plot("Value against parameters", plots.plot_parameters(digest), caption)]
    parts = [*_importances(digest), *parts]
    held = (name for name in plots.subset_parameters(digest) if digest.best[name].count())
    for name in islice(held, 4):
        parts.append(Plot(f"Commonest items of {name}", plots.plot_items(digest, name)))
    return Section("Parameters", parts)


def _importances(digest: SearchDigest) -> Parts:
    result, table = digest.result, digest.importances
    if table.empty:
        return []
    explained = min(result.importance_for(name).explained for name in result.objectives)
    caption = (
        "Each parameter's share in how the value varies over the whole space, interactions "
        f"included. It comes from a model that predicts about {explained:.0%} of the variance at "
        "points that it has not seen."
    )
    caption += " That is too little to rely on." * (explained < RELIABLE)
    plot = Plot("What mattered", plots.plot_importances(digest), caption)
    return [plot, Table("importances", "Importances", table, rows=10 * digest.several)]


def _metrics(digest: SearchDigest) -> Section:
    shown = len(digest.sample)
    caption = f"Over a random {shown:,} of the evaluations." * (shown < len(digest.result.ids))
    return Section("Metrics", [Table("metrics", "Other measurements", digest.metrics, caption)])


def _constraints(result: Result) -> Section:
    standings = result.constraints
    violated = list(standings.index[standings["state"] == VIOLATED])
    lead = _listing("Violated", violated) + _listing("Binding", result.binding)
    caption = (
        "A constraint is met at or below 0, and an equality within "
        f"{display(result.tolerance)} of 0. One that binds is only just met, on its own scale."
    )
    table = Table("constraints", "At the best point", standings, caption, rows=20)
    return Section("Constraints", [lead.strip() or "None binds at the best point.", table])


def _listing(state: str, names: list[str]) -> str:
    listed = ", ".join(names[:20]) + ", and others" * (len(names) > 20)
    return f"{state} at the best point: {listed}. " if names else ""


def _failures(digest: SearchDigest) -> Section:
    if digest.failures.empty:
        return Section("Failures", ["No evaluation failed."])
    caption = "With the number of the first evaluation that failed in each way."
    reasons = digest.failures.head(1000)
    return Section("Failures", [Table("failures", "Commonest reasons", reasons, caption, rows=10)])


def _workers(digest: SearchDigest) -> Section:
    busy = "Busy is the share of the search's time that a worker spent in the objective."
    return Section(
        "Workers",
        [
            Plot("Use over time", plots.plot_workers(digest)),
            Table("workers", counted(len(digest.workers), "worker"), digest.workers, busy, rows=16),
        ],
    )


def _history(digest: SearchDigest) -> Table:
    result = digest.result
    width = result.space.dim + 3 + len(result.constraints) + len(result.metric_columns)
    if len(result.ids) * width <= MAX_HISTORY_CELLS:
        return Table("history", "Every evaluation", result.history, rows=0)
    caption = "er.load_run(folder).history has them all."
    sample = digest.sample.iloc[:: 1 + digest.sample.size // MAX_HISTORY_CELLS]
    return Table("history_sample", "A sample of the evaluations", sample, caption, rows=0)
