"""An append-only log of checksummed records, in numbered segment files.

Each writer starts a new segment, so a record torn by a kill or a full disk is always the last of
its segment, and no record is ever rewritten.
"""

import os
import threading
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from evoray.storage import segments
from evoray.storage.files import Files
from evoray.storage.frames import Records, framed
from evoray.storage.locks import TakenOver
from evoray.storage.reader import JournalReader
from evoray.storage.segments import Segment
from evoray.storage.uploads import Uploads, patiently

SYNC_SECONDS = 1.0
MAX_FAILED_UPLOADS = 120
COMPACTOR_SECONDS = 10.0


class Journal:
    """On a local disk a record is written at once and synced within a second.

    Object stores cannot append, so there each second's records become a segment.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self.before_writing: Callable[[], None] = lambda: None
        self._segment: IO[bytes] | None = None
        self._uploads: Uploads | None = None
        self._is_writing = self._unsynced = False
        self._flushing = threading.Lock()
        self._closing = threading.Event()
        self._compactor: threading.Thread | None = None
        self._failure: Exception | None = None

    def claim(self) -> None:
        """Shut earlier writers out. A writer does so before it reads what it builds on."""
        if not self._files.local and self._uploads is None:
            self._uploads = Uploads(self._files)

    def append(self, header: bytes, body: bytes) -> None:
        if self._failure is not None:
            raise self._failure
        if not self._is_writing:
            self._start_writing()
        record = framed(header, body)
        if self._uploads is not None:
            self._uploads.unsent.append(record)
        elif self._segment is not None:
            try:
                while record := record[self._segment.write(record) :]:
                    pass
            except OSError as error:
                self._failure = self._files.write_error(error)
                raise self._failure from error
        self._unsynced = True

    def _start_writing(self) -> None:
        self.before_writing()
        self.claim()
        if self._files.local:
            number = max((each.last for each in segments.listed(self._files)[0]), default=0) + 1
            path = Path(self._files.path(Segment(number, number, 0).name))
            with self._files.writing():
                path.parent.mkdir(exist_ok=True)
                self._segment = path.open("xb", buffering=0)
        else:
            self._compactor = threading.Thread(target=self._keep_compacting, daemon=True)
            self._compactor.start()
        threading.Thread(target=self._keep_flushing, daemon=True).start()
        self._is_writing = True

    def _keep_compacting(self) -> None:
        uploads = self._uploads
        while uploads and not self._closing.wait(SYNC_SECONDS) and self._failure is None:
            uploads.compact(self._closing)

    def _keep_flushing(self) -> None:
        failures = 0
        while not self._closing.wait(SYNC_SECONDS):
            try:
                self._flush()
                failures = 0
            except Exception as error:
                failures += 1
                # A store may be back in a moment, but a disk that fails a sync has dropped data.
                if self._files.local or failures >= MAX_FAILED_UPLOADS:
                    self._failure = error

    def flush(self) -> None:
        """Make every record so far durable, and visible to readers."""
        if self._files.local:
            self._flush()
        else:
            patiently(self._flush)

    def _flush(self) -> None:
        with self._flushing:
            if self._segment is not None and self._unsynced:
                self._unsynced = False
                with self._files.writing():
                    os.fsync(self._segment.fileno())
            elif self._uploads is not None and self._uploads.unsent:
                if isinstance(self._failure, TakenOver):
                    raise self._failure
                try:
                    self._uploads.send()
                except TakenOver as error:
                    self.abandon(error)
                    raise

    def abandon(self, reason: TakenOver) -> None:
        """Write nothing more, because another writer has taken the run over."""
        self._failure = reason

    def close(self) -> None:
        self._closing.set()
        try:
            self.flush()
        finally:
            if self._compactor is not None:
                self._compactor.join(COMPACTOR_SECONDS)
            with self._flushing:
                if self._segment is not None:
                    self._segment.close()
                self._segment = self._uploads = None

    def reader(self) -> JournalReader:
        return JournalReader(self._files)

    def batches(self) -> Iterator[Records]:
        return self.reader().new_records(list(self._uploads.segments) if self._uploads else None)

    def read(self) -> Iterator[tuple[bytes, bytes]]:
        """Each whole record's header and body."""
        return chain.from_iterable(map(Records.pairs, self.batches()))
