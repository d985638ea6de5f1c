"""What the numba kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`njit`, cached on disk if numba can write beside the source or in the user's home."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            # Not the shared temporary folder instead: numba runs what it finds in its cache.
            return njit(**options)(function)

    return compile_lazily


def read_only(argument: Any) -> Any:
    """Ray hands workers read-only arrays; passing only such spares a second compilation."""
    if isinstance(argument, np.ndarray):
        argument = np.ascontiguousarray(argument).view()
        argument.flags.writeable = False
    return argument
