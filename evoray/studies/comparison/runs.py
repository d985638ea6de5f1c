"""What a comparison keeps of each problem and of each run."""

import math
from typing import Any, NamedTuple

import numpy as np

from evoray.search.trace import Trace
from evoray.storage.resumable import Record, ResumableMap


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
    busy: float = math.nan
    """By the clock, the share of the workers' time that went into evaluations."""
    landmarks: np.ndarray | None = None
    """In the first repeat, the best and the first success: id, violation, value, verdict, point."""


_NUMBERS = [name for name in Run._fields if name not in ("trace", "landmarks")]


def _encode(run: Run) -> Record:
    landmarks = {} if run.landmarks is None else {"landmarks": run.landmarks}
    return {name: getattr(run, name) for name in _NUMBERS}, run.trace._asdict() | landmarks


def _decode(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Run:
    numbers: Any = {name: math.nan if meta.get(name) is None else meta[name] for name in _NUMBERS}
    return Run(**numbers, landmarks=arrays.pop("landmarks", None), trace=Trace(**arrays))


Position = tuple[int, int, int]
"""A run's problem, searcher and repeat."""
RUNS: ResumableMap[Position, Run] = ResumableMap("position", _encode, _decode)
