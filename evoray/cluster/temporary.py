"""Temporary folders that go when their process does."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evoray.cluster import cleanup
from evoray.errors import StorageError

_holders: list[ExitStack] = []


@contextmanager
def using_temporary_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"cannot write to the temporary folder: {error}. Free some space there, or set TMPDIR"
        ) from error


def temporary_folder(purpose: str) -> tempfile.TemporaryDirectory[str]:
    with using_temporary_files():
        start = Path(cleanup.prefix() + purpose)
        return tempfile.TemporaryDirectory("", f"{start.name}-", start.parent, True)


@contextmanager
def work_folder(purpose: str) -> Iterator[str]:
    """A temporary folder that `holding_work_folder` may keep for longer."""
    with ExitStack() as own:
        yield (_holders.pop() if _holders else own).enter_context(temporary_folder(purpose))


@contextmanager
def holding_work_folder() -> Iterator[None]:
    """The first `work_folder` made inside stays until this block ends."""
    with ExitStack() as holder:
        holder.callback(_holders.clear)
        _holders.append(holder)
        yield
