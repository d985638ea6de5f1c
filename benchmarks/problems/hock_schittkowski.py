"""Problems from Hock and Schittkowski (1981), with wide bounds where they give none."""

import numpy as np
from numpy import cos, exp, log, sin, sqrt

import evoray as er


def hs7(a, b):
    return log(1 + a**2) - b, [], [(1 + a**2) ** 2 + b**2 - 4]


def hs23(a, b):
    return a**2 + b**2, [1 - a - b, 1 - a**2 - b**2, 9 - 9 * a**2 - b**2, b - a**2, a - b**2], []


def hs39(a, b, c, d):
    return -a, [], [b - a**3 - c**2, a**2 - b - d**2]


def hs40(a, b, c, d):
    return -a * b * c * d, [], [a**3 + b**2 - 1, a**2 * d - c, d**2 - b]


def hs43(a, b, c, d):
    limits = [
        a**2 + b**2 + c**2 + d**2 + a - b + c - d - 8,
        a**2 + 2 * b**2 + c**2 + 2 * d**2 - a - d - 10,
        2 * a**2 + b**2 + c**2 + 2 * a - b - d - 5,
    ]
    return a**2 + b**2 + 2 * c**2 + d**2 - 5 * a - 5 * b - 21 * c + 7 * d, limits, []


def hs56(a, b, c, *angles):
    *shares, total = sin(angles) ** 2
    sides = [side - 4.2 * share for side, share in zip((a, b, c), shares, strict=True)]
    return -a * b * c, [], [*sides, a + 2 * b + 2 * c - 7.2 * total]


def hs64(a, b, c):
    cost = 5 * a + 50000 / a + 20 * b + 72000 / b + 10 * c + 144000 / c
    return cost, [4 / a + 32 / b + 120 / c - 1], []


def hs66(a, b, c):
    return 0.2 * c - 0.8 * a, [exp(a) - b, exp(b) - c], []


def hs71(a, b, c, d):
    return a * d * (a + b + c) + c, [25 - a * b * c * d], [a**2 + b**2 + c**2 + d**2 - 40]


def hs73(*x):
    x = np.array(x)
    spread = 1.645 * sqrt(x**2 @ [0.28, 0.19, 20.5, 0.62])
    limits = [5 - x @ [2.3, 5.6, 11.1, 1.3], 21 + spread - x @ [12, 11.9, 41.8, 52.1]]
    return x @ [24.55, 26.75, 39, 40.5], limits, [x.sum() - 1]


def hs77(a, b, c, d, e):
    value = (a - 1) ** 2 + (a - b) ** 2 + (c - 1) ** 2 + (d - 1) ** 4 + (e - 1) ** 6
    return value, [], [a**2 * d + sin(d - e) - 2 * sqrt(2), b + c**4 * d**2 - 8 - sqrt(2)]


def hs79(a, b, c, d, e):
    value = (a - 1) ** 2 + (a - b) ** 2 + (b - c) ** 2 + (c - d) ** 4 + (d - e) ** 4
    sums = [a + b**2 + c**3 - 2 - 3 * sqrt(2), b - c**2 + d + 2 - 2 * sqrt(2), a * e - 2]
    return value, [], sums


def hs93(a, b, c, d, e, f):
    first, second = a * d * (a + b + c), b * c * (a + 1.57 * b + d)
    limits = [
        2.07 - 0.001 * a * b * c * d * e * f,
        62e-5 * first * e**2 + 58e-5 * second * f**2 - 1,
    ]
    return first * (0.0204 + 0.0607 * e**2) + second * (0.0187 + 0.0437 * f**2), limits, []


def hs104(a, b, c, d, e, f, g, h):
    value = 0.4 * (a / g) ** 0.67 + 0.4 * (b / h) ** 0.67 + 10 - a - b
    limits = [
        0.0588 * e * g + 0.1 * a - 1,
        0.0588 * f * h + 0.1 * a + 0.1 * b - 1,
        4 * c / e + 2 / (c**0.71 * e) + 0.0588 * g / c**1.3 - 1,
        4 * d / f + 2 / (d**0.71 * f) + 0.0588 * h / d**1.3 - 1,
    ]
    return value, [*limits, 1 - value, value - 4.2], []


def hs9(a, b):
    return sin(np.pi * a / 12) * cos(np.pi * b / 16), [], [4 * a - 3 * b]


def _problem(function, low, high, optimum):
    def objective(x):
        value, constraints, equalities = function(*x)
        return er.Outcome(value, constraints=constraints, equalities=equalities)

    return er.studies.Problem(objective, er.Box(low, high), function.__name__, optimum=optimum)


PROBLEMS = [
    _problem(hs7, [-10] * 2, 10, -sqrt(3)),
    _problem(hs9, [-10] * 2, 10, -0.5),
    _problem(hs23, [-50] * 2, 50, 2),
    _problem(hs39, [-10] * 4, 10, -1),
    _problem(hs40, [-10] * 4, 10, -0.25),
    _problem(hs43, [-10] * 4, 10, -44),
    _problem(hs56, [-10] * 7, 10, -3.456),
    _problem(hs64, [1e-5] * 3, 1000, 6299.842428),
    _problem(hs66, [0] * 3, [100, 100, 10], 0.5181632741),
    _problem(hs71, [1] * 4, 5, 17.0140173),
    _problem(hs73, [0] * 4, 10, 29.894378),
    _problem(hs77, [-10] * 5, 10, 0.24150513),
    _problem(hs79, [-10] * 5, 10, 0.0787768209),
    _problem(hs93, [0] * 6, 20, 135.075961),
    _problem(hs104, [0.1] * 8, 10, 3.9511634396),
]
