"""100 earlier results and 50 more evaluations, against one uninterrupted search of 150."""

import logging
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np

import evoray as er
from benchmarks.common import publish
from benchmarks.quality.search import tuning_deadline as lcbench

EARLIER, MORE, SEEDS = 100, 50, range(10, 13)
SEARCHERS = "auto", "cmaes", "de", "dmo", "ep", "ga", "pso", "tpe"
SOLVED = 1e-6
"""Results that differ by less than this share of the way from the median point are tied."""


def network(task):
    return er.studies.Problem(
        lambda points: lcbench.train(task, points)[1], lcbench.PARTS, vectorized=True
    )


def mixed(seed):
    """A bowl whose place and depth depend on a choice, with integers and a conditional number."""
    rng, kinds = np.random.default_rng(seed), list("abcd")
    centres, floors = rng.uniform(0.1, 0.9, (4, 3)), rng.permutation(4) * 0.1
    space = {
        "kind": kinds,
        "rate": er.Real(1e-5, 1, log=True),
        "share": er.Real(0, 1),
        "depth": er.Integer(0, 20),
        "extra": er.Real(0, 1, when={"kind": ["a", "b"]}),
        "switch": [False, True],
    }

    def loss(point):
        kind = kinds.index(point["kind"])
        place = np.array([1 + np.log10(point["rate"]) / 5, point["share"], point["depth"] / 20])
        gaps = np.append(place - centres[kind], point.get("extra", 0.3) - 0.3)
        return floors[kind] + np.abs(gaps) ** 1.5 @ [3, 1, 2, 1] + 0.05 * point["switch"]

    return er.studies.Problem(loss, space)


@cache
def suites(set_aside=True):
    """Each problem as a function of the seed."""

    def half(items):
        return list(items)[set_aside::2]

    def built(factories):
        return [lambda seed, factory=factory: factory.build(seed, seed) for factory in factories]

    dim, real = (6 if set_aside else 5), er.studies.real_problems()
    return {
        "Smooth": built(er.studies.bbob(half([1, 2, 8, 9, 10, 11, 12, 13, 14, 6]), dim)),
        "Rugged": built(er.studies.bbob(half([3, 4, 15, 16, 17, 18, 20, 19, 21, 22]), dim)),
        "Mixed": [lambda seed, n=n: mixed([n, seed]) for n in half(range(8))],
        "LCBench": [lambda _, t=task: network(t) for task in half(lcbench.task_codes())[:6]],
        "Real": built(half(real[n] for n in (0, 1, 2, 3, 8, 9, 11, 12, 13, 14))),
        "Designs": built(half(er.studies.designs())),
    }


def search(problem, searcher, budget, seed, prior=None):
    options = {"vectorized": problem.vectorized, "constraints": problem.constraints}
    result = (er.maximize if problem.maximize else er.minimize)(
        *(problem.objective, problem.space, searcher, budget, seed),
        **options | problem.options,
        prior=prior,
        cluster="inline",
    )
    assert result.evaluations == budget
    return result


def duel(whole, continued):
    """1 if going on did better, 0 if worse, and a half for a tie."""
    if whole.feasible != continued.feasible:
        return float(continued.feasible)
    lead = (whole.value - continued.value) * (-1 if whole.maximize else 1)
    scale = abs(np.nanmedian(whole.values[:20]) - whole.value)
    return 0.5 if abs(lead) <= SOLVED * min(scale, 1) else float(lead > 0)


def share(searcher, suite):
    # Some searches find nothing feasible, or nothing that works in their first points.
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "All-NaN slice")
    wins = []
    for make, seed in product(suites()[suite], SEEDS):
        problem = make(seed)
        earlier = search(problem, searcher, EARLIER, seed)
        continued = search(problem, searcher, MORE, seed, earlier)
        wins.append(duel(search(problem, searcher, EARLIER + MORE, seed), continued))
    return wins


def main():
    with ProcessPoolExecutor() as pool:
        jobs = {job: pool.submit(share, *job) for job in product(SEARCHERS, suites())}
    rows = []
    for name in SEARCHERS:
        wins = {suite: jobs[name, suite].result() for suite in suites()}
        wins["All"] = np.concatenate(list(wins.values()))
        rows.append({"Searcher": f"`{name}`"} | {k: f"{np.mean(w):.0%}" for k, w in wins.items()})
    publish(
        "Going on from earlier results",
        f"""How often {MORE} evaluations after a `prior` of {EARLIER} end better than one search of
{EARLIER + MORE} with the same searcher and seed. A tie counts half, so 50% is as good. Each
searcher has {len(wins["All"])} pairs, which gives its last column a standard error of 5 points, on
problems that nothing was tuned on: smooth and rugged BBOB functions in 6 dimensions, bowls with
choices and conditions, YAHPO Gym's LCBench surrogate, and some of `real_problems` and
`designs`.""",
        rows,
    )


if __name__ == "__main__":
    main()
