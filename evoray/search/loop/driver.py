"""Runs an engine to its end: batches go to a pool, outcomes to the journal and the history."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from evoray.cluster import placement
from evoray.cluster.chunks import Done, Lost
from evoray.cluster.pool import Pool
from evoray.errors import ObjectiveError
from evoray.progress import log, progress_bar
from evoray.search.leaders import Front
from evoray.search.loop.asynchronous import AsynchronousEngine
from evoray.search.loop.engine import Batch, Engine
from evoray.search.loop.failures import Streak, require_usable_answers
from evoray.search.loop.finals import FINALS_SHARE, early_reserve
from evoray.search.loop.outlook import last_outlook, outlook
from evoray.search.outcomes import CRASHED, TIMEOUT, Outcomes
from evoray.search.result import Result
from evoray.search.resume.recording import Recording
from evoray.search.stopping.reporter import Watched
from evoray.search.workdirs import with_error_output
from evoray.searchers.parts.batches import can_be_asked_any_time


@dataclass(frozen=True)
class Watch:
    """When to stop early, and who is told of progress."""

    stop_at: float | None = None
    began: float = 0.0
    max_time: float = math.inf
    callback: Callable[[Result], object] | None = None
    show_progress: bool | None = False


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
        self._front = Front(self.history)
        self._advised = False
        self._evaluated = 0
        """By this call, and so not replayed."""
        self._fruitless_ask: object = None

    def run(self) -> Result:
        engine = self.engine
        show = False if placement.inside_task else self.watch.show_progress
        with progress_bar(engine.settings.budget, "evaluations", show, "search") as self._bar:
            self._bar.deadline = self.watch.began + self.watch.max_time
            self._bar.facts = partial(outlook, self.history, self.pool, engine.settings.noisy)
            if self.recording:
                self.recording.heartbeat.follow(self._bar)
            try:
                if isinstance(engine, AsynchronousEngine):
                    self._take_over(engine)
                while True:
                    for batch in self._ask() if engine.asynchronous else engine.propose():
                        self._send(batch)
                    if engine.stopped:
                        break
                    if (counted := engine.commit()) is None:
                        self._wait()
                        counted = engine.commit()
                    if counted:
                        self._streak.note(counted)
                        self._review()
                self._require_working(ending=True)
            except KeyboardInterrupt:
                engine.halt("interrupted")
            except ObjectiveError as error:
                error.result = None if self.history.best is None else engine.result()
                raise
        result = engine.result()
        if self.recording:
            self.recording.finish(engine)
            self._bar.facts = partial(last_outlook, result, self.history)
        if result.stopped == "interrupted":
            raise SearchInterrupted(result)
        return result

    def _take_over(self, engine: AsynchronousEngine) -> None:
        """Go on with what a replayed search had in flight."""
        self.pool.skip(self.history.paid)
        self._bar.skip(self.history.paid)
        for batch in engine.unfinished():
            self._submit(*batch)
        if self.history.evaluations:
            self._review()

    def _ask(self) -> list[Batch]:
        """A point for each free worker. The journal gets the ask before any of its outcomes."""
        count, workers = self.pool.demand()
        ask = count, workers, self.history.evaluations, self.history.admitted
        if count == 0 or self.engine.stopped or ask == self._fruitless_ask:
            return []
        batches = self.engine.propose(count, workers)
        self._fruitless_ask = ask
        if self.recording:
            self.recording.note("ask", count=count, workers=workers, until=self.history.admitted)
        return batches

    def _send(self, batch: Batch) -> None:
        missing = self.recording.replay(batch) if self.recording else [batch]
        for first, points in missing:
            self._submit(first, points)
        if self.recording and (replayed := len(batch.points) - sum(len(m.points) for m in missing)):
            self.pool.skip(replayed)
            self._bar.skip(replayed)

    def _submit(self, first: int, points: np.ndarray) -> None:
        if self.engine.settings.reports:
            self.pool.submit(first, Watched(points, self.engine.stopping_rule()))
        else:
            self.pool.submit(first, points)

    def _seconds_left(self) -> float:
        watch = self.watch
        if watch.max_time == math.inf or self.engine.in_finals:
            return math.inf
        share = 1 - FINALS_SHARE if self.engine.has_finals else 1
        return watch.began + share * watch.max_time - time.monotonic()

    def _wait(self) -> None:
        history, left = self.history, self._seconds_left()
        if left <= 0 and (history.evaluations or self._has_a_prefix()):
            self.engine.halt("max_time")
            self._confirm(early_reserve(self._evaluated, timed=True))
            return
        for done in self.pool.collect(left if left > 0 else np.inf):
            outcomes = _outcomes(done)
            if history.prior:
                history.prior.require_alike(outcomes)
            if self.recording:
                self.recording.add(outcomes, np.asarray(done.items))
            self.engine.record(outcomes)
            self._evaluated += len(outcomes)
            self._bar.update(len(outcomes))
            if outcomes.errors and (history.best is None or history.best < history.free):
                require_usable_answers(history)

    def _has_a_prefix(self) -> bool:
        history = self.history
        return history.finished_until(history.admitted) > history.committed

    def _confirm(self, count: int) -> None:
        """After a halt: a noisy search still has to find out what its best is worth."""
        if self.engine.needs_finals:
            self.pool.cancel()
            reason, dropped = self.engine.stopped, self.engine.begin_finals(count)
            self._fruitless_ask = None
            if self.recording:
                self.recording.withdraw(dropped)
                self.recording.note(
                    "finals", reason=reason, first=self.history.admitted, count=count
                )

    def _review(self) -> None:
        history, watch = self.history, self.watch
        sign = -1 if history.maximize else 1
        if not self._advised and (shortfall := self.pool.shortfall()):
            self._advise(*shortfall)
        self._require_working(ending=False)
        answer = watch.callback(self.engine.result(self._front)) if watch.callback else None
        reached = watch.stop_at is not None and history.best_loss <= sign * watch.stop_at
        if (reached or answer is True or answer is np.True_) and not self.engine.in_finals:
            self.engine.stopped = "stop_at" if reached else "callback"
            self._confirm(early_reserve(history.paid, timed=False))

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
            self.recording.finish(self.engine, failing_from=min(streak.ids))
            way_on += " and resume: those points will be tried again"
        raise ObjectiveError(
            f"the last {len(streak.ids):,} evaluations failed, and so does a "
            f"point that worked before: {probe.errors[history.best]}. {way_on}"
        )

    def _advise(self, workers: int, share: float) -> None:
        self._advised = True
        settings = self.engine.settings
        if settings.budget - self.history.paid <= 2 * workers:
            return
        if not can_be_asked_any_time(settings.searcher):
            remedy = (
                "its searcher waits for each batch, so it needs larger batches, "
                f"`populations={math.ceil(1.5 * settings.populations / share)}`, or ask and tell"
            )
        elif not self.engine.asynchronous:
            remedy = (
                "each batch waits for its slowest member. `asynchronous=True` never waits; where "
                "one seed must give one result, a larger population waits less"
            )
        else:
            return
        log.warning(f"evoray: this search keeps {share:.0%} of {workers} workers busy: {remedy}")


def evaluate_apart(pool: Pool, jobs: Sequence[tuple[int, np.ndarray]]) -> list[Outcomes]:
    """Evaluate single points outside the budget and the history."""
    return [_outcomes(done) for done in pool.run_apart(jobs)]


def _outcomes(done: Done) -> Outcomes:
    lost = done.result
    if not isinstance(lost, Lost):
        return lost
    outcomes = Outcomes(done.first, np.zeros((len(done.items), 1)), done.seconds / len(done.items))
    kept = lost.late.files.get(done.first, {}) if lost.late else lost.salvaged or {}
    outcomes.files = {done.first: kept}
    for evaluation in range(done.first, done.first + len(done.items)):
        reason = with_error_output(lost.reason, kept)
        outcomes.fail(evaluation, reason, TIMEOUT if lost.timed_out else CRASHED)
    return outcomes
