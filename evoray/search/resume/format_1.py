"""Format 1 gave an outcome's columns by position. Its records are read as those of format 2."""

from typing import Any

FIXED = "id", "status", "seconds", "finished", "violation"


def migrated(header: dict[str, Any], dim: int) -> dict[str, Any]:
    if "columns" not in header:
        return header
    values = header["columns"] - len(FIXED) - dim
    return header | {"fields": dict.fromkeys(FIXED, 1) | {"values": values, "point": dim}}
