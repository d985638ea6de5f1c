"""What searchers have found when the time is up, on a simulated cluster, beside their peers."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product

import numpy as np

import evoray as er
from benchmarks.common import publish, run_peer
from benchmarks.peers.clock import DIM, SPREAD, bbob_run

INSTANCES = 7, 8, 9
CLUSTERS = NARROW, MIDDLE, WIDE = (16, 200), (64, 200), (1000, 50)
LADDER = 1, 4, 16, 64
OURS = {"auto": CLUSTERS} | dict.fromkeys(["cmaes", "de", "pso", "ga", "dmo", "ep"], (MIDDLE,))
PEERS = {
    "pycma": CLUSTERS,
    "Nevergrad NGOpt": [NARROW],
    "Nevergrad TwoPointsDE": [NARROW, MIDDLE],
    "Optuna CMA-ES": [NARROW],
}


def search(searcher, asynchronous, budget, seed, workers):
    box = er.Box([-5] * DIM, 5)
    return er.Search(box, searcher, budget, seed, asynchronous=asynchronous, workers=workers)


@cache
def ours(searcher, cluster, asynchronous=True):
    run = partial(bbob_run, partial(search, searcher, asynchronous))
    with ProcessPoolExecutor() as pool:
        runs = [
            pool.submit(run, *problem, *cluster) for problem in product(range(1, 25), INSTANCES)
        ]
        return np.mean([each.result() for each in runs], axis=0)


def theirs(name, cluster):
    run = partial(run_peer, "deadline", "deadline_runs.py", name)
    return np.mean([run(instance, *cluster) for instance in INSTANCES], axis=0)


def row(name, clusters, measure):
    found = {cluster: measure(cluster) for cluster in clusters}
    cells = {
        f"{cluster[0]:,} workers, deadline {cluster[1]}": (
            "{:.2f} ({:.2f})".format(*found[cluster]) if cluster in found else ""
        )
        for cluster in CLUSTERS
    }
    return {
        "Searcher": name,
        **cells,
        "CPU per evaluation, ms": f"{found[clusters[0]][2] * 1e3:.2f}",
    }


def main():
    rows = [row(f"`{name}`", clusters, partial(ours, name)) for name, clusters in OURS.items()]
    rows.insert(1, row("`auto`, ordered", CLUSTERS, partial(ours, "auto", asynchronous=False)))
    rows += [row(name, clusters, partial(theirs, name)) for name, clusters in PEERS.items()]
    ladder = {f"{workers:,}": f"{ours('auto', (workers, 200))[0]:.2f}" for workers in LADDER}
    publish(
        "By a deadline",
        f"""The share of BBOB's targets that is reached when the time is up and, in brackets, the
share of worker time spent evaluating. The 24 functions have {DIM} dimensions and one run on each
of {len(INSTANCES)} instances that nothing was tuned on; differences under 0.04 are noise.
Durations are log-normal with a mean of 1 and a sigma of {SPREAD}, the budget is workers times
deadline, and a searcher's own CPU time is not on the clock. pycma and Optuna's CMA-ES have a
population of one per worker. Empty cells were not run, and neither was Optuna's TPE, which is too
slow for budgets of this size. The second table shows how `auto` gains from more workers when the
deadline is 200.""",
        rows,
        [{"Workers": "Share", **ladder}],
    )


if __name__ == "__main__":
    main()
