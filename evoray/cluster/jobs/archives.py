"""Zip archives for upload. The same files give the same bytes, so the cluster can reuse them."""

import io
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import evoray
from evoray.errors import InputError

MIB = 2**20
UPLOAD_LIMIT = 100 * MIB
"""Ray's dashboard accepts no larger request."""
UNPACKED_LIMIT = 1024 * MIB

Files = Mapping[str, Path | bytes]
"""Names in an archive, with the file or the bytes that each one holds."""


def zip_files(files: Files) -> bytes:
    if total_size(files) > UNPACKED_LIMIT:
        raise _too_large(files)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, source in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            runnable = isinstance(source, Path) and source.stat().st_mode & 0o100
            entry.external_attr = (0o755 if runnable else 0o644) << 16
            content = source.read_bytes() if isinstance(source, Path) else source
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
            if buffer.tell() >= UPLOAD_LIMIT:
                break
    if buffer.tell() >= UPLOAD_LIMIT:
        raise _too_large(files)
    return buffer.getvalue()


def own_files() -> Files:
    """evoray as it is installed here, with the metadata through which searchers are found."""
    package = Path(evoray.__file__).parent
    files: dict[str, Path | bytes] = {
        path.relative_to(package.parent).as_posix(): path
        for path in package.rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    installed = metadata.distribution("evoray")
    for name in ("METADATA", "entry_points.txt"):
        text = installed.read_text(name) or ""
        files[f"evoray-{installed.version}.dist-info/{name}"] = text.encode()
    return files


def total_size(files: Files) -> int:
    return sum(map(_size, files.values()))


def largest(files: Files, count: int = 5) -> str:
    names = sorted(files, key=lambda name: (-_size(files[name]), name))
    listed = ", ".join(f"{name} ({readable(_size(files[name]))})" for name in names[:count])
    return listed + (f" and {len(names) - count} more" if len(names) > count else "")


def readable(size: int) -> str:
    return f"{size / MIB:,.1f} MiB" if size >= MIB else f"{size / 1024:.1f} KiB"


def _size(source: Path | bytes) -> int:
    return source.stat().st_size if isinstance(source, Path) else len(source)


def _too_large(files: Files) -> InputError:
    return InputError(
        f"the job's files take {readable(total_size(files))}, and an upload holds "
        f"{UPLOAD_LIMIT // MIB} MiB zipped ({UNPACKED_LIMIT // MIB:,} MiB unzipped). The largest: "
        f"{largest(files)}. Copy large data to the head (ray rsync-up, kubectl cp) and give its "
        "path there, or leave files out with `exclude=`"
    )
