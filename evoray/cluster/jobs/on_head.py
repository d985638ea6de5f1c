"""The part that runs on the cluster's head, where the standard library may be all there is."""

import base64
import json
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

ANSWER = "evoray-answer:"
NO_RUN = -1
PART_BYTES = 32 * 2**20
NOTES = "jobs"
OWN_LOG = Path("/proc/self/fd/1")
"""A job's output is a file in Ray's log folder, which saves importing Ray to ask for it."""
DOWNLOAD_STARTS_WITHIN_SECONDS = 300
MIRROR_SECONDS, MIRROR_PAUSE = 600, 0.3
NEW_PART, KNOWN = "evoray-part", "known.json"


def describe(run: str) -> None:
    """Say what is installed here, where runs are kept, and how far this one has got."""
    runs = _runs()
    # Reversed, so that the copy that Python would import is the one reported.
    installed = reversed(list(metadata.distributions()))
    _answer(
        python=platform.python_version(),
        packages={found.metadata["Name"] or "": found.version for found in installed},
        runs=str(runs),
        journalled=journalled_bytes(runs / run) if run else NO_RUN,
    )


def launch(job: str, run: str, uploaded: str, *arguments: str) -> None:
    """Run the evoray command, and keep a note of the job, which outlasts Ray's own."""
    if run:
        _prepare(run, uploaded)
    note = json.loads(job) | {"start_time": _now(), "end_time": None, "driver_exit_code": None}
    note["log"] = str(OWN_LOG.resolve())
    _keep(note)
    # Ray signals the command as well. A handler is not handed down, as an ignored SIGINT would be.
    signal.signal(signal.SIGINT, lambda *_: None)
    code = subprocess.call([sys.executable, "-m", "evoray", *arguments])
    code = code if code >= 0 else 128 - code
    _keep(note | {"end_time": _now(), "driver_exit_code": code})
    sys.exit(code)


def _runs() -> Path:
    return Path(os.environ.get("EVORAY_RUNS", "~/evoray-runs")).expanduser().resolve()


def _now() -> int:
    return int(time.time() * 1000)


def _keep(note: dict) -> None:
    path = _runs() / NOTES / f"{note['submission_id']}.json"
    with suppress(OSError):  # A job that writes to a store needs no disk here.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.with_suffix(".partial").write_text(json.dumps(note))
        path.with_suffix(".partial").replace(path)


def _notes() -> "list[dict]":
    found = []
    for path in (_runs() / NOTES).glob("*.json"):
        with suppress(OSError, ValueError):
            note = json.loads(path.read_text())
            last_heard = Path(note["log"]) if Path(note["log"]).exists() else path
            found.append(note | {"end_time": note["end_time"] or last_heard.stat().st_mtime * 1000})
    return found


def notes() -> None:
    _answer(notes=_notes())


def log(job_id: str) -> None:
    """A job's log, while the folder of that Ray session lasts."""
    paths = [Path(note["log"]) for note in _notes() if note["submission_id"] == job_id]
    _answer(log="".join(path.read_text("utf-8", "replace") for path in paths if path.is_file()))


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
    archive = OWN_LOG.resolve().parent / name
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
        while time.time() < archive.stat().st_mtime + DOWNLOAD_STARTS_WITHIN_SECONDS:
            time.sleep(1)
    finally:
        archive.unlink(missing_ok=True)


def part(name: str, offset: str) -> None:
    """Give some of an offered zip as this job's log, which is emptied when the job is stopped."""
    archive = OWN_LOG.resolve().parent / name
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with archive.open("rb") as file:
        file.seek(int(offset))
        content = file.read(PART_BYTES)
    archive.touch()
    try:
        _answer(content=base64.b64encode(content).decode(), is_last=len(content) < PART_BYTES)
        time.sleep(DOWNLOAD_STARTS_WITHIN_SECONDS)
    finally:
        os.truncate(OWN_LOG, 0)


def mirror(run: str, name: str, known: str) -> None:
    """Offer a run's changes as numbered zips in Ray's log folder, for a while.

    `known` has the size and time of each file that the client holds.
    """
    folder, sent, parts = OWN_LOG.resolve().parent, json.loads(known), 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    has_answered, deadline = False, time.monotonic() + MIRROR_SECONDS
    try:
        while time.monotonic() < deadline:
            pieces = _changes(Path(run), sent)
            if pieces:
                path = folder / f"{name}-{parts}.zip"
                with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
                    for piece, content in {**pieces, KNOWN: json.dumps(sent).encode()}.items():
                        packed.writestr(piece, content)
                parts += 1
                print(NEW_PART, flush=True)
            if sum(map(len, pieces.values())) >= PART_BYTES:
                continue
            if not has_answered:
                _answer(parts=parts)
                has_answered = True
            time.sleep(MIRROR_PAUSE)
    finally:
        for number in range(parts + 1):
            (folder / f"{name}-{number}.zip").unlink(missing_ok=True)


def _changes(run: Path, sent: dict) -> "dict[str, bytes]":
    """About PART_BYTES at most, by offset and name. A journal grows; other files are replaced."""
    pieces: dict[str, bytes] = {}
    for path in [*run.glob("*"), *sorted(run.glob("journal/*"))]:
        name, room = path.relative_to(run).as_posix(), PART_BYTES - sum(map(len, pieces.values()))
        if room <= 0 or not path.is_file() or path.suffix in (".partial", ".lock"):
            continue
        with suppress(FileNotFoundError), path.open("rb") as file:
            now, (size, changed) = os.fstat(file.fileno()), sent.get(name, (0, None))
            grows = name.startswith("journal/")
            if now.st_size != size or (now.st_mtime_ns != changed and not grows):
                offset = file.seek(size if grows and now.st_size > size else 0)
                pieces[f"{offset}/{name}"] = file.read(room if grows else -1)
                sent[name] = file.tell(), now.st_mtime_ns
    return pieces


def journalled_bytes(run: Path) -> int:
    """A measure of the work that a run folder holds."""
    return sum(path.stat().st_size for path in journals(run)) if run.is_dir() else NO_RUN


def journals(run: Path) -> "list[Path]":
    return [path for path in run.glob("**/journal/*") if path.is_file()]


def _answer(**facts: object) -> None:
    print(ANSWER + json.dumps(facts), flush=True)


if __name__ == "__main__":
    actions = describe, launch, notes, log, pack, part, mirror
    by_name: dict = {each.__name__: each for each in actions}
    by_name[sys.argv[1]](*sys.argv[2:])
