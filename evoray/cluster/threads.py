"""One thread count for BLAS and OpenMP, inline and on workers, so results agree to the bit."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from threading import RLock
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = RLock()
_limits: list[tuple[tuple[int, int], Any]] = []
_UNCHANGED = nullcontext()


@lru_cache(maxsize=1)
def _controller(modules_loaded: int) -> ThreadpoolController:
    # Finding the libraries takes milliseconds, and only an import can add one.
    return ThreadpoolController()


def limit_threads(count: int) -> AbstractContextManager[None]:
    """A context in which BLAS and OpenMP use `count` threads. Nesting one limit is cheap."""
    wanted = count, len(sys.modules)
    return _UNCHANGED if _limits and _limits[-1][0] == wanted else _limited(wanted)


@contextmanager
def _limited(wanted: tuple[int, int]) -> Iterator[None]:
    with _lock:
        _limits.append((wanted, _controller(wanted[1]).limit(limits=wanted[0])))
    try:
        yield
    finally:
        # Last in, first out even across threads, so the user's own setting is what remains.
        with _lock:
            _limits.pop()[1].restore_original_limits()
