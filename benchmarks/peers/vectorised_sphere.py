"""pyswarms's and pygmo's seconds and best values on a sphere."""

import contextlib
import json
import sys
import tempfile
import time

import numpy as np
import pygmo

dim, population, generations, repeats = map(int, sys.argv[1:])
bounds = np.full(dim, -3.0), np.full(dim, 7.0)


def sphere(points):
    return np.einsum("ij,ij->i", points, points)


class Sphere:
    def get_bounds(self):
        return bounds

    def fitness(self, x):
        return [x @ x]

    def batch_fitness(self, flat):
        return sphere(flat.reshape(-1, dim))


def with_pyswarms():
    np.random.seed(0)  # noqa: NPY002  pyswarms has no other way to be seeded
    options = {"c1": 1.49618, "c2": 1.49618, "w": 0.7298}
    swarm = pyswarms.single.GlobalBestPSO(population, dim, options, bounds)
    return swarm.optimize(sphere, generations, verbose=False)[0]


def with_pygmo(method):
    members = pygmo.population(Sphere(), population, b=pygmo.member_bfe(), seed=0)
    return pygmo.algorithm(method).evolve(members).champion_f[0]


def pygmo_pso():
    method = pygmo.pso_gen(generations - 1, seed=0)
    method.set_bfe(pygmo.bfe(pygmo.member_bfe()))
    return with_pygmo(method)


def pygmo_de():
    return with_pygmo(pygmo.de(generations - 1, ftol=0, xtol=0, seed=0))


def timed(run):
    start = time.perf_counter()
    value = float(run())
    return time.perf_counter() - start, value


# Importing pyswarms leaves a log file in the current folder.
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    import pyswarms

    runs = {"pyswarms": with_pyswarms, "pygmo pso": pygmo_pso, "pygmo de": pygmo_de}
    print(json.dumps({name: min(timed(run) for _ in range(repeats)) for name, run in runs.items()}))
