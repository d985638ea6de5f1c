"""mealpy's time an evaluation and its best value on a sphere."""

import json
import sys
import time

import numpy as np
from mealpy import DMOA, EP, GA, PSO, FloatVar

dim, population, epochs = map(int, sys.argv[1:])
METHODS = {"ep": EP.OriginalEP, "ga": GA.BaseGA, "pso": PSO.OriginalPSO, "dmo": DMOA.OriginalDMOA}
calls = 0


def sphere(x):
    global calls
    calls += 1
    return np.dot(x, x)


found = {}
for name, method in METHODS.items():
    bounds = FloatVar([-3.0] * dim, [7.0] * dim)
    problem = {"obj_func": sphere, "bounds": bounds, "minmax": "min", "log_to": None}
    calls, start = 0, time.perf_counter()
    best = method(epoch=epochs, pop_size=population).solve(problem, seed=0)
    found[name] = calls, time.perf_counter() - start, float(best.target.fitness)
print(json.dumps(found))
