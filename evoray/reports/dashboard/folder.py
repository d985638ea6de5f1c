"""The served folder. Every name from a request passes through here, and none leads out of it."""

import os
from collections.abc import Iterator
from pathlib import Path

from evoray.errors import StorageError
from evoray.storage.files import Files, Location
from evoray.storage.folder import RunFolder

ITSELF, KEPT = ".", "evaluations"
# "::" chains fsspec's filesystems, so it could name another host.
FORBIDDEN = "\\", "\0", "::"


class ServedFolder:
    resume: str | None = None
    """How to go on with an unfinished run, if not from its folder."""

    def __init__(self, location: Location) -> None:
        self.files = files = Files(location)
        self.location = files.root if files.local else files.location.rstrip("/")
        self.title, self._root = self.location, Path(os.path.realpath(files.root))

    def require_existing(self) -> None:
        """A store has no empty folders, so there a mistyped name looks the same as one."""
        if not (self._root.is_dir() if self.files.local else self.files.names()):
            raise StorageError(f"there is no folder {self.files.location}")

    def catch_up(self) -> str | None:
        """Bring the folder up to date, if it is a copy. May return a line for the page's top."""
        return None

    def run(self, name: str) -> str:
        """The location of a run, by its name in the list."""
        if not RunFolder.holds_run(location := self.location_of(name)):
            raise StorageError("There is no run here. It may have been moved or deleted.")
        return location

    def location_of(self, name: str) -> str:
        """Whether or not a run is there, so that a store is asked nothing."""
        self.require_inside(name)
        return self.location if name == ITSELF else f"{self.location}/{name}"

    def require_inside(self, run: str, deep: bool = False) -> None:
        """Refuse a run whose own files or journal lie elsewhere; if `deep`, any nested file too."""
        if run != ITSELF:
            self._require_inside(run)
        if not self.files.local:
            return
        for link in _links(self._root / run, deep):
            self._require_target_inside(link)

    def kept_files(self, run: str, evaluation: int) -> dict[str, int]:
        """The bytes of each file that an evaluation left."""
        self.run(run)
        folder = _joined(run, f"{KEPT}/{evaluation}")
        self._require_inside(folder)
        if not self.files.local:
            return self.files.tree(folder)
        top = self._root / folder
        paths = (Path(parent, name) for parent, _, names in os.walk(top) for name in names)
        inside = (path for path in paths if path.is_file() and self._holds(path))
        return {path.relative_to(top).as_posix(): path.stat().st_size for path in sorted(inside)}

    def kept_file(self, run: str, evaluation: int, name: str) -> tuple[str, int]:
        """A kept file's name in `files`, and its bytes."""
        if (size := self.kept_files(run, evaluation).get(name)) is None:
            raise StorageError(f"Evaluation {evaluation} has kept no such file.")
        return _joined(run, f"{KEPT}/{evaluation}/{name}"), size

    def _require_inside(self, name: str) -> None:
        if {"", ".", ".."} & set(name.split("/")) or any(mark in name for mark in FORBIDDEN):
            raise StorageError("This is not a name that the dashboard can open within its folder.")
        if self.files.local:
            self._require_target_inside(self._root / name)

    def _require_target_inside(self, path: Path) -> None:
        if not self._holds(path):
            raise StorageError(
                f"{path.name} is a link out of the dashboard's folder, so it is not read."
            )

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._root)


def _joined(run: str, name: str) -> str:
    return name if run == ITSELF else f"{run}/{name}"


def _links(folder: Path, deep: bool) -> Iterator[Path]:
    try:
        entries = list(os.scandir(folder))
    except OSError:  # What cannot be listed cannot be read, and its reader says why.
        return
    for entry in entries:
        if entry.is_symlink():
            yield Path(entry)
        if entry.is_dir() and (deep or entry.name == "journal"):
            yield from _links(Path(entry), deep and not entry.is_symlink())
