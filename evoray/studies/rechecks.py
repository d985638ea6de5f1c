"""Which of a study's parts have to be run again before its stored results are trusted."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from evoray.cluster.user_code import is_user_module
from evoray.storage.fingerprints import holds_data, is_plain


def holds_code(value: Any) -> bool:
    """False if `value` is installed classes and plain settings, which a fingerprint covers."""
    if is_plain(value) or holds_data(value):
        return False
    if isinstance(value, Mapping | list | tuple):
        return any(map(holds_code, value.values() if isinstance(value, Mapping) else value))
    if callable(value) or is_user_module(type(value).__module__):
        return True
    if hasattr(value, "get_params"):
        return holds_code(value.get_params(deep=False))
    return holds_code(vars(value)) if dataclasses.is_dataclass(value) else True
