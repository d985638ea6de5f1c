"""Progress bars and notes, on standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from tqdm import tqdm

STDOUT, STDERR = 1, 2

# Unconfigured, Python prints a logger's warnings to standard error as plain lines.
log = logging.getLogger("evoray")


def progress_bar(total: int, label: str, show: bool | None, **style: Any) -> tqdm:
    """A bar that appears once work has taken a second; with `show=None`, only on a terminal."""
    disable = None if show is None else not show
    delay = 0 if show else 1
    return tqdm(total=total, desc=label, disable=disable, delay=delay, leave=False, **style)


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
