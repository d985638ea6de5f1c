"""Progress bars and notes, on standard error."""

import logging
from typing import Any

from tqdm import tqdm

# Unconfigured, Python prints a logger's warnings to standard error as plain lines.
log = logging.getLogger("evoray")


def progress_bar(total: int, label: str, show: bool | None, **style: Any) -> tqdm:
    """A bar that appears once work has taken a second; with `show=None`, only on a terminal."""
    disable = None if show is None else not show
    delay = 0 if show else 1
    return tqdm(total=total, desc=label, disable=disable, delay=delay, leave=False, **style)
