"""A journal's bytes as records. Thousands are found and checked at once, as arrays."""

import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

FRAME = struct.Struct("<III")
"""The lengths of a record's header and body, and the CRC-32 of both."""
NEUTRAL = 0x6DD90A9D
"""The four bytes whose CRC-32 is 0. After any bytes, their CRC xor these sets it back to 0."""
FEW = 50
HASH_BASE = np.uint64(0x9E3779B97F4A7C15)


def framed(header: bytes, body: bytes) -> bytes:
    content = header + body
    return FRAME.pack(len(header), len(body), zlib.crc32(content)) + content


class Records(NamedTuple):
    """Whole records, by where their parts lie in `data`."""

    data: np.ndarray
    headers: np.ndarray
    bodies: np.ndarray
    ends: np.ndarray

    @property
    def gaps(self) -> int:
        """How many damaged stretches lie before the last record."""
        return int(np.count_nonzero(self.headers - FRAME.size != np.append(0, self.ends)[:-1]))

    def only(self, which: np.ndarray) -> "Records":
        return Records(self.data, self.headers[which], self.bodies[which], self.ends[which])

    def pairs(self) -> Iterator[tuple[bytes, bytes]]:
        """Each record's header and body."""
        data, places = self.data.tobytes(), (each.tolist() for each in self[1:])
        return ((data[at:body], data[body:end]) for at, body, end in zip(*places, strict=True))

    def beginning_with(self, text: bytes) -> np.ndarray:
        """The positions of the records whose headers do."""
        long = np.flatnonzero(self.bodies - self.headers >= len(text))
        return long[at_every_byte(self.data, f"S{len(text)}")[self.headers[long]] == text]

    def distinct_headers(self) -> tuple[list[bytes], np.ndarray]:
        """The headers, each once, and each record's position among them."""
        sizes, found = self.bodies - self.headers, dict[bytes, int]()
        codes = np.empty(len(sizes), np.intp)
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            texts = at_every_byte(self.data, f"V{size}")[self.headers[alike]]
            twins = _twins(texts)
            own = np.flatnonzero(twins == np.arange(len(twins)))
            codes[alike[own]] = [found.setdefault(text, len(found)) for text in texts[own].tolist()]
            codes[alike] = codes[alike[twins]]
        return list(found), codes

    def rows(self, row_type: np.dtype) -> tuple[np.ndarray, np.ndarray]:
        """All the bodies as one array, and how many rows each has."""
        width = row_type.itemsize
        counts = (self.ends - self.bodies) // width
        firsts = (self.bodies - width * (counts.cumsum() - counts)).repeat(counts)
        rows = at_every_byte(self.data, f"V{width}")[firsts + width * np.arange(len(firsts))]
        return rows.view(row_type), counts


def _twins(texts: np.ndarray) -> np.ndarray:
    """For each of these texts of one length, the position of an equal one, or else its own."""
    positions, size = np.arange(len(texts)), texts.itemsize
    if len(texts) < FEW or size < 8:
        return positions
    words = np.ndarray((len(texts), size // 8), "<u8", texts, strides=(size, 8))
    tails = np.ndarray(len(texts), "<u8", texts, size - 8, size)
    hashes = np.einsum("ij,j->i", words, HASH_BASE ** np.arange(1, size // 8 + 1, dtype="u8"))
    groups = np.unique(hashes + tails, return_inverse=True)[1]
    leaders = np.empty(len(texts), np.intp)
    leaders[groups] = positions
    twins = leaders[groups]
    return twins if texts[twins].tobytes() == texts.tobytes() else positions


def at_every_byte(data: np.ndarray, kind: str) -> np.ndarray:
    """A view with an item of this kind at each offset, so that they overlap."""
    count = max(len(data) - np.dtype(kind).itemsize + 1, 0)
    return np.ndarray(count, kind, data, strides=1)


def find_records(data: np.ndarray) -> Records:
    """The whole records among these bytes, whose frames are overwritten.

    A record is looked for wherever a JSON object could begin, so damage hides no later record.
    """
    words = at_every_byte(data, "<u4")
    headers = np.flatnonzero(data[FRAME.size : -1] == ord("{")) + FRAME.size
    headers = headers[(data[headers + 1] == ord('"')) | (data[headers + 1] == ord("}"))]
    bodies = headers + words[headers - 12]
    found = Records(data, headers, bodies, bodies + words[headers - 8])
    found = found.only((bodies > headers) & (found.ends <= len(data)))
    starts, is_whole = found.headers - FRAME.size, np.zeros(len(found.ends), bool)
    first = 0
    for stop in (np.flatnonzero(found.ends != np.append(starts[1:], -1)) + 1).tolist():
        if first < stop:
            is_whole[first:stop] = _check(data, found.headers[first:stop], found.ends[first:stop])
            # What looks like a record inside a whole one is part of its body.
            first = int(starts.searchsorted(found.ends[stop - 1])) if is_whole[stop - 1] else stop
    return found.only(is_whole)


def _check(data: np.ndarray, headers: np.ndarray, ends: np.ndarray) -> bool | list[bool]:
    """Whether records that follow one another have their checksums.

    Each frame between them becomes bytes that set a right CRC back to 0, so one call checks all.
    """
    words = at_every_byte(data, "<u4")
    checksums, between = words[headers - 4], ends[:-1]
    words[between] = checksums[:-1] ^ NEUTRAL
    words[between + 4] = words[between + 8] = NEUTRAL
    if zlib.crc32(data[headers[0] : ends[-1]].data) == checksums[-1]:
        return True
    each = zip(headers.tolist(), ends.tolist(), checksums.tolist(), strict=True)
    return [zlib.crc32(data[header:end].data) == checksum for header, end, checksum in each]
