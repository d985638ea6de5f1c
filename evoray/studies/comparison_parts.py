"""What a comparison keeps of each problem and of each run."""

from typing import NamedTuple

import numpy as np

from evoray.studies.anytime import Trace


class Entry(NamedTuple):
    name: str
    dim: int
    budget: int
    maximize: bool
    measure: str
    """"value", "error" (distance from a known optimum) or the name of a judge's score."""

    @property
    def judged(self) -> bool:
        return self.measure not in ("value", "error")

    @property
    def sign(self) -> int:
        """-1 where a larger score is better, as a judge's always is."""
        return -1 if self.judged or (self.maximize and self.measure == "value") else 1


class Run(NamedTuple):
    """One searcher on one problem, once."""

    seed: int
    value: float
    score: float
    """In the problem's measure. Like `value`, it is NaN if the run found nothing usable."""
    evaluations: int
    failures: int
    seconds: float
    trace: Trace
    """Errors where the measure is "error"; else values, negated when maximising."""
    landmarks: np.ndarray | None = None
    """In the first repeat, the best and the first success: id, violation, value, verdict, point."""
