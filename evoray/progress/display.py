"""Showing the stages under way: a bar on a terminal, and elsewhere a plain line now and then.

A thread does it, so the work pays nothing, and lines go on while an evaluation takes hours.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from evoray.progress.stage import Stage
from evoray.progress.wording import abridged, duration, printable, summary_of

TICK_SECONDS = 0.25
FIRST_BAR_SECONDS = 1.0
FIRST_LINE_SECONDS, LONGEST_GAP_SECONDS = 10.0, 300.0
UNCOUNTED_SECONDS = 30.0
"""Work that has no stage to show is mentioned only after this long."""
BAR = "{percentage:3.0f}%|{bar:12}| {desc}"


class _Ticker(threading.Thread):
    """Calls `tick` under `lock`. It never waits for the lock, so the lock's holder can stop it."""

    def __init__(self, tick: Callable[[], None], lock: "threading.RLock") -> None:
        super().__init__(name="evoray-progress", daemon=True)
        self._tick, self._lock, self._stopped = tick, lock, threading.Event()

    def run(self) -> None:
        while not self._stopped.wait(TICK_SECONDS):
            if self._lock.acquire(blocking=False):
                # The stream may have closed, and the work changes its state as it is read.
                with suppress(Exception):
                    self._tick()
                self._lock.release()

    def stop(self) -> None:
        self._stopped.set()
        # The garbage collector may end an abandoned `run_tasks` on this very thread.
        if self.is_alive() and self is not threading.current_thread():
            self.join()


class Display:
    """A process has one, for all its stages, however they nest."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.listeners: list[tuple[int, Callable[[Stage], None]]] = []
        """Each is told of the stages that begin in one thread."""
        self._shown: list[Stage | str] = []
        self._bar: Any = None
        self._ticker: _Ticker | None = None

    @contextmanager
    def showing(self, work: Stage | str, as_bar: bool = False) -> Iterator[None]:
        """`work` is a stage, or the name of a command."""
        try:
            with self.lock:
                self._shown.append(work)
                if self._ticker is None:
                    self._began, self._next_line = time.monotonic(), FIRST_LINE_SECONDS
                    self._has_told_why = False
                    self._ticker = _Ticker(self._show, self.lock)
                    self._ticker.start()
                if as_bar:
                    self._draw()
            yield
        finally:
            with self.lock:
                self._shown = [other for other in self._shown if other is not work]
                if self._ticker is not None and not self._shown:
                    ticker, self._ticker = self._ticker, None
                    ticker.stop()
                if self._bar is not None and not self._stages:
                    bar, self._bar = self._bar, None
                    bar.close()

    @property
    def _stages(self) -> list[Stage]:
        return [work for work in self._shown if isinstance(work, Stage)]

    def _show(self) -> None:
        seconds = time.monotonic() - self._began
        if self._bar is not None or sys.stderr.isatty():
            if self._stages and (self._bar is not None or seconds >= FIRST_BAR_SECONDS):
                self._draw()
        elif seconds >= self._next_line and (self._stages or seconds >= UNCOUNTED_SECONDS):
            self._log(seconds)

    def _text(self) -> str:
        labels = [getattr(work, "label", work) for work in self._shown]
        label = next((f"{printable(label)}: " for label in labels if label), "")
        return label + ("; ".join(summary_of(each.state()) for each in self._stages) or "working")

    def _log(self, seconds: float) -> None:
        now = time.strftime("%Y-%m-%d %H:%M:%S")
        sys.stderr.write(f"{now} {self._text()} [{duration(seconds)}]\n")
        reason = self._stages and self._stages[0].state().get("first_failure")
        if reason and not self._has_told_why:
            sys.stderr.write(f"{now} the first failure: {abridged(reason)}\n")
            self._has_told_why = True
        sys.stderr.flush()
        self._next_line = seconds + min(max(seconds / 2, FIRST_LINE_SECONDS), LONGEST_GAP_SECONDS)

    def _draw(self) -> None:
        from tqdm import tqdm

        stage, text = self._stages[0], self._text()
        if self._bar is None:
            self._bar = tqdm(None, text, 1, False, dynamic_ncols=True, bar_format=BAR)
        self._bar.n = min(stage.done / stage.total, 1) if stage.total else 0
        self._bar.set_description_str(text)


DISPLAY = Display()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=DISPLAY.__init__)  # type: ignore[misc]


@contextmanager
def progress_bar(total: int, unit: str, show: bool | None, label: str = "") -> Iterator[Stage]:
    """A stage to count in. `show=None` shows it once it is slow, and True as a bar at once."""
    stage = Stage(total, unit, label)
    try:
        if show is False:
            yield stage
            return
        for thread, listener in DISPLAY.listeners[:]:
            if thread == threading.get_ident():
                listener(stage)
        with DISPLAY.showing(stage, as_bar=bool(show)):
            yield stage
    finally:
        stage.has_ended = True


@contextmanager
def told_of_stages(listener: Callable[[Stage], None]) -> Iterator[None]:
    """Inside, `listener` gets each stage that this thread begins to show."""
    DISPLAY.listeners.append(entry := (threading.get_ident(), listener))
    try:
        yield
    finally:
        DISPLAY.listeners = [other for other in DISPLAY.listeners if other is not entry]
