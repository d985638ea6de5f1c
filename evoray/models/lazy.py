"""scikit-learn on first use, for the modules that a stored panel's prediction goes through.

Importing any part of it takes longer than the rest of `evoray predict`.
"""

from importlib import import_module
from typing import Any


class _Sklearn:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("sklearn"), name)


sklearn = _Sklearn()
