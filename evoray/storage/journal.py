"""An append-only log of checksummed records, in numbered segment files.

Each writer starts a new segment, so a record torn by a kill or a full disk is always the last of
its segment, and nothing is ever rewritten.
"""

import os
import re
import struct
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from evoray.progress import log
from evoray.storage.files import Files

FOLDER = "journal"
FRAME = struct.Struct("<III")
"""The lengths of a record's header and body, and the CRC-32 of both."""
SYNC_SECONDS = 1.0
MAX_FAILED_UPLOADS = 120


class Journal:
    """On a local disk a record is written at once and synced within a second.

    Object stores cannot append, so there each second's records become a segment.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self.before_writing: Callable[[], None] = lambda: None
        self._segment: IO[bytes] | None = None
        self._unsent: list[bytes] = []
        self._next_number: int | None = None
        self._unsynced = False
        self._flushing = threading.Lock()
        self._closing = threading.Event()
        self._syncer: threading.Thread | None = None
        self._failure: Exception | None = None

    def append(self, header: bytes, body: bytes) -> None:
        if self._syncer is None:
            self._start_writing()
        if self._failure is not None:
            raise self._failure
        content = header + body
        record = FRAME.pack(len(header), len(body), zlib.crc32(content)) + content
        if self._segment is None:
            self._unsent.append(record)
        else:
            try:
                while record := record[self._segment.write(record) :]:
                    pass
            except OSError as error:
                self._failure = self._files.write_error(error)
                raise self._failure from error
        self._unsynced = True

    def _start_writing(self) -> None:
        self.before_writing()
        self._next_number = max((int(Path(name).stem) for name in self._segments()), default=0) + 1
        if self._files.local:
            path = Path(self._files.path(self._segment_name()))
            with self._files.writing():
                path.parent.mkdir(exist_ok=True)
                self._segment = path.open("xb", buffering=0)
        self._syncer = threading.Thread(target=self._keep_flushing, daemon=True)
        self._syncer.start()

    def _segment_name(self) -> str:
        return f"{FOLDER}/{self._next_number:08d}.bin"

    def _segments(self) -> list[str]:
        return [name for name in self._files.names(FOLDER) if re.fullmatch(r"\d+\.bin", name)]

    def _keep_flushing(self) -> None:
        failures = 0
        while not self._closing.wait(SYNC_SECONDS):
            try:
                self.flush()
                failures = 0
            except Exception as error:
                failures += 1
                # A store may be back in a moment, but a disk that fails a sync has dropped data.
                if self._files.local or failures >= MAX_FAILED_UPLOADS:
                    self._failure = error

    def flush(self) -> None:
        """Make every record so far durable, and visible to readers."""
        with self._flushing:
            if self._segment is not None and self._unsynced:
                self._unsynced = False
                with self._files.writing():
                    os.fsync(self._segment.fileno())
            elif self._next_number is not None and (count := len(self._unsent)):
                self._files.write(self._segment_name(), b"".join(self._unsent[:count]))
                del self._unsent[:count]
                self._next_number += 1

    def abandon(self, reason: Exception) -> None:
        """Write nothing more, because another writer has taken the run over."""
        self._failure, self._next_number = reason, None

    def close(self) -> None:
        self._closing.set()
        try:
            self.flush()
        finally:
            with self._flushing:
                if self._segment is not None:
                    self._segment.close()
                self._segment = None

    def read(self) -> Iterator[tuple[bytes, bytes]]:
        """Each whole record's header and body."""
        for name in self._segments():
            with self._files.open(f"{FOLDER}/{name}") as file:
                size, offset = file.seek(0, os.SEEK_END), file.seek(0)
                while offset < size:
                    record = _read_record(file, size - offset)
                    if record is not None:
                        offset += FRAME.size + len(record[0]) + len(record[1])
                        yield record
                    elif (offset := _next_record(file, offset, size)) < size:
                        path = self._files.path(f"{FOLDER}/{name}")
                        log.warning(f"evoray: skipped a damaged record in {path}")


def _read_record(file: IO[bytes], left: int) -> tuple[bytes, bytes] | None:
    if left < FRAME.size:
        return None
    header_size, body_size, checksum = FRAME.unpack(file.read(FRAME.size))
    # After a power cut a file may end in zeros, which would pass as an empty record.
    if not header_size or FRAME.size + header_size + body_size > left:
        return None
    content = file.read(header_size + body_size)
    if zlib.crc32(content) != checksum:
        return None
    return content[:header_size], content[header_size:]


def _next_record(file: IO[bytes], damaged: int, size: int) -> int:
    """Move to the first whole record after a damaged one, found by its header's opening brace."""
    file.seek(damaged)
    for brace in re.compile(rb"\{").finditer(file.read(size - damaged), FRAME.size + 1):
        offset = file.seek(damaged + brace.start() - FRAME.size)
        if _read_record(file, size - offset):
            return file.seek(offset)
    return size
