"""A file's bytes, unpacked, and as UTF-8 text."""

import io
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from evoray.datasets.limits import check_bytes
from evoray.errors import InputError

ZIP = b"PK\x03\x04"
COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
BLOCK = 1 << 24
TELLING_WORD = re.compile(rb"(?<![@-\xff])[@-\xff]*?[\x80-\xff]{2}[@-\xff]*")
"""Lone accents are Western European. Other encodings have such bytes side by side."""
# A few words cannot tell these from Western European, which is far commoner.
LOOK_ALIKE_ENCODINGS = ["cp1250", "cp1257"]


def name_of(path: str | Path) -> str:
    return PurePosixPath(path).name


def open_file(path: str | Path) -> IO[bytes]:
    """Open a local path or an fsspec URL."""
    try:
        if "://" not in str(path):
            return Path(path).expanduser().open("rb")
        from fsspec.core import url_to_fs

        filesystem, inner = url_to_fs(str(path))
        return filesystem.open(inner, "rb")
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except (OSError, ImportError, ValueError) as error:
        raise InputError(f"cannot open {path}: {getattr(error, 'strerror', 0) or error}") from error


def read_bytes(path: str | Path) -> bytes:
    """The content of a file, unpacked if it is compressed or alone in a zip archive."""
    name = name_of(path)
    with open_file(path) as file:
        if file.seekable() and (size := file.seek(0, io.SEEK_END)):
            check_bytes(name, size)
            file.seek(0)
            # Read at one go, past the buffer: it saves a copy of the whole file.
            raw = getattr(file, "raw", file).read()
        else:
            raw = _read_within_limits(name, file)
    try:
        if raw.startswith(COMPRESSED):
            from xopen import xopen

            with xopen(packed := io.BytesIO(raw), "rb", threads=0) as unpacked:
                return _read_within_limits(name, unpacked, packed)
        return _unzip(name, raw) if raw.startswith(ZIP) else raw
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has error classes of its own.
        raise InputError(f"{name} is damaged or cut short: {error}") from error


def _read_within_limits(name: str, file: IO[bytes], packed: IO[bytes] | None = None) -> bytes:
    """Expansion is judged as it happens, by how much of `packed` has been used."""
    content = io.BytesIO()
    while block := file.read(BLOCK):
        content.write(block)
        check_bytes(name, content.tell(), packed.tell() if packed else None)
    return content.getvalue()


def _unzip(name: str, raw: bytes) -> bytes:
    """The only file of an archive; a workbook, which is an archive too, stays as it is."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith("__MACOSX/")
        ]
        check_bytes(name, sum(member.file_size for member in members), len(raw))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return raw
        if len(members) != 1:
            raise InputError(f"{name} holds {len(members)} files: unpack it and name one")
        with archive.open(members[0]) as member:
            return _read_within_limits(name, member)


def as_text(name: str, raw: bytes) -> bytes:
    """The same text in UTF-8, with every line ended by a line feed."""
    raw = raw if raw.isascii() else _as_utf8(raw)
    if b"\0" in raw:
        raise InputError(f"{name} has NUL bytes: it is not text, nor a format that evoray reads")
    if not raw or raw.isspace():
        raise InputError(f"{name} is empty")
    if raw.find(b"\n", 0, len(raw) - 1) < 0:
        raw = raw.replace(b"\r", b"\n")
    return raw if raw.endswith(b"\n") else raw + b"\n"


def _as_utf8(raw: bytes) -> bytes:
    import chardet

    # Only these words show the encoding; among a table's numbers, the detector overlooks them.
    lines = (line for line in io.BytesIO(raw) if not line.isascii())
    words = b" ".join(dict.fromkeys(word for line in lines for word in TELLING_WORD.findall(line)))
    found = chardet.detect(
        words,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=LOOK_ALIKE_ENCODINGS,
        prefer_superset=True,
        empty_input_encoding="cp1252",
    )
    return raw.decode(found["encoding"] or "cp1252", "replace").encode()


def read_text(path: str | Path) -> str:
    return as_text(name_of(path), read_bytes(path)).decode()
