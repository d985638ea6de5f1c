"""`auto` beside BiteOpt on real problems without constraints, in paired runs."""

import math
import os
from functools import cache
from multiprocessing import get_context

import numpy as np
from scipy.optimize import Bounds
from threadpoolctl import threadpool_limits

import evoray as er
from benchmarks.common import publish, use_peer_packages
from evoray.spaces.mixed import as_space

SEEDS = {2000: 24, 20_000: 8}
FIRST_SEED = 500_000
TIE = 1e-9
TRAJECTORIES = ["Cassini1", "Cassini2", "Gtoc1", "MessFull"]
TRAJECTORIES += ["Messenger", "Sagas", "Rosetta", "Tandem"]
NAMES = [*TRAJECTORIES, *(problem.name for problem in er.studies.real_problems())]
HALVES = {"Tuned on": NAMES[::2], "Set aside": NAMES[1::2]}


@cache
def problem_named(name):
    if name not in TRAJECTORIES:
        return er.studies.real_problems(name)[0].build(0, 0)
    use_peer_packages("real")
    from fcmaes import astro

    mission = astro.Tandem(5) if name == "Tandem" else getattr(astro, name)()
    return er.studies.Problem(mission.fun, er.Box(mission.bounds.lb, mission.bounds.ub))


def score(problem, best, value):
    return -problem.judge(best) if problem.judge else value


def ours(problem, budget, seed):
    options = {"noisy": problem.noisy, "cluster": "inline", "show_progress": False}
    result = er.minimize(problem.objective, problem.space, "auto", budget, seed, **options)
    return score(problem, result.best, result.value)


def biteopt(problem, budget, seed):
    """It searches the same unit cube, and takes a failure as a huge value."""
    use_peer_packages("real")
    from fcmaes import bitecpp

    space, rng, tried = as_space(problem.space), np.random.default_rng(seed), []

    def objective(unit):
        point = space.decode(np.clip(unit, 0, 1)[None])[0]
        extras = {"seed": int(rng.integers(2**31))} if problem.noisy else {}
        value = problem.objective(point, **extras)
        tried.append((value if math.isfinite(value) else 1e99, point))
        return tried[-1][0]

    bitecpp.minimize(objective, Bounds([0] * space.dim, 1), max_evaluations=budget, rg=rng)
    assert len(tried) >= budget, "BiteOpt stopped early"
    value, best = min(tried[:budget], key=lambda pair: pair[0])
    return score(problem, best, value)


def pair(name, budget, seed):
    with threadpool_limits(1):
        return [run(problem_named(name), budget, FIRST_SEED + seed) for run in (ours, biteopt)]


def outcomes(pairs):
    """1 for a win of `auto`, 0 for a tie and -1 for a loss."""
    own, peer = np.array(pairs).T
    return np.sign(peer - own) * ~np.isclose(own, peer, rtol=TIE, atol=1e-18)


def shares(pairs):
    return " / ".join(f"{np.mean(outcomes(pairs) == sign):.0%}" for sign in (1, 0, -1))


def medians(pairs):
    return " / ".join(f"{value:.4g}" for value in np.median(pairs, axis=0))


def main():
    with get_context("spawn").Pool(os.cpu_count()) as pool:
        runs = {
            (name, budget): pool.starmap(pair, [(name, budget, seed) for seed in range(seeds)], 1)
            for name in NAMES
            for budget, seeds in SEEDS.items()
        }
    halves = [
        {"Won / tied / lost": half}
        | {
            f"{budget:,} evaluations": shares([p for name in names for p in runs[name, budget]])
            for budget in SEEDS
        }
        for half, names in HALVES.items()
    ]
    rows = []
    for half, names in HALVES.items():
        for name in names:
            row = {"Problem": name, "Half": half, "Dim": as_space(problem_named(name).space).dim}
            for budget in SEEDS:
                row[f"Won at {budget:,}"] = f"{np.mean(outcomes(runs[name, budget]) > 0):.0%}"
                row[f"Medians at {budget:,}"] = medians(runs[name, budget])
            rows.append(row)
    publish(
        "Real problems",
        f"""`auto` runs against BiteOpt (fcmaes 2.1.0, default settings), with {SEEDS[2000]} pairs
of runs on each problem at 2,000 evaluations, and {SEEDS[20_000]} at 20,000. The problems are eight
of ESA's GTOP trajectories, as fcmaes has them, and those of `er.studies.real_problems()`. Every
second one was set aside before tuning. Values within one part in 10⁹ tie. A noisy problem is scored
by 200 fresh runs at the best point, and `auto` is told of the noise. A cell of medians has `auto`'s
first and then BiteOpt's; lower is better.""",
        halves,
        rows,
    )


if __name__ == "__main__":
    main()
