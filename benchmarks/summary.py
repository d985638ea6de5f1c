"""The table of wins and losses, counted from the other sections of docs/benchmarks.md."""

import os
import platform
import re
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.common import PAGE, publish, section_pattern

SAME_SPEED = 1.2


@cache
def table(title, number=0):
    """One of a section's tables as text, indexed by its first column, without rows of means."""
    section = section_pattern(title).search(PAGE.read_text())[0]
    lines = re.findall(r"(?:^\|.*\n)+", section, re.M)[number].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    cells = pd.DataFrame(rows, columns=header).set_index(header[0], drop=False)
    return cells[~cells.index.str.match(r"Mean|\*\*All")]


def numbers(cells):
    """The first number in each cell; "never" and "over" are infinite."""
    text = cells.str.replace(",", "").str.replace("^(never|over).*", "inf", regex=True)
    return text.str.extract(r"(-?[\d.]+(?:e[-+]?\d+)?|inf)")[0].astype(float).to_numpy()


def leads(cells, ours, *peers, lower=False):
    """By how much our column is ahead of the best of the peers' columns, row by row."""
    sign = -1 if lower else 1
    return sign * numbers(cells[ours]) - np.max([sign * numbers(cells[p]) for p in peers], axis=0)


def set_aside(cells, column=None, mark="set aside"):
    return cells[cells[column or cells.columns[0]].str.contains(mark, case=False)]


def counted(what, title, peer, leads, margin, tie):
    anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
    leads = np.round(leads, 9)
    return {
        "Comparison": f"[{what}](#{anchor})",
        "Peer": peer,
        "Won": sum(leads > margin),
        "Tied": sum(abs(leads) <= margin),
        "Lost": sum(leads < -margin),
        "A tie is within": tie,
    }


def by_score(what, title, peer, leads, margin, unit=""):
    return counted(what, title, peer, leads, margin, f"{margin:g}{unit}")


def by_speed(what, title, peer, ratios):
    """`ratios` are the peer's times over ours."""
    return counted(what, title, peer, np.log(ratios), np.log(SAME_SPEED), f"{SAME_SPEED}x")


def searches():
    title = "Real problems"
    cells = set_aside(table(title, 1), "Half")
    for budget in "2,000", "20,000":
        own, peer = (numbers(side) for _, side in halves(cells[f"Medians at {budget}"]))
        lead = 100 * (peer - own) / np.maximum(abs(own), abs(peer))
        yield by_score(f"Real problems, {budget} evaluations", title, "BiteOpt", lead, 1, "%")

    title = "By a deadline"
    cells = table(title).filter(like="workers").replace("", "0").T
    peers = [name for name in cells if not name.startswith("`")]
    lead = leads(cells, "`auto`", *peers)
    yield by_score("Clusters by a deadline", title, "pycma, Nevergrad, Optuna", lead, 0.04)

    title = "The default searcher beside lq-CMA-ES"
    shares = numbers(table(title)["Share"])
    yield by_score("BBOB, one worker", title, "lq-CMA-ES", shares[::2] - shares[1::2], 0.04)

    title = "Constraints"
    lead = leads(table(title), "`auto`, solved", "SLSQP, solved")
    yield by_score("Sets of constrained problems", title, "SLSQP", lead, 0.5, " solved")

    title = "Several objectives"
    few, many = (set_aside(table(title, number), "Set aside", "yes") for number in (0, 1))
    lead = leads(few, "`auto`, 200", "Optuna, 200")
    yield by_score("Pareto fronts, 200 evaluations", title, "Optuna", lead, 0.005)
    lead = leads(many, "`auto`, 20,000", "pymoo's best")
    yield by_score("Pareto fronts, 20,000 evaluations", title, "pymoo", lead, 0.005)

    title = "Permutations and bits"
    lead = leads(table(title, 1), "`auto`, 20,000", "pymoo, 20,000", lower=True)
    yield by_score("Permutations", title, "pymoo", lead, 1, "%")


def halves(cells):
    return cells.str.split(" / ", expand=True).items()


def tuning():
    title = "Tuning a network by a deadline"
    cells = table(title).filter(like="workers").T
    lead = leads(cells, "`auto`, stopping early", "Optuna TPE", lower=True)
    yield by_score("Tuning a network on a cluster", title, "Optuna", lead, 0.02)

    title = "Stopping trainings early"
    ratios = 1 / numbers(table(title)["Time to match"]).clip(max=2)
    yield by_speed("Training time to reach a loss", title, "Optuna with a pruner", ratios)

    title = "Tuning XGBoost and an SVM"
    lead = leads(table(title), "Mean rank, `auto`", "Mean rank, Optuna", lower=True)
    yield by_score("Tuning in 100 evaluations", title, "Optuna", lead, 0.3, " of a rank")

    title = "Fits that EvoSearchCV saves"
    ratios = 300 / numbers(table(title)["Fits to match"]).clip(max=600)
    yield by_speed("Fits to reach a score", title, "`RandomizedSearchCV`", ratios)

    title = "Importances"
    cells = set_aside(table(title), "Set aside", "yes")
    lead = leads(cells, "evoray", "Optuna's default", "Optuna's fANOVA", lower=True)
    yield by_score("Importances of parameters", title, "Optuna", lead, 0.02)


def panels():
    title = "Gene panel accuracy"
    cells = set_aside(table(title, 1), mark="untuned")
    lead = leads(cells, "PanelClassifier", "Lasso", "L1 logistic")
    yield by_score("Panels for classes", title, "Lasso, L1 logistic", lead, 1, " point")

    title = "Gene panels from few samples"
    lead = leads(set_aside(table(title)), "PanelClassifier", "L1 path")
    yield by_score("Panels from few samples", title, "L1 logistic", lead, 1, " point")

    title = "Panels for survival and numbers"
    for number, outcome in enumerate(["survival", "numbers"]):
        lead = leads(set_aside(table(title, number)), "Panel", "Lasso")
        yield by_score(f"Panels for {outcome}", title, "Lasso", lead, 0.01)


def speeds():
    def column(title, name, number=0):
        return numbers(table(title, number)[name])

    def listed(what, title, peer, name, number=0):
        return by_speed(what, title, peer, column(title, name, number))

    title = "Searcher overhead"
    yield listed("Searchers' own time", title, "mealpy", "Speed-up")
    yield listed("The same, vectorised", title, "pygmo, SciPy, pyswarms", "Speed-up", 1)

    title = "Dispatch on Ray"
    ratios = column(title, "Asynchronous") / column(title, "A task a candidate")
    yield by_speed("Evaluations on Ray", title, "One Ray task for each", ratios)

    title = "The dashboard"
    ours, theirs = column(title, "Seconds to open")[-2:]
    yield by_speed("Opening a run in the browser", title, "optuna-dashboard", [theirs / ours])

    yield listed("Reading tables", "Reading tables", "pandas", "Against pandas")
    yield listed("Scoring subsets", "Wrapper feature selection", "`cross_val_score`", "Speed-up")
    yield listed("Fitting a panel", "Fitting a panel for survival or numbers", "Lasso", "Lead")
    title = "Filters and protein descriptors"
    yield listed(title, title, "fast-select, propy3", "Times faster")
    yield listed("Small networks", "Small networks", "scikit-learn", "Times faster")

    title = "Parallel XGBoost"
    ratios = numbers(table(title).query("Model == 'evoray'")["Speed"])
    yield by_speed(title, title, "XGBoost on screened genes", ratios)

    title = "Markov clustering"
    ratios = column(title, "`mcl`") / column(title, "Command")
    yield by_speed("Markov clustering, whole command", title, "`mcl`", ratios)


if __name__ == "__main__":
    publish(
        "Wins and losses",
        f"""Each row counts the cases (problems, data sets or sizes) in the section that it links
to. Where a section has cases that were set aside from tuning, only those count. Where several peers
are named, the first table compares evoray with the best of them in each case, and the second with
each of them. The machine had {os.cpu_count()} {platform.machine()} cores and Python
{platform.python_version()}.""",
        [*searches(), *tuning(), *panels()],
        list(speeds()),
    )
