"""Real problems without constraints, some with printed digits, failures, noise or integers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evoray.errors import check_choice
from evoray.spaces import Box, Integer, Real
from evoray.studies.comparison.problems import Problem
from evoray.studies.comparison.suites import engineering, fitting, simulations

JUDGING_SEEDS = range(2**31, 2**31 + 200)
"""Above any seed that a search gives an evaluation."""


def _printed(objective: Callable[[Any], float]) -> Callable[[Any], float]:
    """With six digits, as a program prints its result."""
    return lambda point: float(f"{objective(point):.6g}")


def _single(objective: Callable[[Any], float]) -> Callable[[Any], float]:
    return lambda point: float(np.float32(objective(point)))


def _integers(count: int, low: int, high: int, prefix: str = "n") -> dict[str, Any]:
    return {f"{prefix}{index}": Integer(low, high) for index in range(count)}


def _network(data: tuple[np.ndarray, np.ndarray], hidden: int, bound: float) -> tuple[Any, Box]:
    loss, weights = fitting.network(*data, hidden)
    return loss, Box([-bound] * weights, bound)


def _noisy(simulate: Callable[[Any, int], float], space: Any) -> tuple[Any, ...]:
    def saving(point: Any) -> float:
        return -float(np.mean([simulate(point, seed) for seed in JUDGING_SEEDS]))

    return simulate, space, {"noisy": True, "judge": saving, "judged_by": "minus the mean cost"}


RECIPES: dict[str, Callable[[], tuple[Any, ...]]] = {
    "predator-prey": lambda: (
        _printed(fitting.predator_prey()),
        Box([0.05] * 4 + [0.5] * 2, [3, 2, 3, 2, 20, 20]),
    ),
    "neuron": lambda: (
        _single(fitting.neuron()),
        Box([-2, -2, 0.5, -1, -3, -3], [2, 2, 12, 2, 3, 3]),
    ),
    "fm-sound": lambda: (fitting.fm_sound(), Box([-6.4] * 6, 6.35)),
    "spectrum": lambda: (
        _printed(fitting.spectrum()),
        Box(np.repeat([0, 0, 0.3], 5), np.repeat([10, 100, 15], 5)),
    ),
    "iris-network": lambda: _network(fitting.flowers(), 4, 5),
    "spiral-network": lambda: _network(fitting.spirals(), 8, 8),
    "atoms": lambda: (engineering.atoms, Box([-2] * 24, 2)),
    "packing": lambda: (engineering.packing, Box([0] * 18, 1)),
    "radar": lambda: (lambda x: engineering.radar(x), Box([0] * 12, 2 * np.pi)),
    "antenna": lambda: (
        engineering.antenna,
        Box(np.repeat([0.3, 0.05], 8), np.repeat([1.2, 1], 8)),
    ),
    "wind-farm": lambda: (engineering.wind_farm, Box([0] * 24, 700)),
    "coating": lambda: (_printed(engineering.coating), Box([0] * 10, 250)),
    "controllers": lambda: (
        _printed(engineering.controllers),
        Box([0, 0, 0, -0.6, -0.15, -1], [2, 0.4, 2, 0, 0, 0]),
    ),
    "dispatch": lambda: (
        engineering.dispatch,
        _integers(4, 40, 180) | {f"p{index}": Real(40, 360) for index in range(6)},
    ),
    "digital-filter": lambda: (engineering.digital_filter, _integers(12, -128, 127)),
    "gears": lambda: (engineering.gears, _integers(4, 12, 60)),
    "inventory": lambda: _noisy(simulations.inventory, Box([0] * 6, 600)),
    "call-centre": lambda: _noisy(simulations.call_centre, _integers(8, 1, 25)),
}


@dataclass(frozen=True)
class RealProblem:
    name: str

    def __post_init__(self) -> None:
        check_choice("a real problem", self.name, tuple(RECIPES))

    def build(self, repeat: int, seed: int) -> Problem:
        objective, space, *options = RECIPES[self.name]()
        return Problem(objective, space, self.name, **(options[0] if options else {}))


def real_problems(names: str | Iterable[str] = tuple(RECIPES)) -> list[RealProblem]:
    """Return fits, networks, layouts, controllers and simulations as problems for `compare`.

    Args:
        names: Which problems to return; by default all.
    """
    return [RealProblem(name) for name in ([names] if isinstance(names, str) else names)]
