"""A check that a searcher does not owe its results to where test functions keep their optimum.

Many published optimizers drift to zero or to the middle of the box (Kudela, Nature Machine
Intelligence 4, 2022). Each is run on the same landscapes with the optimum in three places.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from evoray.spaces import Box
from evoray.studies.comparison import statistics
from evoray.studies.comparison.problems import Problem
from evoray.studies.comparison.result import Comparison

DIM, HALF_WIDTH, BUDGET, REPEATS = 10, 5.0, 1000, 10
PLACES = CENTRED, BOX_MOVED, OPTIMUM_MOVED = "centred", "box-moved", "optimum-moved"
SUSPICIOUS_RATIO = 10
"""Moving the optimum towards a wall costs any searcher a little, but not a factor of ten."""


def _sphere(z: np.ndarray) -> np.ndarray:
    return (z**2).sum(axis=1)


def _cone(z: np.ndarray) -> np.ndarray:
    return np.abs(z).sum(axis=1)


def _rastrigin(z: np.ndarray) -> np.ndarray:
    return (z**2 + 10 * (1 - np.cos(2 * np.pi * z))).sum(axis=1)


def _moved(landscape: Callable, optimum: np.ndarray, points: np.ndarray) -> np.ndarray:
    return landscape(points - optimum)


@dataclass(frozen=True)
class Probe:
    landscape: Callable[[np.ndarray], np.ndarray]
    place: str

    def build(self, repeat: int, seed: int) -> Problem:
        rng = np.random.default_rng([seed, 1])  # apart from the searcher's own draws
        shift = rng.choice([-1, 1], DIM) * rng.uniform(0.2, 0.6, DIM) * HALF_WIDTH
        middle = 10 * shift if self.place == BOX_MOVED else np.zeros(DIM)
        optimum = shift if self.place == OPTIMUM_MOVED else middle
        return Problem(
            partial(_moved, self.landscape, optimum),
            Box(middle - HALF_WIDTH, middle + HALF_WIDTH),
            self.landscape.__name__.lstrip("_"),
            optimum=0.0,
            vectorized=True,
        )


def probes(place: str) -> list[Probe]:
    """They have the same names in every place, and so the same seeds."""
    return [Probe(landscape, place) for landscape in (_sphere, _cone, _rastrigin)]


def bias_table(probed: list[Comparison]) -> pd.DataFrame:
    """From a comparison for each of `PLACES`: how many times larger the errors get on moving."""
    rows = []
    for searcher in probed[0].searchers:
        runs = (place.runs[place.runs["searcher"] == searcher] for place in probed)
        centred, *moved = (np.log10(own["score"].to_numpy()) for own in runs)
        ratios = np.array([10 ** (errors.mean() - centred.mean()) for errors in moved])
        p = statistics.holm(np.array([statistics.signed_rank(centred, e).p for e in moved]))
        to_origin, to_centre = (ratios >= SUSPICIOUS_RATIO) & (p <= probed[0].alpha)
        verdict = "biased towards the centre of the box" if to_centre else "no bias found"
        rows.append(
            {
                "searcher": searcher,
                "box_moved": ratios[0],
                "p_box_moved": p[0],
                "optimum_moved": ratios[1],
                "p_optimum_moved": p[1],
                "biased": to_origin or to_centre,
                "verdict": "biased towards the origin" if to_origin else verdict,
            }
        )
    return pd.DataFrame(rows)
