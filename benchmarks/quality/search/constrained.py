"""`auto` under constraints beside SciPy's SLSQP: CEC 2006, design problems, and harder variants."""

import math
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import minimize

import evoray as er
from benchmarks.common import publish, use_peer_packages
from benchmarks.problems import hock_schittkowski
from evoray.spaces.mixed import as_space
from evoray.studies.comparison.suites.designs import designs

SEEDS = 5
TOLERANCE = 1e-4


def cec_2006():
    use_peer_packages("optimizers")
    from pymoo.problems import get_problem

    def wrapped(name):
        problem = get_problem(name)

        def objective(x):
            value, *limits = problem.evaluate(x, return_values_of=["F", "G", "H"])
            return er.Outcome(value[0], constraints=limits[0], equalities=limits[1])

        box, optimum = er.Box(problem.xl, problem.xu), problem.pareto_front().item(0)
        return er.studies.Problem(objective, box, name, optimum=optimum)

    return [wrapped(f"g{number}") for number in range(1, 25) if number not in (20, 22)]


def numbers(part):
    return np.array([*part.values()] if isinstance(part, dict) else [] if part is None else part)


def reported(problem, report):
    """The problem, when `report(value, constraints)` gives what a searcher sees of those two."""

    def objective(x):
        outcome = problem.objective(x)
        value, constraints = report(outcome.value, numbers(outcome.constraints))
        return er.Outcome(value, constraints=constraints)

    return replace(problem, objective=objective)


def chance(value):
    return np.random.default_rng(zlib.crc32(np.float64(value).tobytes()))


six_digits = np.vectorize(lambda number: float(f"{number:.6g}"))
VARIANTS = {
    "six digits": lambda value, limits: (six_digits(value).item(), six_digits(limits)),
    "float32": lambda value, limits: (np.float32(value).item(), limits.astype(np.float32)),
    "a tenth fails": lambda value, limits: (
        value if chance(value).random() > 0.1 else None,
        limits,
    ),
    "noise of up to 1e-4 on the constraints": lambda value, limits: (
        value,
        limits + chance(value).uniform(0, 1e-4, len(limits)),
    ),
    "only the largest constraint": lambda value, limits: (value, [limits.max()]),
    "constraints cut off at 0": lambda value, limits: (value, limits.clip(0)),
}


def auto(problem, budget, seed, target):
    result = er.minimize(
        problem.objective, problem.space, "auto", budget, seed, stop_at=target, show_progress=False
    )
    solved = (result.values <= target) & (result.violations <= 0)
    return solved.argmax() + 1 if solved.any() else math.inf


class Finished(Exception):
    pass


def slsqp(problem, budget, seed, target):
    """Restarted at random points of the cube. A point is paid for once, whatever is read of it."""
    space, rng, solved = as_space(problem.space), np.random.default_rng(seed), []

    @cache
    def evaluate(point):
        outcome = problem.objective(space.decode(np.clip([point], 0, 1))[0])
        value = math.nan if outcome.value is None else outcome.value
        limits, sums = numbers(outcome.constraints), numbers(outcome.equalities)
        solved.append(value <= target and all(limits <= 0) and all(abs(sums) <= TOLERANCE))
        if solved[-1] or len(solved) == budget:
            raise Finished
        return value, -limits - 1e-9, sums

    parts = [lambda x, index=index: evaluate(tuple(x))[index] for index in range(3)]
    constraints = {"type": "ineq", "fun": parts[1]}, {"type": "eq", "fun": parts[2]}
    options = {"bounds": [(0, 1)] * space.dim, "constraints": constraints, "tol": 1e-10}
    with suppress(Finished):
        while True:
            minimize(parts[0], rng.random(space.dim), method="SLSQP", **options)
    return len(solved) if solved[-1] else math.inf


def row(title, problems, budget, gap):
    cells = {"Problems": title, "Budget": f"{budget:,}", "Within": f"{gap:.2%}"}
    pairs = [(each, each.optimum + gap * abs(each.optimum)) for each in problems]
    for name, run in ("`auto`", auto), ("SLSQP", slsqp):
        costs = np.array(
            [[run(each, budget, seed, target) for each, target in pairs] for seed in range(SEEDS)]
        )
        solved, median = np.isfinite(costs).sum(axis=1), np.median(costs)
        cells[f"{name}, solved"] = f"{solved.mean():.1f} of {len(problems)} (least {solved.min()})"
        cells[f"{name}, evaluations"] = f"{median:,.0f}" if median < math.inf else "over"
    return cells


def main():
    tuned, aside = designs()[:4], designs()[4:]
    with np.errstate(all="ignore"):
        rows = [
            row("CEC 2006", cec_2006(), 10_000, 1e-4),
            row("Vessels, spring and welded beam", tuned, 300, 1e-3),
            row("Other designs, set aside", aside, 300, 1e-3),
            row("Hock and Schittkowski, set aside", hock_schittkowski.PROBLEMS, 2000, 1e-4),
        ]
        for name, report in VARIANTS.items():
            problems = [reported(problem, report) for problem in designs()]
            rows.append(row(f"All designs, {name}", problems, 1000, 1e-3))
    publish(
        "Constraints",
        "`auto` beside SciPy's SLSQP on finite differences, restarted at random points. Solved "
        f"means feasible (equalities within {TOLERANCE}) and no further above the optimum than "
        f"stated. The table has the mean number solved over {SEEDS} seeds, and the median number "
        'of evaluations that a run needed; "over" means that most runs did not succeed. '
        "CEC 2006 is as pymoo has it, without g20 and g22. No setting was tuned on "
        "the problems set aside, but one fault was found with them. SLSQP keeps its usual "
        "difference step, which is too small for rounded values, integers and steps.",
        rows,
    )


if __name__ == "__main__":
    main()
