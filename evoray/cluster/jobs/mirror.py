"""A copy of a job's run that keeps up with it, for which only new bytes travel."""

import json
import re
import time
import uuid
import zipfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evoray.cluster.jobs import on_head
from evoray.cluster.jobs.api import JobsApi
from evoray.cluster.jobs.fetching import download, fetch
from evoray.cluster.jobs.head_queries import ENDED, query_head
from evoray.cluster.temporary import temporary_folder
from evoray.errors import ClusterError, InputError
from evoray.storage.files import Files
from evoray.storage.locks import DiskLock

if TYPE_CHECKING:
    from evoray.cluster.jobs.job import JobStatus

PIECE = re.compile(r"(\d+)/((?:journal/)?\w[\w.-]*)")
"""An offset and a file's name. A cluster may not pick just any path."""
MOST_BEHIND = 30
"""With more archives than this to fetch, a new helper is quicker: it sends them as one."""


class Mirror:
    """A run's journal and the files beside it, in a temporary folder that readers can follow.

    A helper job on the head offers each change as a small archive. A run on object storage
    needs no copy, so `location` is then its URL.
    """

    def __init__(self, api: JobsApi, ask_status: Callable[[], "JobStatus"]) -> None:
        self._api, self._ask_status = api, ask_status
        self.status = ask_status()
        if self.status.run is None:
            raise InputError(f"job {self.status.id} writes no output, so its result is in its log")
        self.location = self._source = self.status.run
        self._stack, self._helper, self._locked = ExitStack(), ExitStack(), ExitStack()
        self._offer: dict[str, Any] | None = None
        self._known: dict[str, Any] = {}
        self._most_behind = MOST_BEHIND
        self._is_complete = "://" in self._source

    def __enter__(self) -> Self:
        if self._is_complete:
            return self
        with ExitStack() as stack:
            self._scratch = Path(stack.enter_context(temporary_folder("mirror")))
            self.location = str(self._scratch / "run")
            Path(self.location, "journal").mkdir(parents=True)
            stack.enter_context(self._locked)
            stack.enter_context(self._helper)
            # Readers know a run that is going by its lock.
            lock = DiskLock(Files(self.location))
            lock.acquire(on_loss=lambda _: None)
            self._locked.callback(lock.release)
            self.update()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def update(self) -> None:
        """Copy what is new, and renew `status`. After an error, the next call goes on."""
        if "://" in self._source or not self._is_complete:
            self.status = self._ask_status()
        if self._is_complete:
            return
        offer, self._offer = self._offer, None
        # Only a new helper is sure to have seen an ended job's last bytes.
        offer = None if self.status.ended or offer is None else self._renewed(offer)
        offer = offer or self._new_offer()
        archive = self._scratch / "part.zip"
        for number in range(offer["taken"], offer["parts"]):
            if not download(self._api, offer["node"], f"{offer['name']}-{number}.zip", archive):
                self._most_behind = 1  # Each download takes a job here, as a new helper does.
            self._apply(archive)
        self._offer = offer | {"taken": offer["parts"]}
        if self.status.ended:
            self._helper.close()
            self._locked.close()
            self._is_complete = True

    def fetch_files(self, evaluation: int) -> None:
        """Copy the files that were kept of one evaluation, if any, which `update` leaves out."""
        name = f"evaluations/{int(evaluation)}"
        if "://" not in self._source and not Path(self.location, name).exists():
            fetch(self._api, f"{self._source}/{name}", Path(self.location, name))

    def _renewed(self, offer: dict[str, Any]) -> dict[str, Any] | None:
        """None once a new helper would be quicker, or this one is about to end."""
        is_old = time.time() > offer["began"] + 0.8 * on_head.MIRROR_SECONDS
        if is_old or self._api.job("GET", offer["job"])["status"] in ENDED:
            return None
        log = self._api.job("GET", offer["job"], "/logs")["logs"]
        parts = max(offer["parts"], log.count(on_head.NEW_PART))
        return offer | {"parts": parts} if parts <= offer["taken"] + self._most_behind else None

    def _new_offer(self) -> dict[str, Any]:
        self._helper.close()
        name, began = f"evoray-{uuid.uuid4().hex}", time.time()
        query = query_head(self._api, "mirror", self._source, name, json.dumps(self._known))
        return self._helper.enter_context(query) | {"name": name, "began": began, "taken": 0}

    def _apply(self, archive: Path) -> None:
        files = Files(self.location)
        try:
            with zipfile.ZipFile(archive) as pieces:
                for piece in filter(None, map(PIECE.fullmatch, pieces.namelist())):
                    if not (offset := int(piece[1])):
                        files.write(piece[2], pieces.read(piece[0]), durable=False)
                        continue
                    with Path(files.path(piece[2])).open("r+b") as file:
                        file.seek(offset)
                        file.write(pieces.read(piece[0]))
                self._known = json.loads(pieces.read(on_head.KNOWN))
        except zipfile.BadZipFile as error:
            raise ClusterError(f"a download was cut short ({error})") from None
