"""One writer a run: an operating-system lock on disks, a renewed lease on object stores."""

import json
import os
import socket
import sys
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from evoray.errors import StorageError
from evoray.storage.files import Files

NAME = "writer.lock"
RENEW_SECONDS = 5.0
LEASE_SECONDS = 30.0
TAKEOVER_SECONDS = 0.2


class TakenOver(StorageError):
    def __init__(self, location: str) -> None:
        super().__init__(
            f"another process is writing to {location}: it has taken the run over, so this one "
            "stops. All that was stored is kept"
        )


def _busy(files: Files, detail: str = "") -> StorageError:
    return StorageError(f"another process is writing to {files.location}{detail}")


class DiskLock:
    """Ends with its process, however that dies."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def acquire(self, on_loss: Callable[[TakenOver], None]) -> None:
        from filelock import FileLock, Timeout

        self._lock = FileLock(self._files.path(NAME), thread_local=False)
        while True:
            with suppress(Timeout):
                self._lock.acquire(timeout=0.3)
                return
            # Otherwise it was a reader's `held`, which is no reason to give up.
            if self.held():
                raise _busy(self._files)

    def confirm(self) -> None:
        """A disk's lock cannot be lost."""

    def release(self) -> None:
        self._lock.release()

    def held(self) -> bool:
        """Whether a writer has it. Readers share it for an instant, and write nothing."""
        if sys.platform == "win32":  # Its locks cannot be shared.
            from filelock import FileLock, Timeout

            with suppress(Timeout), FileLock(self._files.path(NAME), blocking=False):
                return False
            return True
        import fcntl

        try:
            with Path(self._files.path(NAME)).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False


class Lease:
    """Ends when its process is seen to be gone, or has not renewed it for LEASE_SECONDS.

    It tells a second writer to wait. The journal does not rely on it: see `uploads.py`.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._holder = {"host": socket.gethostname(), "pid": os.getpid(), "id": uuid.uuid4().hex}
        self._released, self._renewing = threading.Event(), threading.Lock()
        self._renewed, self._is_lost = 0.0, False

    def _current(self) -> dict:
        try:
            return json.loads(self._files.read(NAME))
        except (FileNotFoundError, ValueError):
            return {}

    def held(self) -> bool:
        import psutil

        lease = self._current()
        if not lease or time.time() > lease["renewed"] + LEASE_SECONDS:
            return False
        return lease["host"] != self._holder["host"] or psutil.pid_exists(lease["pid"])

    def _stamped(self) -> bytes:
        return json.dumps(self._holder | {"renewed": time.time()}).encode()

    def _is_ours(self) -> bool:
        return self._current().get("id") == self._holder["id"]

    def acquire(self, on_loss: Callable[[TakenOver], None]) -> None:
        self._on_loss, self._renewed = on_loss, time.time()
        if not self._files.create(NAME, self._stamped()):
            if not self.held():
                self._files.write(NAME, self._stamped())
                # Of two writers that take over together, only the later write survives this pause.
                time.sleep(TAKEOVER_SECONDS)
            if not self._is_ours():
                raise _busy(self._files, f"; if it has died, try again in {LEASE_SECONDS:.0f} s")
        threading.Thread(target=self._keep, daemon=True).start()

    def _keep(self) -> None:
        while not self._is_lost and not self._released.wait(RENEW_SECONDS):
            with suppress(StorageError):  # The store may be back by the next turn.
                self._renew()

    def _renew(self) -> None:
        with self._renewing:
            if self._released.is_set():
                return
            now = time.time()
            if self._is_lost or not self._is_ours():
                self._is_lost = True
                self._on_loss(error := TakenOver(self._files.location))
                raise error
            self._files.write(NAME, self._stamped())
            self._renewed = now

    def confirm(self) -> None:
        """Raise unless the lease still holds. The store is asked only if it may have run out."""
        if self._is_lost or time.time() > self._renewed + LEASE_SECONDS / 2:
            self._renew()

    def release(self) -> None:
        self._released.set()
        with self._renewing, suppress(StorageError):  # Then it runs out by itself.
            if self._is_ours():
                self._files.remove(NAME)


def lock_for(files: Files) -> DiskLock | Lease:
    return DiskLock(files) if files.local else Lease(files)
