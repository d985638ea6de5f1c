"""Progress and notes, on standard error."""

import logging

from evoray.progress.display import progress_bar
from evoray.progress.streams import STDERR, STDOUT, prints_to_stderr, redirected

__all__ = ["STDERR", "STDOUT", "log", "prints_to_stderr", "progress_bar", "redirected"]

# Unconfigured, Python prints a logger's warnings to standard error as plain lines.
log = logging.getLogger("evoray")
