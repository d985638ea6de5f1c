"""Removing a process's temporary folders and programs, even if it is killed outright.

Each process has a prefix. Its temporary paths begin with it, and the programs that its
evaluations start inherit it in a variable. A waiting shell runs this file when the process dies.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

MARK = "EVORAY_STARTED_BY"
# In the background, since Ray kills a worker's direct children when the worker exits.
WATCHER = """
exec 3<&0
(read -r ended <&3 || "$1" -P "$2" "$3"; rm -rf "$3"*) &
"""

_watchers: list[subprocess.Popen[bytes]] = []
_marking = 0
_lock = threading.Lock()


@cache
def prefix() -> str:
    """How this process's temporary paths begin. What bears it ends with the process."""
    start = str(Path(tempfile.gettempdir()).resolve() / f"evoray-{os.urandom(6).hex()}-")
    if os.name == "posix":
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", WATCHER, "cleanup", sys.executable, __file__, start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name != MARK},
            start_new_session=True,
        )
        watcher.wait()
        _watchers.append(watcher)
    return start


@atexit.register
def _dismiss_watchers() -> None:
    for watcher in _watchers:
        watcher.communicate(b"normally\n")


def _forget_watchers() -> None:
    """A forked child that kept the pipe open would hide its parent's death."""
    for watcher in _watchers:
        for pipe in watcher.stdin, watcher.stdout:
            if pipe:
                pipe.close()
    _watchers.clear()
    prefix.cache_clear()


if os.name == "posix":
    os.register_at_fork(after_in_child=_forget_watchers)


@contextmanager
def marking_programs() -> Iterator[None]:
    """Programs started inside are killed if the block is interrupted, or the process killed."""
    global _marking
    with _lock:
        outer, _marking = os.environ.get(MARK), _marking + 1
        os.environ[MARK] = mark = f"{prefix()}program"
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        kill_programs(mark)
        raise
    finally:
        with _lock:
            _marking -= 1
            if not _marking:
                os.environ.pop(MARK, None)
                os.environ.update({} if outer in (None, mark) else {MARK: str(outer)})


def kill_programs(mark: str) -> None:
    """Kill the processes that bear `mark`, with all that they have started."""
    marked = [each for each in psutil.process_iter() if _bears(each, mark)]
    kill_trees([process for process in marked if process.pid != os.getpid()])


def _bears(process: psutil.Process, mark: str) -> bool:
    with suppress(psutil.Error, OSError):
        if process.environ().get(MARK, "").startswith(mark):
            return True
        # A program with an environment of its own still writes to its evaluation's error file.
        return str(Path(f"/proc/{process.pid}/fd/2").readlink()).startswith(mark)
    return False


def kill_trees(roots: list[psutil.Process]) -> None:
    doomed = []
    for root in roots:
        with suppress(psutil.Error):
            root.suspend()  # So that it starts nothing more.
            doomed += [root, *root.children(recursive=True)]
    for process in doomed:
        with suppress(psutil.Error):
            process.kill()


def paths(start: str) -> list[Path]:
    return [path for path in Path(start).parent.iterdir() if str(path).startswith(start)]


def remove_folders(start: str) -> None:
    for path in paths(start):
        shutil.rmtree(path, ignore_errors=True)


if __name__ == "__main__":
    kill_programs(sys.argv[1])
