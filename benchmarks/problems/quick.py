"""Objectives that take microseconds, one for each feature of a search."""

import numpy as np

import evoray as er

WEIGHTS = np.random.default_rng(0).random((40, 40))


def rugged(x):
    return float(((x - 1) ** 2 + np.cos(5 * x)).sum())


def mixed(point):
    return abs(np.log(point["rate"]) + 4) + abs(point["size"] - 50) / 50 + (point["kind"] == "b")


def constrained(x):
    return er.Outcome(rugged(x), constraints={"a": 2 - x[0], "b": x[1] + x[2]})


def two_aims(x):
    return float(x @ x), float((x - 1) @ (x - 1))


def training(x, report):
    loss = rugged(x)
    for epoch in range(1, 11):
        report(epoch, loss + 5 / epoch)
    return loss + 0.5


def tour(order):
    return WEIGHTS[order, np.roll(order, 1)].sum()


def quadratic(bits):
    return bits @ (WEIGHTS - 0.5) @ bits


def small_sum(x):
    return x.sum() <= 1
