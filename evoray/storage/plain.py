"""Values as strict JSON can hold them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def plain(value: Any, other: Callable[[Any], Any] | None = None) -> Any:
    """Arrays become lists. What JSON cannot hold goes to `other`, or else becomes None or text."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item, other) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, other) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else other and other(value)
    return (other or str)(value)
