"""Four of evoray's searchers against SciPy's dual annealing, on BBOB. Needs the bbob extra."""

from scipy.optimize import Bounds, dual_annealing

import evoray as er


def annealing(func, lower, upper, budget, seed):
    dual_annealing(func, Bounds(lower, upper), maxfun=budget, rng=seed)


problems = er.studies.bbob(functions=range(1, 13), dim=3)
result = er.compare(["de", "pso", "ga", "random", annealing], problems, budget=300, repeats=10)
print(result)
print(er.reports.write_report(result, "comparison"))
