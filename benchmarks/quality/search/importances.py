"""Importances against known Sobol indices, on the histories that searchers leave."""

import numpy as np
import optuna

import evoray as er
from benchmarks.common import publish
from evoray.spaces.mixed import as_space

G_WEIGHTS = np.array([0, 1, 4.5, 9, 99, 99])


def ishigami(x):
    return np.sin(x[0]) + 7 * np.sin(x[1]) ** 2 + 0.1 * x[2] ** 4 * np.sin(x[0])


def sobol_g(x):
    return np.prod((np.abs(4 * x - 2) + G_WEIGHTS) / (1 + G_WEIGHTS))


def ellipsoid(x):
    return np.array([10, 6, 3, 1]) @ (x[:4] - 1) ** 2


def tuning(p):
    momentum = 6 * (p["momentum"] - 0.9) ** 2 if p["optimizer"] == "sgd" else 0.5
    return 0.5 * (np.log10(p["rate"]) + 3) ** 2 + momentum + 0.1 * abs(p["depth"] - 6)


def borehole(x):
    rw, r, tu, hu, tl, hl, length, kw = x
    log = np.log(r / rw)
    return 2 * np.pi * tu * (hu - hl) / (log * (1 + 2 * length * tu / (log * rw**2 * kw) + tu / tl))


def friedman(x):
    return 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]


def rosenbrock(x):
    return (100 * (x[1:4] - x[:3] ** 2) ** 2 + (1 - x[:3]) ** 2).sum()


def piston(x):
    mass, area, volume, spring, pressure, ambient, gas = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    work = pressure * volume * ambient / gas
    held = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * work) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * work / held**2))


TUNING = {
    "rate": er.Real(1e-5, 1e-1, log=True),
    "optimizer": ["sgd", "adam", "rmsprop"],
    "momentum": er.Real(0, 1, when={"optimizer": "sgd"}),
    "depth": er.Integer(1, 16),
    "dummy": er.Real(0, 1),
    "dummy choice": list("abcd"),
}
TUNED_ON = {
    ishigami: er.Box([-np.pi] * 4, np.pi),
    sobol_g: er.Box([0] * 6, 1),
    ellipsoid: er.Box([-5] * 12, 5),
    tuning: TUNING,
}
SET_ASIDE = {
    borehole: er.Box(
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045],
    ),
    friedman: er.Box([0] * 10, 1),
    rosenbrock: er.Box([-2] * 6, 2),
    piston: er.Box([30, 0.005, 0.002, 1000, 9e4, 290, 340], [60, 0.02, 0.01, 5000, 11e4, 296, 360]),
}
SEARCHES = ("auto", 50), ("auto", 300), ("cmaes", 300), ("random", 100), ("de", 500)


def true_shares(function, space, draws=20_000):
    """Total Sobol indices, by Monte Carlo on the function itself, scaled to add up to 1."""
    points, others = np.random.default_rng(1).random((2, draws, space.dim))
    values = np.array([*map(function, space.decode(points))])
    moved = (np.where(np.arange(space.dim) == at, others, points) for at in range(space.dim))
    totals = [np.mean((values - [*map(function, space.decode(each))]) ** 2) for each in moved]
    return np.array(totals) / sum(totals)


def misplaced(result, shares, truth):
    """The share of importance that is on the wrong parameters."""
    found = np.array([shares.get(name, 0) for name in result.history.columns[: len(truth)]])
    return np.abs(found - truth).sum() / 2


def measure(function, space):
    truth, errors = true_shares(function, as_space(space)), {}
    for searcher, budget in SEARCHES:
        result = er.minimize(function, space, searcher, budget, seed=0)
        study = er.integrations.to_optuna(result)
        for name, shares_of in METHODS.items():
            errors.setdefault(name, []).append(misplaced(result, shares_of(result, study), truth))
    row = {"Function": function.__name__, "Set aside": "yes" if function in SET_ASIDE else "no"}
    return row | {name: f"{np.mean(each):.2f} ({max(each):.2f})" for name, each in errors.items()}


def optuna_with(evaluator):
    return lambda _, study: optuna.importance.get_param_importances(study, evaluator=evaluator)


METHODS = {
    "evoray": lambda result, _: result.importances,
    "Optuna's default": optuna_with(None),
    "Optuna's fANOVA": optuna_with(optuna.importance.FanovaImportanceEvaluator(n_trees=16, seed=0)),
}

if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    searches = ", ".join(f"`{searcher}` with {budget:,}" for searcher, budget in SEARCHES)
    method = f"""
The share of importance that lands on the wrong parameters, against total Sobol indices from 20,000
draws of the function itself: the mean, and the worst, over the histories of
{searches} evaluations.
Optuna {optuna.__version__} gets the same histories. Its methods aim at related
measures: fANOVA (16 trees) at main effects, and its default at what sets the best trials apart.
"""
    publish("Importances", method, [measure(*each) for each in (TUNED_ON | SET_ASIDE).items()])
