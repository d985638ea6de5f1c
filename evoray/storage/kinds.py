"""What every kind of run gives: a result that can be stored, loaded and summarised."""

from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, ClassVar, Self, get_args, get_origin, get_type_hints

import numpy as np

from evoray.errors import StorageError
from evoray.storage.files import Location
from evoray.storage.folder import RunFolder

SUMMARY = "result.json"


class RunResult(ABC):
    """By default it is a dataclass, whose fields are stored in one JSON file."""

    kind: ClassVar[str]
    """What a run folder calls such a run."""
    also_in: ClassVar[tuple[str, ...]] = ()
    """Other kinds of run that hold such a result."""
    file: ClassVar[str]

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """The headline figures, as plain values."""

    @classmethod
    def load(cls, run_dir: Location) -> Self:
        """The result in a run's folder. It takes no lock, so the run may still be going."""
        return cls._read(cls.open(run_dir))

    @classmethod
    def open(cls, run_dir: Location) -> RunFolder:
        """A run's folder for reading, if it holds this kind of run."""
        run = RunFolder(run_dir)
        if run.kind not in (cls.kind, *cls.also_in):
            raise StorageError(
                f"{run.location} holds a run of {run.kind}, not of {cls.kind}; "
                "`evoray report` shows any kind"
            )
        return run

    def store(self, run: RunFolder) -> None:
        self._write(run)
        run.write_json(SUMMARY, self.summary())

    @classmethod
    def stored_as(cls, fields: dict[str, Any]) -> type["RunResult"]:
        """The class that stored these fields, where subclasses share a kind of run."""
        return cls

    @classmethod
    def _read(cls, run: RunFolder, **others: Any) -> Self:
        return _restored(cls, run.read_json(cls.file) | others)

    def _write(self, run: RunFolder, *left_out: str) -> None:
        run.write_json(self.file, _stored(self, left_out))


def _stored(value: Any, left_out: tuple[str, ...] = ()) -> Any:
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, dict):
        return {name: _stored(item) for name, item in value.items() if name not in left_out}
    return value.to_dict("tight") if hasattr(value, "columns") else value


def _restored(kind: Any, value: Any) -> Any:
    """What `_stored` gave, as the type that its field declares."""
    kind = get_args(kind)[0] if isinstance(kind, UnionType) else kind
    if not isinstance(value, list | dict):
        return value
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(value, dict):
        kind = kind.stored_as(value) if issubclass(kind, RunResult) else kind
        hints = get_type_hints(kind)
        return kind(**{name: _restored(hints[name], item) for name, item in value.items()})
    if get_origin(kind) is dict and isinstance(value, dict):
        return {name: _restored(get_args(kind)[1], item) for name, item in value.items()}
    if kind is np.ndarray:
        array = np.array(value)
        return array.astype(float) if array.dtype == object else array  # NaN is stored as null.
    return kind.from_dict(value, "tight") if hasattr(kind, "columns") else value
