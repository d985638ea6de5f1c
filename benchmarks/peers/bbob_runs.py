"""One peer on BBOB: for each run, the evaluations that improved and their errors; and CPU time."""

import json
import sys
import time
import warnings

import cma
import ioh
import numpy as np
import pygmo


class Finished(Exception):
    pass


class Watched:
    """A BBOB function that ends the run when it is solved or its budget is spent."""

    def __init__(self, function, instance, dim):
        self.problem = ioh.get_problem(function, instance, dim, ioh.ProblemClass.BBOB)
        self.optimum, self.dim = self.problem.optimum.y, dim
        self.calls, self.evaluations, self.errors = 0, [], []

    def __call__(self, x):
        self.calls += 1
        value = self.problem(np.asarray(x).tolist())
        if not self.errors or value - self.optimum < self.errors[-1]:
            self.evaluations.append(self.calls)
            self.errors.append(value - self.optimum)
        if self.calls == 1000 * self.dim or self.errors[-1] <= 1e-8:
            raise Finished
        return value


def starts(dim, seed):
    """The centre, as for evoray's `auto`, then random points."""
    rng = np.random.default_rng(seed)
    yield np.zeros(dim)
    while True:
        yield rng.uniform(-4, 4, dim)


def options(seed):
    return {"seed": seed, "verbose": -9, "verb_log": 0, "verb_disp": 0}


def lq_cmaes(watched, seed):
    cma.fmin_lq_surr2(watched, starts(watched.dim, seed).__next__, 2, options(seed), restarts=9)


def bipop(watched, seed):
    cma.fmin2(watched, starts(watched.dim, seed).__next__, 2, options(seed), restarts=9, bipop=True)


def de1220(watched, seed):
    class Problem:
        def get_bounds(self):
            return [-5] * watched.dim, [5] * watched.dim

        def fitness(self, x):
            return [watched(x)]

    method = pygmo.de1220(gen=10**6, ftol=0, xtol=0, seed=seed)
    pygmo.algorithm(method).evolve(pygmo.population(Problem(), 20, seed=seed))


warnings.simplefilter("ignore")
optimize = {"lq-CMA-ES": lq_cmaes, "BIPOP": bipop, "de1220": de1220}[sys.argv[1]]
traces, start = [], time.process_time()
for function, instance, dim, seed in json.loads(sys.argv[2]):
    watched = Watched(function, instance, dim)
    try:
        optimize(watched, seed)
    except Finished:
        traces.append([watched.evaluations, watched.errors])
    else:
        raise SystemExit(f"{sys.argv[1]} stopped early on f{function}")
print(json.dumps({"traces": traces, "seconds": time.process_time() - start}))
