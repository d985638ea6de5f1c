"""A folder of its own for one evaluation, and what comes back from it."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType

from evoray.progress import STDERR, redirected

MAX_KEPT_BYTES = 256 * 2**20
MAX_STDERR_BYTES = 2**20
REASON_CHARACTERS = 1000


def folder_of(evaluation: int) -> str:
    """Where a run folder holds an evaluation's files."""
    return f"evaluations/{evaluation}"


class Workdir:
    """Catches the error output of the objective and its programs, and collects files to keep."""

    def __init__(self, evaluation: int, keep: Sequence[str], files: dict[str, bytes]) -> None:
        self._prefix, self._keep, self._files = folder_of(evaluation), keep, files
        self._cleanup = ExitStack()

    def __enter__(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="evoray-", ignore_cleanup_errors=True)
        self._path = Path(self._cleanup.enter_context(folder)).resolve()
        self._cleanup.callback(os.chdir, Path.cwd())  # The objective may move into its folder.
        self._stderr = self._cleanup.enter_context(tempfile.TemporaryFile())
        self._redirection = ExitStack()
        self._redirection.enter_context(redirected(STDERR, self._stderr.fileno()))
        return self._path

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with self._cleanup:
            self._redirection.close()
            self._stderr.seek(max(self._stderr.seek(0, os.SEEK_END) - MAX_STDERR_BYTES, 0))
            said = self._stderr.read() + self._collect().encode()
            if said:
                self._files[f"{self._prefix}/stderr.txt"] = said
            if said and error is not None:
                error.add_note(said.decode(errors="replace")[-REASON_CHARACTERS:])

    def _collect(self) -> str:
        """Read the files to keep, and say which were too large."""
        room, left_behind = MAX_KEPT_BYTES, ""
        for path in sorted({path for pattern in self._keep for path in self._path.glob(pattern)}):
            if not path.is_file():
                continue
            name = path.relative_to(self._path).as_posix()
            if path.stat().st_size > room:
                left_behind += f"evoray: {name} not kept: over {MAX_KEPT_BYTES:,} bytes in all\n"
                continue
            self._files[f"{self._prefix}/{name}"] = path.read_bytes()
            room -= path.stat().st_size
        return left_behind
