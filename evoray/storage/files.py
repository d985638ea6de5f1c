"""Files under one folder, on the local disk or any fsspec filesystem."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

from evoray.errors import StorageError

PARTIAL_SUFFIX = ".partial"
OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://")

Location = str | os.PathLike[str]
"""A local path or an fsspec URL."""


class Files:
    def __init__(self, location: Location) -> None:
        self.location = os.fspath(location)
        try:
            self._fs, self.root = url_to_fs(self.location)
        except (ImportError, ValueError) as error:
            raise StorageError(f"cannot open {self.location}: {error}") from error
        self.local = isinstance(self._fs, LocalFileSystem)

    @classmethod
    def holding(cls, file: Location) -> tuple["Files", str]:
        """A file's folder, and its name in it."""
        folder, slash, name = os.fspath(file).replace(os.sep, "/").rstrip("/").rpartition("/")
        return cls(folder + slash or "."), name

    def path(self, name: str) -> str:
        return f"{self.root.rstrip('/')}/{name}"

    def exists(self, name: str) -> bool:
        self._fs.invalidate_cache()
        return self._fs.exists(self.path(name))

    def names(self, folder: str = "") -> list[str]:
        """What lies directly in `folder`, sorted."""
        self._fs.invalidate_cache()
        try:
            paths = self._fs.ls(self.path(folder).rstrip("/"), detail=False)
        except FileNotFoundError:
            return []
        names = (path.rstrip("/").rsplit("/", 1)[-1] for path in paths)
        return sorted(name for name in names if not name.endswith(PARTIAL_SUFFIX))

    def open(self, name: str) -> IO[bytes]:
        if self.local:
            return Path(self.path(name)).open("rb", buffering=2**20)
        return self._fs.open(self.path(name), "rb")

    def read(self, name: str) -> bytes:
        self._fs.invalidate_cache()
        return self._fs.cat_file(self.path(name))

    def write(self, name: str, content: bytes) -> None:
        """Replace a file as a whole or not at all."""
        path = self.path(name)
        with self.writing():
            # Object stores have no folders, and a mistyped bucket must not be created.
            if not self.location.startswith(OBJECT_STORES):
                self._fs.makedirs(path.rsplit("/", 1)[0], exist_ok=True)
            if not self.local:
                self._fs.pipe_file(path, content)
                return
            partial = Path(f"{path}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        self._fs.rm_file(self.path(name))

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self.write_error(error) from error

    def write_error(self, error: OSError) -> StorageError:
        return StorageError(
            f"cannot write to {self.location}: {error.strerror or error}. What it holds is "
            "intact; mend the cause and run again to resume"
        )


def require_format(where: str, found: int, newest: int) -> None:
    if found > newest:
        raise StorageError(
            f"{where} has format {found}, and this release reads up to {newest}; upgrade evoray"
        )
