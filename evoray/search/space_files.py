"""Spaces from their descriptions, as space files and run folders hold them."""

import inspect
import json
import re
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from evoray.errors import InputError
from evoray.search.base import Space
from evoray.search.parameters import Choice, Integer, Real
from evoray.search.spaces import Box, Mixed
from evoray.search.subsets import Subset

MAX_FILE_BYTES = 50_000_000
KINDS: dict[str, Callable[..., Space]] = {
    kind.__name__.lower(): kind for kind in (Real, Integer, Choice, Subset, Box)
}


class _Loader(yaml.SafeLoader):
    """YAML 1.1 reads 1e-5 as text; people mean a number."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
    list("-+.0123456789"),
)
PARSERS: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": partial(yaml.load, Loader=_Loader),
    ".yml": partial(yaml.load, Loader=_Loader),
}


def read_space(path: str | Path) -> Space:
    """Read a space from a JSON, TOML or YAML file."""
    path = Path(path)
    parse = PARSERS.get(path.suffix.lower())
    if parse is None:
        raise InputError(f"{path}: a space file ends in {', '.join(PARSERS)}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a space file can have at most {MAX_FILE_BYTES:,} bytes")
    try:
        return space_from(parse(path.read_text(encoding="utf-8-sig")))
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from None


def space_from(description: Any) -> Space:
    """The inverse of `Space.describe`. A bare list is a choice."""
    if isinstance(description, list):
        return Choice(description)
    if not isinstance(description, dict):
        raise InputError(f"expected a table with a type ({', '.join(KINDS)}), not {description!r}")
    settings = {str(name).lower(): value for name, value in description.items()}
    if not isinstance(settings.get("type"), str):
        return Mixed({name: _named(name, part) for name, part in description.items()})
    kind = settings.pop("type").lower()
    if kind not in KINDS:
        raise InputError(f"unknown type {kind!r}; choose from {', '.join(KINDS)}")
    try:
        inspect.signature(KINDS[kind]).bind(**settings)
    except TypeError as error:
        raise InputError(f"type {kind!r}: {error}") from None
    return KINDS[kind](**settings)


def _named(name: str, description: Any) -> Space:
    try:
        return space_from(description)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
