"""One thread count for BLAS and OpenMP, inline and on workers, so results agree to the bit."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import RLock
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = RLock()
_limits: list[tuple[int, int]] = []
_undo: list[Any] = []


@lru_cache(maxsize=1)
def _controller(modules_loaded: int) -> ThreadpoolController:
    # Finding the libraries takes milliseconds, and only an import can add one.
    return ThreadpoolController()


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Limit native thread pools. Repeating the limit in force costs next to nothing."""
    wanted = count, len(sys.modules)
    with _lock:
        repeated = _limits[-1:] == [wanted]
        _limits.append(wanted)
        _undo.append(None if repeated else _controller(wanted[1]).limit(limits=count))
    try:
        yield
    finally:
        # Last in, first out even across threads, so the user's own setting is what remains.
        with _lock:
            _limits.pop()
            if (limiter := _undo.pop()) is not None:
                limiter.restore_original_limits()
