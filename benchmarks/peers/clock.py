"""A simulated cluster for anything with `ask(n)` and `tell(id, value)`, free of evoray."""

import heapq
import time

import ioh
import numpy as np

DIM, SPREAD = 10, 0.8
TARGETS = np.logspace(2, -8, 51)


def by_deadline(search, evaluate, workers, deadline):
    """The lowest value, the busy share of the workers, and CPU seconds per evaluation.

    `evaluate` gives a point's duration and value.
    """
    clock, busy, values, running = 0.0, 0.0, [np.inf], []
    began = time.process_time()
    while clock <= deadline:
        for id, point in search.ask(workers - len(running)):
            duration, value = evaluate(point)
            heapq.heappush(running, (clock + duration, id, value))
            busy += min(duration, deadline - clock)
        if not running:
            break
        clock, id, value = heapq.heappop(running)
        if clock <= deadline:
            search.tell(id, value)
            values.append(value)
    return min(values), busy / workers / deadline, (time.process_time() - began) / len(values)


def bbob_run(make, function, instance, workers, deadline):
    """The share of targets, then as `by_deadline`. `make(budget, seed, workers)` gives a search."""
    problem, rng = ioh.get_problem(function, instance, DIM), np.random.default_rng(function)

    def evaluate(point):
        return rng.lognormal(-(SPREAD**2) / 2, SPREAD), problem(point) - problem.optimum.y

    search = make(workers * deadline, function, workers)
    error, *rest = by_deadline(search, evaluate, workers, deadline)
    return float(np.mean(error <= TARGETS)), *rest
