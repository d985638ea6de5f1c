"""A run folder: a versioned description, a journal, and files written whole."""

import io
import json
import reprlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from evoray._version import __version__
from evoray.errors import OtherRunError, StorageError
from evoray.progress.display import told_of_stages
from evoray.storage import locks
from evoray.storage.files import Files, Location, require_format
from evoray.storage.fingerprints import label
from evoray.storage.heartbeat import Heartbeat, read_heartbeat
from evoray.storage.journal import Journal
from evoray.storage.launch import current_command
from evoray.storage.plain import plain

FORMAT = 2
DESCRIPTION = "run.json"
COMMAND = "command.json"


class RunFolder:
    """The files and the journal of the run at `location`, a folder or storage URL.

    The constructor opens a run for reading, and takes no lock. Use `open` to write.

    Attributes:
        kind: The kind of run, such as "search".
        settings: What a run that resumes this one must share with it.
    """

    def __init__(self, location: Location) -> None:
        """Open a run for reading, without locking it."""
        self._files = files = Files(location)
        self.location = files.location
        self.journal = Journal(files)
        self._confirm_lock: Callable[[], None] = lambda: None
        if not files.exists(DESCRIPTION):
            raise StorageError(f"{self.location} is not a run folder: it has no {DESCRIPTION}")
        description = self.read_json(DESCRIPTION)
        if not isinstance(description, dict) or not isinstance(description.get("format"), int):
            raise StorageError(f"{self.location}: {DESCRIPTION} was not written by evoray")
        require_format(self.location, description["format"], FORMAT)
        kind, settings = description.get("kind"), description.get("settings")
        if not (kind and isinstance(kind, str) and isinstance(settings, dict)):
            raise StorageError(f"{self.location}: {DESCRIPTION} lacks the run's kind or settings")
        self.created: str | None = description.get("created")
        self.kind: str = kind
        self.settings: dict[str, Any] = settings

    @staticmethod
    def holds_run(location: Location) -> bool:
        """Whether there is a run at `location`."""
        return Files(location).exists(DESCRIPTION)

    @classmethod
    @contextmanager
    def open(
        cls, location: Location, kind: str, settings: Mapping[str, Any]
    ) -> Iterator["RunFolder"]:
        """Create a run, or resume one with the same kind and settings, as its only writer."""
        files, wanted = Files(location), label(dict(settings))
        if not files.exists(DESCRIPTION) and set(files.names()) - {locks.NAME}:
            raise StorageError(f"{files.location} already holds other files; name a new folder")
        with ExitStack() as stack:
            lock, journal = locks.lock_for(files), Journal(files)
            with files.writing():
                lock.acquire(on_loss=journal.abandon)
            stack.callback(lock.release)
            if not files.exists(DESCRIPTION):
                created = datetime.now(UTC).isoformat(timespec="seconds")
                head = {"format": FORMAT, "evoray": __version__, "created": created, "kind": kind}
                write = files.write if files.local else files.create
                write(DESCRIPTION, _as_json(head | {"settings": wanted}))
            run = cls(location)
            run.journal, run._confirm_lock = journal, lock.confirm
            stack.callback(journal.close)
            run._require(kind, wanted)
            journal.claim()
            # A call that its own checks go on to refuse must leave the folder as it is.
            command = current_command.get()
            run.journal.before_writing = partial(run._bring_up_to_date, command)
            if command and not run.exists(COMMAND):
                run.write_json(COMMAND, command)
            yield run

    def _bring_up_to_date(self, command: Any) -> None:
        """Records of format 1 stay as they are, but earlier releases cannot read the new ones."""
        description = self.read_json(DESCRIPTION)
        if description["format"] < FORMAT:
            self.write_json(DESCRIPTION, description | {"format": FORMAT})
        if command:
            self.write_json(COMMAND, command)

    def _require(self, kind: str, wanted: dict[str, Any]) -> None:
        # A setting that only one side names was added or dropped by a later release.
        shared = [name for name in self.settings if name in wanted]
        changes = [c for name in shared for c in _changes(name, self.settings[name], wanted[name])]
        if kind != self.kind:
            changes = [f"it is a run of {self.kind}, not of {kind}"]
        if changes:
            reason = (
                f"{self.location} holds another run: {'; '.join(changes[:5])}. "
                "Use the same settings to resume it, or name a new folder"
            )
            is_search = kind == self.kind == "search"
            raise OtherRunError(reason, self.location) if is_search else StorageError(reason)

    def in_use(self) -> bool:
        return locks.lock_for(self._files).held()

    def heartbeat(self) -> Heartbeat:
        """For the run's writer, to tell those who watch how it is getting on."""
        return Heartbeat(self._files, self._confirm_lock)

    def last_heartbeat(self) -> dict[str, Any]:
        """What the run's writer last told, if anything."""
        return read_heartbeat(self._files)

    def append(self, meta: Mapping[str, Any], **arrays: Any) -> None:
        """Journal one record."""
        body = io.BytesIO()
        if arrays:
            np.savez(body, allow_pickle=False, **arrays)
        self.journal.append(json.dumps(plain(dict(meta))).encode(), body.getvalue())

    def records(self) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
        """Each record that `append` has journalled, as its plain values and its arrays."""
        for header, body in self.journal.read():
            yield json.loads(header), dict(np.load(io.BytesIO(body))) if body else {}

    def sub(self, name: str) -> str:
        """The location for a run nested in this one."""
        return (
            self._files.path(name) if self._files.local else f"{self.location.rstrip('/')}/{name}"
        )

    def exists(self, name: str) -> bool:
        return self._files.exists(name)

    def read_bytes(self, name: str) -> bytes:
        try:
            return self._files.read(name)
        except FileNotFoundError:
            raise StorageError(f"{self.location} has no {name}; has the run finished?") from None

    def write_bytes(self, name: str, content: bytes) -> None:
        self._confirm_lock()
        self._files.write(name, content)

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(self.read_bytes(name))
        except ValueError as error:
            raise StorageError(f"{self.location}: {name} is damaged: {error}") from None

    def write_json(self, name: str, value: Any) -> None:
        self.write_bytes(name, _as_json(value))


@contextmanager
def open_run(
    location: Location | None, kind: str, settings: Callable[[], Mapping[str, Any]]
) -> Iterator[RunFolder | None]:
    """The run folder, or None without a location. `settings` is lazy, since it hashes the data."""
    if location is None:
        yield None
        return
    with (
        RunFolder.open(location, kind, settings()) as run,
        run.heartbeat() as heartbeat,
        told_of_stages(heartbeat.follow),
    ):
        yield run


def _as_json(value: Any) -> bytes:
    return json.dumps(plain(value), indent=1).encode() + b"\n"


def _changes(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{name} {key}".strip(), old.get(key), new.get(key))
    elif old != new:
        brief = reprlib.Repr()
        brief.maxstring = 120
        yield f"its {name} is {brief.repr(old)}, not {brief.repr(new)}"
