"""One writer a run: an operating-system lock on disks, a renewed lease on object stores."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

import psutil
from filelock import FileLock, Timeout

from evoray.errors import StorageError
from evoray.storage.files import Files

NAME = "writer.lock"
RENEW_SECONDS = 5.0
LEASE_SECONDS = 30.0


def _busy(files: Files, detail: str = "") -> StorageError:
    return StorageError(f"another process is writing to {files.location}{detail}")


class DiskLock:
    """Ends with its process, however that dies."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._lock = FileLock(files.path(NAME), thread_local=False)

    def acquire(self, on_loss: Callable[[Exception], None]) -> None:
        try:
            # A reader's `held` takes the lock for an instant.
            self._lock.acquire(timeout=0.3)
        except Timeout:
            raise _busy(self._files) from None

    def release(self) -> None:
        self._lock.release()

    def held(self) -> bool:
        try:
            with self._lock.acquire(blocking=False):
                return False
        except OSError as error:  # A folder that is read-only has no writer.
            return isinstance(error, Timeout)


class Lease:
    """Ends when its process is seen to be gone, or has not renewed it for LEASE_SECONDS."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._holder = {"host": socket.gethostname(), "pid": os.getpid(), "id": uuid.uuid4().hex}
        self._released = threading.Event()

    def _current(self) -> dict:
        try:
            return json.loads(self._files.read(NAME))
        except (FileNotFoundError, ValueError):
            return {}

    def held(self) -> bool:
        lease = self._current()
        if not lease or time.time() > lease["renewed"] + LEASE_SECONDS:
            return False
        return lease["host"] != self._holder["host"] or psutil.pid_exists(lease["pid"])

    def _renew(self) -> None:
        self._files.write(NAME, json.dumps(self._holder | {"renewed": time.time()}).encode())

    def _is_ours(self) -> bool:
        return self._current().get("id") == self._holder["id"]

    def acquire(self, on_loss: Callable[[Exception], None]) -> None:
        if not self.held():
            self._renew()
            # Of two writers that start together, only the later write survives this pause.
            time.sleep(0.2)
        if not self._is_ours():
            raise _busy(self._files, f"; if it has died, try again in {LEASE_SECONDS:.0f} s")
        self._keeper = threading.Thread(target=self._keep, args=(on_loss,), daemon=True)
        self._keeper.start()

    def _keep(self, on_loss: Callable[[Exception], None]) -> None:
        while not self._released.wait(RENEW_SECONDS):
            with suppress(OSError, StorageError):  # The store may be back by the next turn.
                if self._current() and not self._is_ours():
                    on_loss(_busy(self._files))
                    return
                self._renew()

    def release(self) -> None:
        self._released.set()
        self._keeper.join()
        if self._is_ours():
            self._files.remove(NAME)


def lock_for(files: Files) -> DiskLock | Lease:
    return DiskLock(files) if files.local else Lease(files)
