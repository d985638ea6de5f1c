"""A comparison in its run folder: the plan as JSON, and a journal record for each run."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evoray.errors import StorageError
from evoray.storage import RunFolder
from evoray.studies.anytime import Trace
from evoray.studies.comparison_parts import Entry, Run
from evoray.studies.comparison_result import Comparison

PLAN, BIAS = "comparison.json", "bias.json"
_PLANNED = "searchers", "descriptions", "repeats", "seed", "alpha", "versions"
_NUMBERS = "seed", "value", "score", "evaluations", "failures", "seconds"

Position = tuple[int, int, int]


@dataclass(frozen=True)
class Records:
    folder: RunFolder

    def write_plan(self, plan: Comparison) -> None:
        stored = {name: getattr(plan, name) for name in _PLANNED}
        entries = [entry._asdict() for entry in plan.entries]
        self.folder.write_json(PLAN, {**stored, "entries": entries})

    def append(self, position: Position, run: Run) -> None:
        meta = {"position": position, **{name: getattr(run, name) for name in _NUMBERS}}
        landmarks = {} if run.landmarks is None else {"landmarks": run.landmarks}
        self.folder.append(meta, **run.trace._asdict(), **landmarks)

    def descriptions(self) -> list[str]:
        return self.folder.read_json(PLAN)["descriptions"] if self.folder.exists(PLAN) else []

    def finish(self, comparison: Comparison) -> None:
        if comparison.bias is not None:
            self.folder.write_json(BIAS, comparison.bias.to_dict("list"))
        self.folder.write_json("result.json", comparison.summary())

    def read(self) -> dict[Position, Run]:
        runs = {}
        for meta, arrays in self.folder.records():
            numbers: list[Any] = [math.nan if meta[n] is None else meta[n] for n in _NUMBERS]
            trace = Trace(arrays["evaluations"], arrays["losses"])
            runs[tuple(meta["position"])] = Run._make([*numbers, trace, arrays.get("landmarks")])
        return runs


def load_comparison(location: Any) -> Comparison:
    """The comparison in a run folder. Of an unfinished one, the repeats that are complete."""
    folder = RunFolder.read(location)
    if folder.kind != "compare":
        raise StorageError(f"{location} holds a run of {folder.kind}, not a comparison")
    stored, runs = folder.read_json(PLAN), Records(folder).read()
    entries = [Entry(**entry) for entry in stored["entries"]]
    counts = np.bincount([repeat for *_, repeat in runs], minlength=stored["repeats"] + 1)
    complete = counts == len(entries) * len(stored["searchers"])
    repeats = min(int(np.append(complete, False).argmin()), stored["repeats"])
    if repeats == 0:
        raise StorageError(f"the comparison in {location} has not finished a repeat yet; resume it")
    results = {position: run for position, run in runs.items() if position[2] < repeats}
    planned = Comparison(entries=entries, results=results, **{n: stored[n] for n in _PLANNED})
    bias = pd.DataFrame(folder.read_json(BIAS)) if folder.exists(BIAS) else None
    return replace(planned, repeats=repeats, missing_repeats=planned.repeats - repeats, bias=bias)
