"""Temporary folders that go when their process does."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evoray.cluster import cleanup
from evoray.errors import StorageError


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
