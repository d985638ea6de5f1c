"""Uneven evaluation times, many workers, and the most tasks that one driver can feed."""

import heapq
import math
import time
from collections import deque
from functools import partial

import numpy as np

import evoray as er
from benchmarks.common import best_time, publish
from evoray.cluster.chunks import CHUNK_SECONDS
from evoray.cluster.placement import local_cores
from evoray.cluster.pool import Pool

BOX = er.Box([-5.0] * 10, 5.0)
SEARCHER = er.searchers.PSO(population=40)
WORKERS = 16


def duration(seed):
    return np.random.default_rng(seed).lognormal(math.log(0.15), 0.8)


def uneven(x, seed):
    time.sleep(duration(seed))
    return x @ x


def measured_efficiency(populations, budget):
    options = {"populations": populations, "resources": {"CPU": local_cores() / WORKERS}}
    started = time.perf_counter()
    result = er.minimize(uneven, BOX, SEARCHER, budget, seed=0, cluster="local", **options)
    return result.timings["seconds"].sum() / WORKERS / (time.perf_counter() - started)


def simulated_efficiency(workers, populations, budget):
    """The real ask/tell loop against a clock that is only counted."""
    search = er.Search(BOX, SEARCHER, budget, seed=0, populations=populations)
    durations = np.random.default_rng(0).lognormal(math.log(0.15), 0.8, budget)
    queued, running, now = deque(), [], 0.0
    while not search.done:
        queued.extend(search.ask())
        while queued and len(running) < workers:
            id, x = queued.popleft()
            heapq.heappush(running, (now + durations[id], id, x @ x))
        now, id, value = heapq.heappop(running)
        search.tell(id, value)
    return durations.sum() / workers / now


def dispatch_empty_tasks(count):
    with Pool(lambda first, items: None, "local", expected=count, fixed_chunk=1) as pool:
        pool.submit(0, range(count))
        while count:
            count -= len(pool.collect(math.inf))


def main():
    er.cluster.connect("local")
    dispatch_empty_tasks(500)
    cpu = time.process_time()
    rate = 5000 / best_time(partial(dispatch_empty_tasks, 5000), 1)
    cpu_rate = 5000 / (time.process_time() - cpu)
    simulated = [(1000, k, simulated_efficiency(1000, k, 400_000)) for k in (25, 250, 500)]
    measured_efficiency(4, 300)  # Starts the workers.
    measured = [(WORKERS, k, measured_efficiency(k, n)) for k, n in ((1, 400), (4, 1600))]
    publish(
        "Filling a cluster",
        f"""Evaluations sleep for a log-normal time (median 0.15 s, sigma 0.8), and `pso` proposes
batches of 40. Efficiency is the share of worker time spent evaluating, from the call to its return.
The {WORKERS} workers are real Ray workers with a fraction of a CPU each; the 1,000 are simulated,
around the real ask/tell loop, over 400,000 evaluations.

The driver's ceiling is measured with empty tasks, on cores that it shares with its workers. A task
holds one slow evaluation or about {CHUNK_SECONDS} s of quick ones, so one search can feed the
ceiling times the length of a task.""",
        [
            {"Workers": f"{workers:,}", "`populations`": k, "Efficiency": f"{efficiency:.2f}"}
            for workers, k, efficiency in measured + simulated
        ],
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
