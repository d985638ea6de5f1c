"""Runs an engine to its end: batches go to a pool, outcomes to the journal and the history."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evoray.cluster.chunks import Done, Lost
from evoray.cluster.pool import Pool
from evoray.progress import log, progress_bar
from evoray.search.engine import Batch, Engine
from evoray.search.outcomes import CRASHED, TIMEOUT, Outcomes
from evoray.search.recording import Recording
from evoray.search.result import Result


@dataclass(frozen=True)
class Watch:
    """When to stop early, and who is told of progress."""

    stop_at: float | None
    deadline: float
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
        self._advised = False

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
        self._bar.update(len(batch.points) - sum(len(part.points) for part in missing))

    def _wait(self) -> None:
        history = self.history
        left = self.watch.deadline - time.monotonic()
        if left <= 0 and history.finished_until(history.admitted):
            self.engine.halt("max_time")
            return
        for done in self.pool.collect(left if left > 0 else np.inf):
            outcomes = _outcomes(done)
            if self.recording:
                self.recording.add(outcomes, done.items)
            history.record(outcomes)
            self._bar.update(len(done.items))

    def _review(self) -> None:
        history, watch = self.history, self.watch
        sign = -1 if history.maximize else 1
        if not self._bar.disable and np.isfinite(history.best_loss):
            self._bar.set_postfix_str(f"best {sign * history.best_loss:.6g}", refresh=False)
        if not self._advised and (shortfall := self.pool.shortfall()):
            self._advise(*shortfall)
        answer = watch.callback(self.engine.result()) if watch.callback else None
        if watch.stop_at is not None and history.best_loss <= sign * watch.stop_at:
            self.engine.stopped = "stop_at"
        elif answer is True or answer is np.True_:
            self.engine.stopped = "callback"

    def _advise(self, workers: int, share: float) -> None:
        self._advised = True
        settings = self.engine.settings
        if settings.budget - self.history.committed > 2 * workers:
            wanted = math.ceil(1.5 * settings.populations / share)
            log.warning(
                f"evoray: this search keeps {share:.0%} of {workers} workers busy; "
                f"populations={wanted} (--populations {wanted}) would fill them, "
                "as would a searcher with a larger population"
            )


def _outcomes(done: Done) -> Outcomes:
    if not isinstance(done.result, Lost):
        return done.result
    count = len(done.items)
    outcomes = Outcomes.of(done.first, np.zeros((count, 1)), done.seconds)
    for evaluation in range(done.first, done.first + count):
        outcomes.fail(evaluation, done.result.reason, TIMEOUT if done.result.timed_out else CRASHED)
    return outcomes
