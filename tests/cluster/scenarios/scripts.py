"""Objectives written as scripts write them, on the embedded Ray."""

import functools
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np

import evoray as er

SCALE = None


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@dataclass(frozen=True)
class Case:
    n: int

    @functools.cached_property
    def double(self):
        return 2 * self.n

    @staticmethod
    @functools.lru_cache(maxsize=4)
    def triple(n):
        return 3 * n


@np.vectorize
def halve(n):
    return n / 2


def prepare(scale):
    global SCALE
    SCALE = scale


def run_case(case):
    return Case(case.n * SCALE)


def in_a_pool(n, method="fork"):
    with multiprocessing.get_context(method).Pool(2, prepare, [10]) as pool:
        return sum(case.n for case in pool.map(run_case, [Case(n), Case(1)]))


def in_an_executor(n):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        return sum(pool.map(fibonacci, [n, n]))


def values(objective):
    options = {"start": [5, 6, 7], "cluster": "local"}
    try:
        return er.minimize(objective, er.Integer(0, 9), "random", 3, 0, **options).values.tolist()
    except er.EvorayError as error:
        return str(error)


if __name__ == "__main__":
    objectives = {
        "cached": fibonacci,
        "decorated": lambda n: Case(n).double + Case.triple(n) + halve(n),
        "pool": in_a_pool,
        "executor": in_an_executor,
        "spawned": functools.partial(in_a_pool, method="spawn"),
    }
    print(json.dumps({name: values(objective) for name, objective in objectives.items()}))
