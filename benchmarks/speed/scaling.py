"""Uneven evaluation times, many workers, and the most tasks that one driver can feed."""

import json
import math
import os
import time
from functools import partial

import numpy as np

import evoray as er
from benchmarks.common import best_time, publish
from evoray.cluster.chunks import CHUNK_SECONDS
from evoray.cluster.pool import Pool

BOX = er.Box([-5.0] * 10, 5.0)
WORKERS, BUDGET, MEAN_SECONDS, SPREAD = 16, 1200, 0.6, 0.8


def uneven(x, seed):
    time.sleep(MEAN_SECONDS * np.random.default_rng(seed).lognormal(-(SPREAD**2) / 2, SPREAD))
    return np.abs(x - 1).max()


def busy_share(budget, **options):
    started = time.perf_counter()
    result = er.minimize(uneven, BOX, budget=budget, seed=0, cluster="local", **options)
    seconds = time.perf_counter() - started
    return {
        "Budget": f"{budget:,}",
        "Busy": f"{result.timings['seconds'].sum() / WORKERS / seconds:.2f}",
        "Seconds": f"{seconds:.0f}",
    }


def dispatch_empty_tasks(count):
    with Pool(lambda first, items, deadline: items, "local", expected=count, fixed_chunk=1) as pool:
        pool.submit(0, range(count))
        while count:
            count -= len(pool.collect(math.inf))


def main():
    er.cluster.connect("local")
    dispatch_empty_tasks(500)
    cpu = time.process_time()
    rate = 5000 / best_time(partial(dispatch_empty_tasks, 5000), 1)
    cpu_rate = 5000 / (time.process_time() - cpu)
    er.cluster.shutdown()
    os.environ["RAY_OVERRIDE_RESOURCES"] = json.dumps({"CPU": WORKERS})
    busy_share(100, asynchronous=True, searcher="random")  # Starts the workers.
    rows = [
        {"Search": "Asynchronous", **busy_share(BUDGET, asynchronous=True)},
        {
            "Search": "Asynchronous, with a Gaussian process",
            **busy_share(BUDGET // 4, asynchronous=True),
        },
        {"Search": "Ordered, with a Gaussian process", **busy_share(BUDGET // 8)},
    ]
    publish(
        "Filling a cluster",
        f"""The default searcher on {WORKERS} running Ray workers, each with a logical CPU.
Evaluations sleep for a log-normal time (mean {MEAN_SECONDS} s, sigma {SPREAD}). Busy is the
share of worker time spent evaluating, from the call to its return, so it includes the wait for
the last evaluations, which weighs more in a short search.

The driver's ceiling is measured with empty tasks, on cores that it shares with its workers. A
task holds one slow evaluation or about {CHUNK_SECONDS} s of quick ones, so one search can feed
the ceiling times the length of a task.""",
        rows,
        [
            {
                "Tasks a second": f"{rate:,.0f}",
                "A second of the driver's CPU": f"{cpu_rate:,.0f}",
                **{
                    f"Cores fed, {s:g} s tasks": f"{min(rate, cpu_rate) * s:,.0f}"
                    for s in (0.1, 1, 10)
                },
            }
        ],
    )


if __name__ == "__main__":
    main()
