"""Reading a journal as it grows: each call gives the records that earlier calls have not."""

import io
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from evoray.errors import StorageError
from evoray.progress import log
from evoray.storage import segments
from evoray.storage.files import Files
from evoray.storage.frames import FRAME, Records, find_records
from evoray.storage.segments import Segment

READ_BYTES = 4 * 2**20
TAIL_BYTES = 2**15


def last_header(files: Files, listing: list[Segment]) -> bytes | None:
    """That of the last record, from the journal's two ends alone, so at a fixed cost.

    None if a segment is missing, an end is damaged, or the last record is a long one.
    """
    filled = [segment for segment in listing if not segment.is_claim]
    if not (filled and segments.is_unbroken([Segment(0, 0, 0), *listing])):
        return None
    first, last = filled[0], filled[-1]
    head = files.read_part(first.name, 0, FRAME.size + 1)
    if head[FRAME.size :] != b"{" or sum(FRAME.unpack_from(head)[:2]) > first.size:
        return None
    tail = files.read_part(last.name, max(last.size - TAIL_BYTES, 0), last.size)
    records = find_records(np.frombuffer(tail, np.uint8).copy())
    return next((header for header, _ in records.only(records.ends == len(tail)).pairs()), None)


class JournalReader:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._read: dict[Segment, int] = {}
        """The files of the last listing, and how many bytes of each are done with."""
        self.damaged = 0
        """How many damaged stretches were skipped."""
        self.has_shrunk = False
        """Whether bytes that were read have gone, as when an older copy takes a run's place."""

    def new_records(self, listing: list[Segment] | None = None) -> Iterator[Records]:
        for _ in range(segments.LISTINGS):
            self._carry_over(segments.listed(self._files)[0] if listing is None else listing)
            try:
                for segment, opened in self._opened():
                    with opened as file:
                        yield from self._rest_of(segment, file)
                return
            except FileNotFoundError:  # It has been merged into a pack.
                listing = None
        where = self._files.location
        raise StorageError(f"{where}: the journal's files keep vanishing as they are read")

    def _carry_over(self, listing: list[Segment]) -> None:
        """A segment may have grown since the last listing, or become part of a pack."""
        before, self._read = list(self._read.items())[::-1], {}
        for segment in listing:
            done = 0
            while before and before[-1][0].last <= segment.last:
                part, count = before.pop()
                done += count
                self.has_shrunk |= part.first < segment.first
            self._read[segment] = done
            self.has_shrunk |= done > segment.size
        self.has_shrunk |= any(count for _, count in before)

    def _opened(self) -> Iterator[tuple[Segment, IO[bytes]]]:
        unread = [s for s, done in self._read.items() if done < s.size and not s.is_claim]
        if self._files.local:
            return ((segment, self._files.open(segment.name)) for segment in unread)
        found = segments.download(self._files, unread)
        return ((segment, io.BytesIO(content)) for segment, content in found)

    def _rest_of(self, segment: Segment, file: Any) -> Iterator[Records]:
        wanted, is_at_end = READ_BYTES, False
        while not is_at_end:
            offset = file.seek(self._read[segment])
            data = np.empty(min(wanted, segment.size - offset), np.uint8)
            data = data[: file.readinto(data)]
            is_at_end = len(data) < wanted
            if not len((records := find_records(data)).ends):
                wanted *= 2
                continue
            if gaps := records.gaps:
                self.damaged += gaps
                log.warning(f"evoray: skipped a damaged record in {self._files.path(segment.name)}")
            self._read[segment] += int(records.ends[-1])
            yield records
        # Only in the last segment may the rest of a record still come.
        if segment != next(reversed(self._read)):
            self._read[segment] = segment.size
