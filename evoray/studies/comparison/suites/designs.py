"""Classic problems of mechanical design, each with named constraints and a known optimum."""

import math
from typing import Any

import numpy as np

from evoray.search.outcome import Outcome
from evoray.spaces import Box, Integer, Real
from evoray.studies.comparison.problems import Problem

Design = dict[str, float]

# Two square bays, 360 inches wide. The last two joints are on the wall.
JOINTS = 360.0 * np.array([[2, 1], [2, 0], [1, 1], [1, 0], [0, 1], [0, 0]])
BARS = np.array([[4, 2], [2, 0], [5, 3], [3, 1], [2, 3], [0, 1], [4, 3], [5, 2], [2, 1], [3, 0]])


def designs() -> list[Problem]:
    """Return eight constrained engineering designs with known optima, as problems for `compare`."""
    sizes = {"radius": Real(10, 200), "length": Real(10, 200)}
    any_plate, stock_plate = Real(0.0625, 6.1875), Real(0.0625, 6.1875, step=0.0625)
    coil = {"wire": Real(0.05, 2), "diameter": Real(0.25, 1.3), "coils": Real(2, 15)}
    joint = {
        "weld": Real(0.1, 2),
        "overlap": Real(0.1, 10),
        "height": Real(0.1, 10),
        "width": Real(0.1, 2),
    }
    gears = {
        "face": Real(2.6, 3.6),
        "module": Real(0.7, 0.8),
        "teeth": Integer(17, 28),
        "length 1": Real(7.3, 8.3),
        "length 2": Real(7.3, 8.3),
        "shaft 1": Real(2.9, 3.9),
        "shaft 2": Real(5, 5.5),
    }
    rows: list[tuple[str, Any, Any, float]] = [
        ("pressure vessel", vessel, {"shell": any_plate, "head": any_plate, **sizes}, 5885.332774),
        ("stock vessel", vessel, {"shell": stock_plate, "head": stock_plate, **sizes}, 6059.714335),
        ("spring", spring, coil, 0.01266523279),
        ("welded beam", welded_beam, joint, 1.724852309),
        ("speed reducer", speed_reducer, gears, 2994.471066),
        ("cantilever", cantilever, Box([0.01] * 5, 100), 1.339956361),
        ("three-bar truss", three_bar_truss, Box([0.001] * 2, 1), 263.8958434),
        ("ten-bar truss", ten_bar_truss, Box([0.1] * 10, 35), 5060.853660),
    ]
    return [Problem(function, space, name, optimum=best) for name, function, space, best in rows]


def vessel(x: Design) -> Outcome:
    """The cost of a cylinder with round heads (Sandgren, 1990)."""
    shell, head, radius, length = x["shell"], x["head"], x["radius"], x["length"]
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    welding = shell**2 * (3.1661 * length + 19.84 * radius)
    limits = {
        "shell stress": 0.0193 * radius - shell,
        "head stress": 0.00954 * radius - head,
        "volume": 1_296_000 - math.pi * radius**2 * (length + 4 / 3 * radius),
    }
    return Outcome(material + welding, constraints=limits)


def spring(x: Design) -> Outcome:
    """The weight of a coil spring (Arora, 1989)."""
    wire, diameter, coils = x["wire"], x["diameter"], x["coils"]
    torsion = diameter * (4 * diameter - wire) / (12566 * wire**3 * (diameter - wire))
    limits = {
        "deflection": 1 - diameter**3 * coils / (71785 * wire**4),
        "shear": torsion + 1 / (5108 * wire**2) - 1,
        "surge": 1 - 140.45 * wire / (diameter**2 * coils),
        "outer diameter": (diameter + wire) / 1.5 - 1,
    }
    return Outcome((coils + 2) * diameter * wire**2, constraints=limits)


def welded_beam(x: Design) -> Outcome:
    """The cost of a bar that is welded to a wall and loaded at its end (Coello, 2000)."""
    weld, overlap, height, width = x["weld"], x["overlap"], x["height"], x["width"]
    load, span, young, rigidity = 6000, 14, 30e6, 12e6
    throat, arm = math.sqrt(2) * weld * overlap, math.hypot(overlap, weld + height) / 2
    polar_moment = 2 * throat * (overlap**2 / 12 + (weld + height) ** 2 / 4)
    direct, twist = load / throat, load * (span + overlap / 2) * arm / polar_moment
    critical = 4.013 * young * height * width**3 / (6 * span**2)
    critical *= 1 - height / (2 * span) * math.sqrt(young / (4 * rigidity))
    bar = 0.04811 * height * width * (span + overlap)
    limits = {
        "shear": math.sqrt(direct**2 + direct * twist * overlap / arm + twist**2) - 13_600,
        "bending": 6 * load * span / (width * height**2) - 30_000,
        "widest weld": weld - width,
        "narrowest weld": 0.125 - weld,
        "cost": 0.10471 * weld**2 + bar - 5,
        "deflection": 4 * load * span**3 / (young * height**3 * width) - 0.25,
        "buckling": load - critical,
    }
    return Outcome(1.10471 * weld**2 * overlap + bar, constraints=limits)


def speed_reducer(x: Design) -> Outcome:
    """The weight of a gearbox with two shafts (Golinski, 1973)."""
    face, module, teeth = x["face"], x["module"], x["teeth"]
    pitch = module * teeth
    weight = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    limits = {
        "tooth bending": 27 / (face * module * pitch) - 1,
        "tooth surface": 397.5 / (face * pitch**2) - 1,
        "pitch": pitch / 40 - 1,
        "narrowest face": 5 * module / face - 1,
        "widest face": face / (12 * module) - 1,
    }
    for number, torque, strength, seat in (1, 16.9e6, 110, 1.5), (2, 157.5e6, 85, 1.1):
        length, shaft = x[f"length {number}"], x[f"shaft {number}"]
        weight += shaft**2 * (7.4777 * shaft + 0.7854 * length - 1.508 * face)
        moment = math.sqrt((745 * length / pitch) ** 2 + torque)
        limits[f"deflection {number}"] = 1.93 * length**3 / (pitch * shaft**4) - 1
        limits[f"stress {number}"] = moment / (strength * shaft**3) - 1
        limits[f"bearing {number}"] = (seat * shaft + 1.9) / length - 1
    return Outcome(weight, constraints=limits)


def cantilever(sides: np.ndarray) -> Outcome:
    """The weight of a beam of five hollow squares (Svanberg, 1987)."""
    deflection = (np.array([61, 37, 19, 7, 1]) / sides**3).sum()
    return Outcome(0.0624 * sides.sum(), constraints={"deflection": deflection - 1})


def three_bar_truss(areas: np.ndarray) -> Outcome:
    """The volume of two equal slanting bars and an upright one (Nowacki, 1974)."""
    outer, middle = areas
    stiffness = math.sqrt(2) * outer**2 + 2 * outer * middle
    limits = {
        "left stress": 2 * (math.sqrt(2) * outer + middle) / stiffness - 2,
        "middle stress": 2 / (outer + math.sqrt(2) * middle) - 2,
        "right stress": 2 * middle / stiffness - 2,
    }
    return Outcome(100 * (2 * math.sqrt(2) * outer + middle), constraints=limits)


def ten_bar_truss(areas: np.ndarray) -> Outcome:
    """The weight of a truss with a load on each lower joint (Schmit and Farshi, 1974)."""
    spans = JOINTS[BARS[:, 1]] - JOINTS[BARS[:, 0]]
    lengths, ends = np.hypot(*spans.T), np.eye(6)[BARS[:, 1]] - np.eye(6)[BARS[:, 0]]
    stretches = (ends[:, :4, None] * (spans / lengths[:, None])[:, None]).reshape(10, 8)
    stiffness = stretches.T * (1e4 * areas / lengths) @ stretches
    shifts = np.linalg.solve(stiffness, [0, 0, 0, -100, 0, 0, 0, -100])
    stresses = 1e4 * stretches @ shifts / lengths
    limits = {f"stress {bar}": abs(stress) - 25 for bar, stress in enumerate(stresses, 1)}
    limits |= {f"sag {joint}": abs(sag) - 2 for joint, sag in enumerate(shifts[1::2], 1)}
    return Outcome(0.1 * areas @ lengths, constraints=limits)
