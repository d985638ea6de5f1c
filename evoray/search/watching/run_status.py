"""How a run stands, as plain values and as text."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

from evoray.progress.wording import abridged, best_of, duration, printable, progress_of, summary_of
from evoray.storage.plain import plain

SHOWN_REASONS = 5
ENDINGS = {
    "budget": "the budget is spent",
    "exhausted": "no untried point is left",
    "stop_at": "the target value was reached",
    "max_time": "the time limit was reached",
    "callback": "the callback stopped it",
    "failing": "the objective stopped working",
    "killed": "its process was killed, or its machine was lost",
}


@dataclass(frozen=True, repr=False)
class RunStatus:
    """The state of a run at one moment, as `status` returns it. What is not known is None.

    Attributes:
        location: The run's folder or URL.
        kind: The kind of run, such as "search" or "select".
        state: "running", "finished", "interrupted", "failed", "waiting" (for an ask or a tell),
            "pending" (a job that has not begun) or, in a list of runs, "damaged".
        reason: Why it ended: a value of `Result.stopped`, "killed", or the text of an error.
        done: How many of `total` have finished.
        total: A search's budget, or the size of another run's present stage.
        unit: What those count, such as "evaluations" or "folds".
        seconds: How long it has run since it was started or last resumed.
        seconds_left: While it runs, the time to its end at its recent pace.
        stalled: The seconds since its last result, if that is far longer than usual.
        updated: When its writer was last heard of, in Unix time.
        busy: How many workers have work; by ask and tell, how many candidates await a result.
        workers: How many workers there are.
        value: The best value so far; with several objectives, that of the first.
        objective: With several objectives, the name of the first.
        best: The point that gave `value`.
        feasible: With constraints, whether that point meets them.
        noisy: Whether the search is noisy. `value` is then one draw until `interval` is known.
        interval: The 95% interval of a noisy search's confirmed value.
        front: With several objectives, how many points the Pareto front has.
        failures: How many evaluations failed.
        failure_reasons: How many failed for each of the 20 most common reasons, with # for
            a number that varies.
        damaged: How many damaged records of the journal were skipped.
        resume: How to go on with a run that has not finished.
    """

    location: str
    kind: str | None
    state: str
    reason: str | None = None
    done: int | None = None
    total: int | None = None
    unit: str | None = None
    seconds: float | None = None
    seconds_left: float | None = None
    updated: float | None = None
    busy: int | None = None
    workers: int | None = None
    value: float | None = None
    objective: str | None = None
    best: Any = None
    feasible: bool | None = None
    noisy: bool = False
    interval: tuple[float, float] | None = None
    front: int | None = None
    failures: int | None = None
    failure_reasons: dict[str, int] = field(default_factory=dict)
    damaged: int = 0
    resume: str | None = None
    stalled: float | None = None

    def line(self) -> str:
        """The progress in one line, without the state."""
        return summary_of(vars(self)) or abridged(self.reason or "")

    def __repr__(self) -> str:
        return "\n".join(f"{name:<10} {printable(text)}" for name, text in self._rows() if text)

    def _rows(self) -> list[tuple[str, Any]]:
        reason = self.reason and ENDINGS.get(self.reason, abridged(self.reason))
        return [
            ("run", self.location + f" ({self.kind})" * bool(self.kind)),
            ("state", ": ".join(filter(None, [self.state, reason]))),
            ("progress", self.done is not None and progress_of(vars(self))),
            *self._findings(),
            *self._failures(),
            ("damaged", self.damaged and f"{self.damaged:,} of the journal's records"),
            ("workers", self.workers and f"{self.busy or 0:,} of {self.workers:,} busy"),
            ("open", not self.workers and self.busy and f"{self.busy:,} awaiting a result"),
            *self._times(),
            ("go on", self.resume),
        ]

    def _findings(self) -> list[tuple[str, Any]]:
        best = self.value is not None and best_of(vars(self))
        if self.interval:
            best = f"{best}, 95% interval {self.interval[0]:.6g} to {self.interval[1]:.6g}"
        if self.objective:
            best = f"{self.objective} = {best}"
        if self.value is None and self.best is not None:
            best = "not yet confirmed by repeats"
        point = self.best is not None and json.dumps(plain(self.best), ensure_ascii=False)
        front = self.front is not None and f"{self.front:,} point{'s' * (self.front != 1)}"
        return [("front", front), ("best", best), ("at", point and abridged(point, 2000))]

    def _failures(self) -> list[tuple[str, Any]]:
        common = list(self.failure_reasons.items())[:SHOWN_REASONS]
        others = (self.failures or 0) - sum(count for _, count in common)
        common += [("other reasons", others)] * bool(common and others)
        rows = [("", f"{count:>5,}  {abridged(reason)}") for reason, count in common]
        return [("failures", self.failures is not None and f"{self.failures:,}"), *rows]

    def _times(self) -> list[tuple[str, Any]]:
        if self.state != "running":
            moment = self.updated and time.localtime(self.updated)
            return [("last seen", moment and time.strftime("%Y-%m-%d %H:%M:%S", moment))]
        left, unknown = self.seconds_left, "not known" if self.stalled else "not known yet"
        return [
            ("running", self.seconds is not None and f"for {duration(self.seconds)}"),
            ("stalled", self.stalled and f"no result for {duration(self.stalled)}"),
            ("time left", unknown if left is None else f"about {duration(max(left, 1))}"),
        ]
