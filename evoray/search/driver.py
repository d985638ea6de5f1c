"""Runs an engine to its end: batches go to a pool, outcomes to the journal and the history."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evoray.cluster.chunks import Done, Lost
from evoray.cluster.pool import Pool
from evoray.errors import ObjectiveError
from evoray.progress import log, progress_bar
from evoray.search.engine import Batch, Engine
from evoray.search.failures import Streak, require_usable_answers
from evoray.search.finals import FINALS_SHARE, early_reserve
from evoray.search.outcomes import CRASHED, TIMEOUT, Outcomes
from evoray.search.result import Result
from evoray.search.resume.recording import Recording
from evoray.search.workdirs import with_error_output
from evoray.searchers.auto import Auto


@dataclass(frozen=True)
class Watch:
    """When to stop early, and who is told of progress."""

    stop_at: float | None
    began: float
    max_time: float
    callback: Callable[[Result], object] | None
    show_progress: bool | None


class SearchInterrupted(KeyboardInterrupt):
    """Ctrl-C during a search; `result` holds what had finished."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"stopped after {result.evaluations} evaluations")
        self.result = result


class Driver:
    def __init__(self, engine: Engine, pool: Pool, recording: Recording | None, watch: Watch):
        self.engine, self.pool, self.recording, self.watch = engine, pool, recording, watch
        self.history = engine.history
        self._streak = Streak(self.history)
        self._advised = False
        self._evaluated = 0
        """By this call, and so not replayed."""

    def run(self) -> Result:
        engine, history = self.engine, self.history
        with progress_bar(engine.settings.budget, "search", self.watch.show_progress) as self._bar:
            try:
                while True:
                    for batch in engine.propose():
                        self._send(batch)
                    if engine.stopped:
                        break
                    counted = history.committed
                    if not engine.commit():
                        self._wait()
                    elif history.committed > counted:
                        self._review()
                self._require_working(ending=True)
            except KeyboardInterrupt:
                engine.halt("interrupted")
        result = engine.result()
        if self.recording:
            self.recording.finish(engine)
        if result.stopped == "interrupted":
            raise SearchInterrupted(result)
        return result

    def _send(self, batch: Batch) -> None:
        missing = self.recording.replay(batch, self.history) if self.recording else [batch]
        for first, points in missing:
            self.pool.submit(first, points)
        if replayed := len(batch.points) - sum(len(part.points) for part in missing):
            self.pool.skip(replayed)
            self._bar.update(replayed)

    def _seconds_left(self) -> float:
        watch = self.watch
        if watch.max_time == math.inf or self.engine.in_finals:
            return math.inf
        share = 1 - FINALS_SHARE if self.engine.settings.has_finals else 1
        return watch.began + share * watch.max_time - time.monotonic()

    def _wait(self) -> None:
        history, left = self.history, self._seconds_left()
        if left <= 0 and history.finished_until(history.admitted):
            self.engine.halt("max_time")
            self._confirm(early_reserve(self._evaluated, timed=True))
            return
        for done in self.pool.collect(left if left > 0 else np.inf):
            outcomes = _outcomes(done)
            if self.recording:
                self.recording.add(outcomes, done.items)
            history.record(outcomes)
            self._evaluated += len(outcomes)
            self._bar.update(len(outcomes))
            if outcomes.errors and history.best is None:
                require_usable_answers(history)

    def _confirm(self, count: int) -> None:
        """After a halt: a noisy search still has to find out what its best is worth."""
        if self.engine.needs_finals:
            self.pool.cancel()
            dropped = self.engine.begin_finals(count)
            if self.recording:
                self.recording.withdraw(dropped)

    def _review(self) -> None:
        history, watch = self.history, self.watch
        sign = -1 if history.maximize else 1
        if not self._bar.disable and np.isfinite(history.best_loss):
            self._bar.set_postfix_str(f"best {sign * history.best_loss:.6g}", refresh=False)
        if not self._advised and (shortfall := self.pool.shortfall()):
            self._advise(*shortfall)
        self._require_working(ending=False)
        answer = watch.callback(self.engine.result()) if watch.callback else None
        reached = watch.stop_at is not None and history.best_loss <= sign * watch.stop_at
        if (reached or answer is True or answer is np.True_) and not self.engine.in_finals:
            self.engine.stopped = "stop_at" if reached else "callback"
            self._confirm(early_reserve(history.committed, timed=False))

    def _require_working(self, ending: bool) -> None:
        """After many failures in a row, a point that worked tells an outage from a bad region."""
        history, streak = self.history, self._streak
        if not (streak.is_suspect(ending) and self._evaluated):
            return
        assert history.best is not None
        [probe] = evaluate_apart(self.pool, [(history.best, history.points.take([history.best]))])
        if not probe.errors:
            streak.clear()
            return
        self.engine.stopped, way_on = "failing", "Mend the cause"
        if self.recording:
            self.recording.finish(self.engine, failing_from=streak.first)
            way_on += " and resume: those points will be tried again"
        error = ObjectiveError(
            f"the last {history.committed - streak.first:,} evaluations failed, and so does a "
            f"point that worked before: {probe.errors[history.best]}. {way_on}"
        )
        error.result = self.engine.result()
        raise error

    def _advise(self, workers: int, share: float) -> None:
        self._advised = True
        settings = self.engine.settings
        if settings.budget - self.history.committed > 2 * workers:
            wanted = math.ceil(1.5 * settings.populations / share)
            remedy = (
                f"searcher=Auto(batch={min(workers, 256)}) would widen its steps"
                if isinstance(settings.searcher, Auto)
                else f"`populations={wanted}` would fill them, as would a larger population"
            )
            log.warning(
                f"evoray: this search keeps {share:.0%} of {workers} workers busy; {remedy}"
            )


def evaluate_apart(pool: Pool, jobs: Sequence[tuple[int, np.ndarray]]) -> list[Outcomes]:
    """Evaluate single points outside the budget and the history."""
    return [_outcomes(done) for done in pool.run_apart(jobs)]


def _outcomes(done: Done) -> Outcomes:
    lost = done.result
    if not isinstance(lost, Lost):
        return lost
    outcomes = Outcomes.of(done.first, np.zeros((len(done.items), 1)), done.seconds)
    kept = lost.late.files.get(done.first, {}) if lost.late else lost.salvaged or {}
    outcomes.files = {done.first: kept}
    for evaluation in range(done.first, done.first + len(done.items)):
        reason = with_error_output(lost.reason, kept)
        outcomes.fail(evaluation, reason, TIMEOUT if lost.timed_out else CRASHED)
    return outcomes
