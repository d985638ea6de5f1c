"""A folder of its own for one evaluation, and what comes back from it."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path

from evoray.cluster import cleanup
from evoray.cluster.temporary import using_temporary_files, work_folder
from evoray.progress import STDERR, redirected

MAX_KEPT_BYTES = 256 * 2**20
MAX_STDERR_BYTES = 2**20
REASON_CHARACTERS = 1000
# It begins like the mark of an evaluation's programs, so that their error file gives them away.
PURPOSE = "program"
ERROR_FILE = "stderr.txt"

Kept = dict[str, bytes]
"""An evaluation's files, by their path in its folder."""

# A process has one standard error and one working folder, so its threads take turns.
_turn = threading.RLock()


@contextmanager
def workdir(keep: Sequence[str], kept: Kept) -> Iterator[Path]:
    """An empty folder. `kept` gets the files to keep, and the error output of what ran inside."""
    # The objective may move into its folder, hence the chdir back.
    with _turn, work_folder(PURPOSE) as name, chdir(Path.cwd()):
        root = Path(name)
        with using_temporary_files():
            (root / "work").mkdir()
            errors = (root / ERROR_FILE).open("wb")
        try:
            with errors, redirected(STDERR, errors.fileno()):
                yield root / "work"
        finally:
            kept |= _collect(root, keep)


def salvage(keep: Sequence[str], prefix: str) -> Kept:
    """The files of the evaluation that a worker was running when it was stopped."""
    roots = cleanup.paths(prefix + PURPOSE)
    return _collect(roots[0], keep) if roots else {}


def with_error_output(reason: str, kept: Kept) -> str:
    said = kept.get(ERROR_FILE, b"").decode(errors="replace")[-REASON_CHARACTERS:].strip()
    return f"{reason}\n{said}" if said else reason


def _collect(root: Path, keep: Sequence[str]) -> Kept:
    kept, room, said, work = {}, MAX_KEPT_BYTES, b"", root / "work"
    if (root / ERROR_FILE).exists():
        with (root / ERROR_FILE).open("rb") as errors:
            errors.seek(max(errors.seek(0, os.SEEK_END) - MAX_STDERR_BYTES, 0))
            said = errors.read()
    for path in sorted({path for pattern in keep for path in work.glob(pattern) if path.is_file()}):
        name = path.relative_to(work).as_posix()
        if path.stat().st_size > room:
            said += f"evoray: {name} not kept: over {MAX_KEPT_BYTES:,} bytes in all\n".encode()
            continue
        kept[name] = path.read_bytes()
        room -= len(kept[name])
    return kept | {ERROR_FILE: kept.get(ERROR_FILE, b"") + said} if said else kept
