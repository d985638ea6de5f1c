"""Bringing a job's output home without overwriting work that is only here."""

import base64
import filecmp
import shutil
import tempfile
import uuid
import zipfile
from pathlib import Path

from evoray.cluster.jobs.api import JobsApi
from evoray.cluster.jobs.head_queries import query_head
from evoray.cluster.jobs.on_head import journals
from evoray.errors import ClusterError, StorageError
from evoray.storage import locks
from evoray.storage.files import Files
from evoray.storage.folder import DESCRIPTION, RunFolder
from evoray.storage.journal import Journal

COPY_ATTEMPTS = 3


def fetch(api: JobsApi, source: str, destination: Path) -> bool:
    """Copy a path on the head, or a storage URL, to `destination`; False if it does not exist."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".evoray-fetch-", dir=destination.parent) as scratch:
        arrived = Path(scratch, "run")
        if "://" in source:
            _from_storage(source, arrived)
        else:
            _from_head(api, source, Path(scratch))
        if not arrived.exists():
            return False
        _settle(arrived, destination)
    return True


def _from_head(api: JobsApi, source: str, scratch: Path) -> None:
    name = f"evoray-{uuid.uuid4().hex}.zip"
    with query_head(api, "pack", source, name) as answer:
        if not answer["found"]:
            return
        download(api, answer["node"], name, scratch / name)
    try:
        with zipfile.ZipFile(scratch / name) as archive:
            archive.extractall(scratch)
    except zipfile.BadZipFile as error:
        raise ClusterError(f"the download was cut short ({error}); fetch again") from None


def download(api: JobsApi, node: str, name: str, target: Path) -> bool:
    """Copy a file that a job on the head offers. False if that took further jobs."""
    if api.download(node, name, target):
        return True
    with target.open("wb") as file:
        while True:
            with query_head(api, "part", name, str(file.tell())) as answer:
                file.write(base64.b64decode(answer["content"]))
            if answer["is_last"]:
                return False


def _from_storage(url: str, arrived: Path) -> None:
    files = Files(url)
    for attempts_left in reversed(range(COPY_ATTEMPTS)):
        try:
            return files.copy_to(arrived) if files.names() else None
        except FileNotFoundError:  # A running job has merged some of its journal's segments.
            shutil.rmtree(arrived, ignore_errors=True)
            if not attempts_left:
                raise


def _settle(arrived: Path, destination: Path) -> None:
    if arrived.is_dir():
        (arrived / locks.NAME).unlink(missing_ok=True)
    if not destination.exists():
        arrived.rename(destination)
        return
    if conflict := _conflict(arrived, destination):
        raise StorageError(f"{destination} {conflict}; fetch to another place with `out=`")
    if arrived.is_dir():
        merged = [
            s for s in journals(destination) if not (arrived / s.relative_to(destination)).exists()
        ]
        shutil.copytree(arrived, destination, copy_function=shutil.move, dirs_exist_ok=True)
        for segment in merged:
            segment.unlink()


def _conflict(arrived: Path, present: Path) -> str | None:
    """Why `arrived` is not simply a later state of what is present."""
    if arrived.is_dir() != present.is_dir():
        return "exists already"
    if (present / DESCRIPTION).is_file():
        if _identity(arrived) != _identity(present):
            return "holds another run"
        if RunFolder(present).in_use():
            return "is being written by a search on this machine"
        runs = {segment.parent.parent for segment in journals(present)}
        if not all(_continues(arrived / run.relative_to(present), run) for run in runs):
            return "holds evaluations that the cluster's copy lacks"
        return None
    for old in present.rglob("*") if present.is_dir() else [present]:
        new = arrived / old.relative_to(present)
        if old.is_file() and not (new.is_file() and filecmp.cmp(old, new, shallow=False)):
            return "holds other data"
    return None


def _identity(folder: Path) -> object:
    """A run's description, less its format, which rises when a newer release resumes it."""
    if not RunFolder.holds_run(folder):
        return None
    return RunFolder(folder).read_json(DESCRIPTION) | {"format": None}


def _continues(new: Path, old: Path) -> bool:
    """Whether a run's records begin with another's, in whatever files either keeps them."""
    later = Journal(Files(new)).read()
    return all(record == next(later, None) for record in Journal(Files(old)).read())
