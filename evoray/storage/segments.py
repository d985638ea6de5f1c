"""A journal's files: which of them make it up, also while they are being merged, and their bytes.

A segment has a number. On object storage, runs of segments are merged into a pack, which is named
after the first and last number and holds their bytes in order. Packs cover aligned runs, so two of
them nest or lie apart, whoever wrote them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from evoray.storage.files import CONNECTIONS, Files

FOLDER = "journal"
NAME = re.compile(r"(\d+)(?:-(\d+))?\.bin")
CLAIM_BYTES = 8
"""Shorter than any record, so that readers take a claim for a torn one."""
BATCH_BYTES = 64 * 2**20
"""The most that is held in memory for one download or one pack."""
LISTINGS = 5


class Segment(NamedTuple):
    first: int
    last: int
    size: int

    @property
    def name(self) -> str:
        end = f"-{self.last:08d}" if self.last > self.first else ""
        return f"{FOLDER}/{self.first:08d}{end}.bin"

    @property
    def is_claim(self) -> bool:
        """A writer's first segment on object storage, which holds no record."""
        return self.size <= CLAIM_BYTES and self.first == self.last


def listed(files: Files) -> tuple[list[Segment], list[Segment]]:
    """The segments and packs that make up the journal, in order, and those that packs replace."""
    for _ in range(LISTINGS):
        names = ((NAME.fullmatch(name), size) for name, size in files.sizes(FOLDER).items())
        found = [Segment(int(n[1]), int(n[2] or n[1]), size) for n, size in names if n]
        current: list[Segment] = []
        replaced: list[Segment] = []
        for segment in sorted(found, key=lambda segment: (segment.first, -segment.last)):
            is_inside = current and segment.last <= current[-1].last
            (replaced if is_inside else current).append(segment)
        # A listing of several pages can miss both a new pack and what it replaced.
        if files.local or is_unbroken([Segment(0, 0, 0), *current]):
            break
    return current, replaced


def is_unbroken(segments: Sequence[Segment]) -> bool:
    return all(after.first == before.last + 1 for before, after in pairwise(segments))


def download(files: Files, segments: Iterable[Segment]) -> Iterator[tuple[Segment, bytes]]:
    """The segments that hold records, with their bytes."""
    for batch in _batches(segment for segment in segments if not segment.is_claim):
        yield from zip(batch, files.at_once(files.read, [s.name for s in batch]), strict=True)


def _batches(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    batch: list[Segment] = []
    size = 0
    for segment in segments:
        if batch and (size + segment.size > BATCH_BYTES or len(batch) >= 32 * CONNECTIONS):
            yield batch
            batch, size = [], 0
        batch.append(segment)
        size += segment.size
    if batch:
        yield batch
