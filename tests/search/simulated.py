"""Workers on a counted clock, around the real ask and tell."""

import heapq

import numpy as np


def uneven(point, rng):
    return rng.lognormal(-0.32, 0.8)


def run_on(search, objective, workers, duration=uneven, seed=0):
    """Run `search` to its end; return how many workers had a point before each result."""
    rng, running, now, filled = np.random.default_rng(seed), [], 0.0, []
    while not search.done:
        for id, point in search.ask(workers - len(running)):
            heapq.heappush(running, (now + duration(point, rng), id, objective(point)))
        filled.append(len(running))
        if running:
            now, id, value = heapq.heappop(running)
            search.tell(id, value)
    return filled
