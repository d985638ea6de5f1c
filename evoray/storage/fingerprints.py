"""Names and hashes of values that stay the same from one process to the next."""

import dataclasses
import functools
import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from evoray.storage.plain import plain

SCALARS = (type(None), bool, int, float, complex, str, bytes, range, PurePath, np.generic)


def label(value: Any) -> Any:
    """`value` as JSON where it can be, and as text without memory addresses where not."""
    return plain(value, _name)


def _name(value: Any) -> str:
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__qualname__
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def is_plain(value: Any) -> bool:
    """Whether `value` is a scalar, or containers of nothing else."""
    if isinstance(value, dict):
        return all(map(is_plain, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(is_plain, value))
    return isinstance(value, SCALARS)


def holds_data(value: Any) -> bool:
    """Whether `value` is an array, a table, a tensor or a sparse matrix."""
    if isinstance(value, np.generic | type) or inspect.ismodule(value):
        return False
    return hasattr(type(value), "__array__") or hasattr(type(value), "tocsr")


def fingerprint(*values: Any) -> str:
    """Return a short hash of `values`: arrays, tables, estimators' parameters or plain values."""
    digest = hashlib.sha256()
    for piece in _pieces(values):
        digest.update(piece.encode() if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return digest.hexdigest()[:20]


def _pieces(value: Any) -> Iterator[Any]:
    if holds_data(value):
        yield from _data_pieces(value)
    elif isinstance(value, Mapping):
        yield from _pieces(sorted(value.items(), key=lambda item: str(label(item[0]))))
    elif isinstance(value, set | frozenset):
        yield from sorted(map(fingerprint, value))
    elif isinstance(value, list | tuple):
        yield f"[{len(value)}"
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, functools.partial):
        yield from _pieces((value.func, value.args, value.keywords))
    elif hasattr(value, "get_params") and not inspect.isclass(value):
        # Where an estimator runs has no bearing on its result.
        settings = {k: v for k, v in value.get_params(deep=False).items() if k != "cluster"}
        yield from _pieces((type(value).__name__, settings))
    elif dataclasses.is_dataclass(value) and not inspect.isclass(value):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        yield from _pieces((type(value).__name__, fields))
    else:
        yield repr(label(value))


def _data_pieces(value: Any) -> Iterator[Any]:
    if hasattr(value, "tocsr"):
        matrix = value.tocsr()
        yield from _pieces((matrix.shape, matrix.indptr, matrix.indices, matrix.data))
        return
    if hasattr(value, "columns"):
        yield repr(list(value.columns))
    if hasattr(value, "detach"):  # NumPy lacks some of torch's types.
        value = value.detach().cpu().to_dense().double()
    array = np.asarray(value)
    yield repr(array.shape)
    if array.dtype.kind in "OUT":
        yield from _pieces(array.ravel().tolist())
    else:
        yield array.dtype.str
        yield np.ascontiguousarray(array).reshape(-1).view(np.uint8)
