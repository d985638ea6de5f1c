"""Sending standard output and standard error elsewhere."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

STDOUT, STDERR = 1, 2


@contextmanager
def redirected(descriptor: int, target: int) -> Iterator[None]:
    """Send an output stream elsewhere, including what compiled code and child programs write."""

    def point_at(destination: int) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        os.dup2(destination, descriptor)

    original = os.dup(descriptor)
    point_at(target)
    try:
        yield
    finally:
        point_at(original)
        os.close(original)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep what the user's code prints out of a command's result."""
    with redirected(STDOUT, STDERR), redirect_stdout(sys.stderr):
        yield
