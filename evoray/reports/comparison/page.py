"""The report of a comparison of searchers."""

from typing import Any

from evoray.reports.comparison.plots import plot_anytime, plot_critical_difference, plot_ecdf
from evoray.reports.page import Highlight, Page, Parts, Plot, Section, Table, counted
from evoray.studies.comparison import bias
from evoray.studies.comparison.result import Comparison

MAX_PLOTTED_PROBLEMS = 48


def comparison_page(comparison: Comparison) -> Page:
    budgets = sorted({entry.budget for entry in comparison.entries})
    budget = f"{budgets[0]:,}" if len(budgets) == 1 else f"{budgets[0]:,} to {budgets[-1]:,}"
    lead = (
        f"{counted(len(comparison.searchers), 'searcher')} on "
        f"{counted(len(comparison.entries), 'problem')}, {counted(comparison.repeats, 'repeat')} "
        f"each, {_by_the_clock(comparison.clock) or f'with {budget} evaluations a run'}."
    )
    sections = [_ranking(comparison), _anytime(comparison), _problems(comparison)]
    if comparison.bias is not None:
        caption = (
            "How many times larger the error gets when an optimum at the origin moves away with "
            f"its box, or within it. A significant factor of {bias.SUSPICIOUS_RATIO} is a bias."
        )
        table = Table("bias", "Error after moving", comparison.bias, caption, for_papers=True)
        sections.append(Section("Bias towards the origin", [table]))
    sections.append(_methods(comparison, lead))
    return Page(
        "Comparison of searchers", lead, _highlights(comparison), sections, comparison.notes
    )


def _by_the_clock(clock: dict[str, Any] | None) -> str:
    if clock is None:
        return ""
    sizes = " and ".join(f"{workers:,}" for workers in sorted(set(clock["workers"])))
    return (
        f"{'asynchronous' if clock['asynchronous'] else 'ordered'} on {sizes} simulated workers "
        f"until the time {clock['deadline']:g}, with durations {clock['durations']}"
    )


def _highlights(comparison: Comparison) -> list[Highlight]:
    ranks, tests = comparison.ranks, comparison.tests
    leaders = ranks[ranks["mean_rank"] == ranks["mean_rank"].min()]
    label = "has the best mean rank" if len(leaders) == 1 else "share the best mean rank"
    detail = f"{ranks['mean_rank'].min():.2f} over the {comparison.unit}"
    highlights = [Highlight(", ".join(leaders["searcher"]), label, detail)]
    if len(tests):
        differing = f"{(tests['p_holm'] <= comparison.alpha).sum()} of {len(tests)}"
        detail = f"Holm-corrected Wilcoxon tests at {comparison.alpha:g}"
        highlights.append(Highlight(differing, "pairs shown to differ", detail))
    if comparison.friedman:
        detail = f"χ² = {comparison.friedman.statistic:.1f}, for all ranking alike"
        highlights.append(Highlight(f"p = {comparison.friedman.p:.2g}", "Friedman's test", detail))
    return highlights


def _ranking(comparison: Comparison) -> Section:
    diagram = (
        "Mean ranks, the best on the left. A bar joins searchers that the Holm-corrected "
        "Wilcoxon tests cannot tell apart, which does not show that they are equal."
    )
    ranks = f"Share: the targets reached in the end. Area: its mean over log({comparison.axis})."
    ranks += " Busy: the workers' time that went into evaluations." * bool(comparison.clock)
    if any(entry.judged for entry in comparison.entries):
        ranks += " Both describe the search's own objective; the ranks use the judge's score."
    tests = (
        f"Wins, ties and losses count the {comparison.unit}, for the first searcher. The effect "
        "is the rank-biserial correlation, from -1 (it always loses) to 1 (it always wins)."
    )
    parts: Parts = [
        Plot("Critical-difference diagram", plot_critical_difference(comparison), diagram),
        Table("ranks", "Ranks", comparison.ranks, ranks, for_papers=True),
    ]
    if len(comparison.tests):
        title = f"Tests across {comparison.unit}"
        parts.append(Table("tests", title, comparison.tests, tests, rows=120, for_papers=True))
    return Section("Ranking", parts)


def _anytime(comparison: Comparison) -> Section:
    names = [entry.name for entry in comparison.entries]
    measures = {entry.measure for entry in comparison.entries}
    ecdf = "Each run has 51 targets."
    if "error" in measures:
        ecdf += " Where the optimum is known, they are errors from 100 down to 1e-8."
    if measures != {"error"}:
        ecdf += " Where no optimum is known, they close in on the best value that any run found."
    curves = "The median over the repeats, in a band from the first to the third quartile."
    if len(names) > MAX_PLOTTED_PROBLEMS:
        curves += f" These are the first {MAX_PLOTTED_PROBLEMS} problems; the table has all."
    if judged := sorted({entry.measure for entry in comparison.entries if entry.judged}):
        curves += f" Curves show the search's own objective; ranks use the {', '.join(judged)}."
    return Section(
        "At every time" if comparison.clock else "At every budget",
        [
            Plot("Targets reached (ECDF)", plot_ecdf(comparison), ecdf),
            Plot("Best so far", plot_anytime(comparison, names[:MAX_PLOTTED_PROBLEMS]), curves),
            Table("ecdf", "Numbers behind the ECDF", comparison.ecdf, rows=0, wide=False),
            Table("curves", "Numbers behind the curves", comparison.curves, rows=0, wide=False),
        ],
    )


def _problems(comparison: Comparison) -> Section:
    within = (
        "Over the repeats, corrected within each problem. a12 is the chance that a run of the "
        "first searcher beats a run of the second."
    )
    if any("unseen" in entry.measure for entry in comparison.entries):
        within += " Repeats resample one data set, so their verdict is about that data set alone."
    tests = comparison.problem_tests
    return Section(
        "Problem by problem",
        [
            Table("medians", "Median scores", comparison.medians, rows=200, for_papers=True),
            Table("scores", "Spread over repeats", comparison.scores, rows=200, for_papers=True),
            Table("problem_tests", "Tests within problems", tests, within, 200, for_papers=True),
            Table("runs", "Every run", comparison.runs, rows=0, wide=False),
            Table("timings", "Seconds of every run", comparison.timings, rows=0, wide=False),
        ],
    )


def _methods(comparison: Comparison, lead: str) -> Section:
    unit = "the median of each problem" if comparison.unit == "problems" else "the repeats"
    text = (
        f"We compared {lead} In each repeat of a problem, all searchers had the same instance, "
        f"seed and {'deadline' if comparison.clock else 'budget'} (study seed {comparison.seed}). "
        "Where the optimum was known, errors "
        f"below 1e-8 counted as equal. Ranks and tests used {unit}; pairs were compared with "
        f"two-sided Wilcoxon signed-rank tests and Holm's correction at {comparison.alpha:g}."
    )
    if comparison.references:
        text += (
            " With several objectives, a run's score was the hypervolume of all its feasible "
            "results, up to the reference point in the table of problems. Where the problem gave "
            "none, it was chosen from all runs' fronts, and the score is a share of the box "
            "between it and the best values found."
        )
    if comparison.bias is None:
        text += " Bias towards the origin was not checked."
    if versions := comparison.versions:
        text += f" Software: {', '.join(f'{name} {v}' for name, v in versions.items())}."
    return Section(
        "Methods",
        [
            text,
            Table("searchers", "Searchers", comparison.settings, for_papers=True),
            Table("problems", "Problems", comparison.problems, rows=200, for_papers=True),
        ],
    )
