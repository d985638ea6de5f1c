"""A sample of the BBOB study in mealpy: each function once, the four searchers taking turns."""

import json
import sys
import time

import ioh
from mealpy import DMOA, EP, GA, PSO, FloatVar

DIM, BUDGET, *POPULATIONS = map(int, sys.argv[1:])
OPTIMIZERS = [EP.OriginalEP, GA.BaseGA, PSO.OriginalPSO, DMOA.OriginalDMOA]


def run(function_id):
    function = ioh.get_problem(function_id, 1, DIM, ioh.ProblemClass.BBOB)
    bounds = FloatVar(lb=function.bounds.lb, ub=function.bounds.ub)
    problem = {"obj_func": lambda x: function(x), "bounds": bounds, "minmax": "min", "log_to": None}
    turn = function_id % len(OPTIMIZERS)
    optimizer = OPTIMIZERS[turn](BUDGET // POPULATIONS[turn], POPULATIONS[turn])
    optimizer.solve(problem, termination={"max_fe": BUDGET}, seed=function_id)
    return function.state.evaluations


started = time.perf_counter()
evaluations = [run(function_id) for function_id in range(1, 25)]
seconds = time.perf_counter() - started
print(json.dumps({"runs": len(evaluations), "evaluations": sum(evaluations), "seconds": seconds}))
