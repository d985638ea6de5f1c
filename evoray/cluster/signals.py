"""What SIGTERM and SIGHUP do to a command, and to the processes that an objective forks."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def endings_as_ctrl_c() -> Iterator[list[int]]:
    """A scheduler's SIGTERM, or a closed terminal, stops work in good order. Lists what came."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            keep_handlers_from_children()
            for number in ENDINGS:
                if signal.getsignal(number) == signal.SIG_DFL:
                    undo.callback(signal.signal, number, signal.signal(number, interrupt))
        yield received


@cache
def keep_handlers_from_children() -> None:
    """A child with a Python handler can miss the SIGTERM of its pool, which then waits for ever."""

    def release() -> None:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDINGS)

    def reset() -> None:
        for number in ENDINGS:
            if callable(signal.getsignal(number)):
                signal.signal(number, signal.SIG_DFL)
        release()

    if os.name == "posix":
        os.register_at_fork(
            before=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS),
            after_in_parent=release,
            after_in_child=reset,
        )
