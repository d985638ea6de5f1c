"""A peer on BBOB under the simulated clock: NAME INSTANCE WORKERS DEADLINE."""

import itertools
import json
import sys
import warnings
from functools import partial

import cma
import nevergrad as ng
import numpy as np
import optuna
from clock import DIM, bbob_run


class Pycma:
    """A generation has a point for each worker, and a run that stops starts again."""

    def __init__(self, budget, seed, workers):
        self.rng, self.ids, self.es = np.random.default_rng(seed), itertools.count(), None
        self.options = {"popsize": workers, "bounds": [-5, 5], "verbose": -9, "seed": seed}
        self.points, self.values = {}, {}

    def ask(self, n):
        if self.points:
            return []
        if self.es is None or self.es.stop():
            self.es = cma.CMAEvolutionStrategy(self.rng.uniform(-4, 4, DIM), 2, self.options)
        self.points = {next(self.ids): point for point in self.es.ask()}
        return list(self.points.items())

    def tell(self, id, value):
        self.values[id] = value
        if len(self.values) == len(self.points):
            self.es.tell(list(self.points.values()), [self.values[id] for id in self.points])
            self.points, self.values = {}, {}


class Nevergrad:
    def __init__(self, kind, budget, seed, workers):
        space = ng.p.Array(shape=(DIM,), lower=-5, upper=5)
        space.random_state = np.random.RandomState(seed)
        self.optimizer = kind(space, budget, num_workers=workers)
        self.ids, self.open = itertools.count(), {}

    def ask(self, n):
        asked = {next(self.ids): self.optimizer.ask() for _ in range(n)}
        self.open |= asked
        return [(id, candidate.value) for id, candidate in asked.items()]

    def tell(self, id, value):
        self.optimizer.tell(self.open.pop(id), value)


class Optuna:
    def __init__(self, sampler, budget, seed, workers):
        self.study = optuna.create_study(sampler=sampler(seed, workers))
        self.space = {f"x{i}": optuna.distributions.FloatDistribution(-5, 5) for i in range(DIM)}

    def ask(self, n):
        trials = [self.study.ask(self.space) for _ in range(n)]
        return [(trial.number, [trial.params[name] for name in self.space]) for trial in trials]

    def tell(self, id, value):
        self.study.tell(id, value)


PEERS = {
    "pycma": Pycma,
    "Nevergrad NGOpt": partial(Nevergrad, ng.optimizers.NGOpt),
    "Nevergrad TwoPointsDE": partial(Nevergrad, ng.optimizers.TwoPointsDE),
    "Optuna TPE": partial(Optuna, lambda seed, _: optuna.samplers.TPESampler(seed=seed)),
    "Optuna CMA-ES": partial(
        Optuna, lambda seed, workers: optuna.samplers.CmaEsSampler(seed=seed, popsize=workers)
    ),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    make, setting = PEERS[sys.argv[1]], [*map(int, sys.argv[2:])]
    runs = [bbob_run(make, function, *setting) for function in range(1, 25)]
    print(json.dumps(np.mean(runs, axis=0).tolist()))
