"""The command line in force, which a run folder keeps so that `evoray resume` can repeat it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

current_command: ContextVar[dict[str, Any] | None] = ContextVar("command", default=None)


@contextmanager
def launched_by(arguments: list[str]) -> Iterator[None]:
    token = current_command.set({"arguments": arguments, "folder": str(Path.cwd())})
    try:
        yield
    finally:
        current_command.reset(token)
