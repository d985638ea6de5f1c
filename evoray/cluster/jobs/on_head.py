"""The part that runs on the cluster's head, where the standard library may be all there is."""

import json
import os
import platform
import shutil
import signal
import sys
import time
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

ANSWER = "evoray-answer:"
NO_RUN = -1
DOWNLOAD_STARTS_WITHIN_SECONDS = 300


def describe(run: str) -> None:
    """Say what is installed here, where runs are kept, and how far this one has got."""
    runs = Path(os.environ.get("EVORAY_RUNS", "~/evoray-runs")).expanduser().resolve()
    # Reversed, so that the copy that Python would import is the one reported.
    installed = reversed(list(metadata.distributions()))
    _answer(
        python=platform.python_version(),
        packages={found.metadata["Name"] or "": found.version for found in installed},
        runs=str(runs),
        journalled=journalled_bytes(runs / run) if run else NO_RUN,
    )


def launch(run: str, uploaded: str, *arguments: str) -> None:
    """Become the evoray command."""
    if run:
        _prepare(run, uploaded)
    # A Ray that was started in the background hands down an ignored SIGINT, the signal to stop.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execv(sys.executable, [sys.executable, "-m", "evoray", *arguments])


def _prepare(run: str, uploaded: str) -> None:
    """Make room for a run, and put in place the uploaded copy that it goes on from, if any."""
    target = Path(run)
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if uploaded:
        arriving = target.with_name(f"{target.name}.arriving-{os.getpid()}")
        shutil.copytree(uploaded, arriving)
        if target.exists():
            target.rename(target.with_name(f"{target.name}.replaced-{time.time_ns()}"))
        arriving.rename(target)


def pack(run: str, name: str) -> None:
    """Offer a zip of a run in Ray's log folder until the client has it and stops this job."""
    source = Path(run)
    if not source.exists():
        return _answer(found=False)
    # A job's output is a file in that folder, which saves importing Ray to ask for it.
    archive = Path("/proc/self/fd/1").resolve().parent / name
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with zipfile.ZipFile(
            archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as packed:
            for path in source.rglob("*") if source.is_dir() else [source]:
                # A running job replaces files under our feet.
                with suppress(FileNotFoundError):
                    if path.is_file():
                        packed.write(path, Path("run", path.relative_to(source)))
        _answer(found=True)
        time.sleep(DOWNLOAD_STARTS_WITHIN_SECONDS)
    finally:
        archive.unlink(missing_ok=True)


def journalled_bytes(run: Path) -> int:
    """A measure of the work that a run folder holds."""
    return sum(path.stat().st_size for path in journals(run)) if run.is_dir() else NO_RUN


def journals(run: Path) -> "list[Path]":
    return [path for path in run.glob("**/journal/*") if path.is_file()]


def _answer(**facts: object) -> None:
    print(ANSWER + json.dumps(facts), flush=True)


if __name__ == "__main__":
    actions: dict = {"describe": describe, "launch": launch, "pack": pack}
    actions[sys.argv[1]](*sys.argv[2:])
