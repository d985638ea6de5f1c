"""`status.json`: what a run's writer is doing, which its journal cannot say.

Nothing is built on it, so a failure to write or read it is never an error.
"""

import json
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from evoray.errors import EvorayError, StorageError
from evoray.progress.stage import Stage
from evoray.storage.files import Files
from evoray.storage.plain import plain

NAME = "status.json"
DISK_SECONDS, STORE_SECONDS = 1.0, 5.0
"""How often news is written."""
QUIET_SECONDS, STALE_SECONDS = 15.0, 60.0
"""How often it is written without news, and the age at which its writer is taken to be gone."""
NUMBER = int, float
TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("done", "total", "busy", "workers", "failures"), int),
    **dict.fromkeys(("updated", "seconds", "seconds_left", "stalled", "cost", "value"), NUMBER),
    **dict.fromkeys(("host", "state", "reason", "unit", "objective"), str),
    **dict.fromkeys(("feasible", "noisy"), bool),
}


def read_heartbeat(files: Files) -> dict[str, Any]:
    """The entries that are known and well formed."""
    with suppress(OSError, ValueError, AttributeError, StorageError):
        entries = json.loads(files.read(NAME), parse_constant=lambda _: None).items()
        return {name: value for name, value in entries if _is_sound(name, value)}
    return {}


def _is_sound(name: str, value: Any) -> bool:
    is_known = isinstance(value, TYPES.get(name, ()))
    return is_known and (name == "value" or isinstance(value, str) or 0 <= value < 1e15)


def beats(heartbeat: dict[str, Any]) -> bool:
    """Whether its writer was at work a moment ago."""
    is_fresh = time.time() - heartbeat.get("updated", 0) < STALE_SECONDS
    return is_fresh and heartbeat.get("state") == "running"


class Heartbeat:
    """It writes nothing until a stage begins, so a call that is refused leaves no trace."""

    def __init__(self, files: Files, confirm_lock: Callable[[], None]) -> None:
        self._files, self._confirm_lock = files, confirm_lock
        self._stages: list[Stage] = []
        self._writing, self._ended = threading.RLock(), threading.Event()
        self._news: Any = None
        self._written = 0.0

    def __enter__(self) -> Self:
        return self

    def follow(self, stage: Stage) -> None:
        is_first = not self._stages
        self._stages = [s for s in self._stages if not (s.has_ended or s is stage)] + [stage]
        if is_first:
            threading.Thread(target=self._keep_beating, daemon=True).start()

    def _keep_beating(self) -> None:
        earlier, stage = read_heartbeat(self._files), self._stages[0]
        if earlier.get("unit") == stage.unit:
            stage.earlier_cost = earlier.get("cost")
        longest = DISK_SECONDS if self._files.local else STORE_SECONDS
        pause = longest / 16
        while not self._ended.wait(pause):
            self._beat({"state": "running"})
            pause = min(2 * pause, longest)

    def _beat(self, ending: dict[str, Any]) -> None:
        with self._writing, suppress(Exception):
            if self._ended.is_set() and ending["state"] == "running":
                return
            states = [stage.state() for stage in self._stages] or [read_heartbeat(self._files)]
            # The outermost stage says how far the run is, and the innermost has the workers.
            workers = {name: states[-1].get(name) for name in ("busy", "workers")}
            lefts = [left for each in states if (left := each.get("seconds_left")) is not None]
            state = workers | states[0] | {"seconds_left": max(lefts, default=None)} | ending
            state["stalled"] = states[-1].get("stalled")
            news = [state.get(name) for name in ("state", "unit", "done", "value", *workers)]
            news.append(state["stalled"] is None)
            if news != self._news or time.monotonic() > self._written + QUIET_SECONDS:
                state |= {"updated": time.time(), "host": socket.gethostname()}
                self._confirm_lock()
                self._files.write(NAME, json.dumps(plain(state)).encode(), durable=False)
                self._news, self._written = news, time.monotonic()

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._ended.set()
        ending = {"state": "finished"}
        if isinstance(error, Exception):
            reason = error if isinstance(error, EvorayError) else f"{type(error).__name__}: {error}"
            ending = {"state": "failed", "reason": str(reason)}
        elif error is not None:
            ending = {"state": "interrupted"}
        if self._stages:
            self._beat(ending)
        elif not error and read_heartbeat(self._files).get("state", "finished") != "finished":
            self._beat(ending | {"reason": None})  # All its work had been journalled.
