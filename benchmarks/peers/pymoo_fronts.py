"""pymoo's NSGA-II: seconds and final front, for each problem and seed."""

import json
import sys
import time

from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem

budget, seeds = map(int, sys.argv[1:])


def run(name, seed):
    problem, start = get_problem(name), time.perf_counter()
    result = minimize(problem, NSGA2(pop_size=100), ("n_eval", budget), seed=seed)
    return time.perf_counter() - start, result.F.tolist()


names = "zdt1", "zdt2", "zdt3", "dtlz2"
print(json.dumps({name: [run(name, seed) for seed in range(seeds)] for name in names}))
