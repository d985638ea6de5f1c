"""Files under one folder, on the local disk or any fsspec filesystem."""

import os
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from evoray.errors import StorageError

PARTIAL_SUFFIX = ".partial"
OBJECT_STORES = ("s3://", "s3a://", "gs://", "gcs://", "az://", "abfs://", "abfss://")
CONNECTIONS = 128
"""Requests to a store that are in flight at once."""
ONE_CONNECTION = ("ftp://", "sftp://", "ssh://")

Answer = TypeVar("Answer")
Location = str | os.PathLike[str]
"""A local path or an fsspec URL."""


class Files:
    def __init__(self, location: Location) -> None:
        from fsspec.core import url_to_fs
        from fsspec.implementations.local import LocalFileSystem

        self.location = os.fspath(location)
        try:
            self._fs, self.root = url_to_fs(self.location, **_options(self.location))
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
        if self.local:
            return self._fs.exists(self.path(name))
        # fsspec's `exists` may take a network error for a missing file.
        with suppress(FileNotFoundError), self._reading():
            self._fs.info(self.path(name))
            return True
        return False

    def names(self, folder: str = "") -> list[str]:
        """What lies directly in `folder`, sorted."""
        return sorted(self.sizes(folder))

    def sizes(self, folder: str = "") -> dict[str, int]:
        """What lies directly in `folder`, with the bytes of each."""
        return {name: entry.get("size") or 0 for name, entry in self._listing(folder).items()}

    def entries(self, folder: str = "") -> dict[str, bool]:
        """What lies directly in `folder`, and whether each is a folder. A link is not."""
        if not self.local:
            return {name: e.get("type") == "directory" for name, e in self._listing(folder).items()}
        with suppress(OSError), os.scandir(self.path(folder)) as found:
            return {entry.name: entry.is_dir(follow_symlinks=False) for entry in found}
        return {}

    def _listing(self, folder: str) -> dict[str, dict[str, Any]]:
        path, entries = self.path(folder).rstrip("/"), []
        with suppress(FileNotFoundError), self._reading():
            entries = self._fs.ls(path, detail=True)
        return {
            entry["name"].rstrip("/").rsplit("/", 1)[-1]: entry
            for entry in entries
            # A folder that was made in a store's console is an empty object of its own name.
            if entry["name"] != f"{path}/" and not entry["name"].endswith(PARTIAL_SUFFIX)
        }

    def tree(self, folder: str) -> dict[str, int]:
        """The files at any depth of `folder`, by their path in it, with the bytes of each."""
        top = f"{self.path(folder)}/"
        with self._reading():
            found = self._fs.find(top, detail=True)
        return {name.removeprefix(top): entry["size"] for name, entry in sorted(found.items())}

    def open(self, name: str) -> IO[bytes]:
        if self.local:
            return Path(self.path(name)).open("rb", buffering=2**20)
        return self._fs.open(self.path(name), "rb")

    def read(self, name: str) -> bytes:
        with self._reading():
            return self._fs.cat_file(self.path(name))

    def read_part(self, name: str, start: int, end: int) -> bytes:
        """Unlike `open`, it fetches no more from a store than these bytes."""
        with self._reading():
            return self._fs.cat_file(self.path(name), start=start, end=end)

    def create(self, name: str, content: bytes) -> bool:
        """Write a file on a store only if the name is free. False if it holds something else."""
        try:
            with self.writing():
                self._make_folder(name)
                self._fs.pipe_file(self.path(name), content, mode="create")
        except StorageError as error:
            # A write whose answer was lost has arrived, and its repeat finds the name taken.
            try:
                return self.read(name) == content
            except (FileNotFoundError, StorageError):
                raise error from error.__cause__
        return True

    def _make_folder(self, name: str) -> None:
        # Object stores have no folders, and a mistyped bucket must not be created.
        if not self.location.startswith(OBJECT_STORES):
            self._fs.makedirs(self.path(name).rsplit("/", 1)[0], exist_ok=True)

    def write(self, name: str, content: bytes, durable: bool = True) -> None:
        """Replace a file as a whole or not at all. If it is `durable`, it outlasts a power cut."""
        path = self.path(name)
        with self.writing():
            self._make_folder(name)
            if not self.local:
                self._fs.pipe_file(path, content)
                return
            partial = Path(f"{path}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    if durable:
                        file.flush()
                        os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        with self.writing(), suppress(FileNotFoundError):
            self._fs.rm_file(self.path(name))

    def at_once(self, action: Callable[[str], Answer], names: list[str]) -> list[Answer]:
        """A store's latency is paid once for many requests."""
        width = 1 if self.location.startswith(ONE_CONNECTION) else CONNECTIONS
        with ThreadPoolExecutor(width) as pool:
            return list(pool.map(action, names))

    def copy_to(self, folder: Path) -> None:
        with self._reading():
            self._fs.get(self.root, str(folder), recursive=True)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._fs.invalidate_cache()
        try:
            yield
        except Exception as error:  # Each store's library has errors of its own.
            if self.local or isinstance(error, FileNotFoundError):
                raise
            raise StorageError(
                f"cannot read {self.location}: {_cause(error)}. Check the address, the network "
                "and the store's credentials"
            ) from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except StorageError:
            raise
        except OSError if self.local else Exception as error:  # noqa: B030
            raise self.write_error(error) from error

    def write_error(self, error: Exception) -> StorageError:
        return StorageError(
            f"cannot write to {self.location}: {_cause(error)}. What it holds is "
            "intact; mend the cause and run again to resume"
        )


def _cause(error: Exception) -> str:
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return " ".join(text.split()).rstrip(".")


def _options(location: str) -> dict[str, Any]:
    """S3's client keeps only ten connections by default. The user's own settings stand."""
    if not location.startswith(("s3://", "s3a://")):
        return {}
    from fsspec.config import conf

    own = conf.get("s3", {}).get("config_kwargs", {})
    return {"config_kwargs": {"max_pool_connections": CONNECTIONS} | own}


def require_format(where: str, found: int, newest: int) -> None:
    if found > newest:
        raise StorageError(
            f"{where} has format {found}, and this release reads up to {newest}; upgrade evoray"
        )
