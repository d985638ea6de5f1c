"""How commands print: results, the report's place, and messages in the terms of flags."""

import json
import logging
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import evoray as er
from evoray.progress import log
from evoray.progress.display import DISPLAY
from evoray.progress.wording import printable

if TYPE_CHECKING:
    from evoray.storage.kinds import RunResult

LONG_COMMANDS = "search", "select", "compare", "classify", "discover", "demo"
ARGUMENT = re.compile(r"`(\w+)=([^`]*)`")
"""How the library's messages name a Python argument, with or without a value."""


def with_flags(message: str) -> str:
    """`genes_in='rows'` becomes --genes-in rows, and `align=True` --align, or False --no-align."""

    def flag(found: re.Match[str]) -> str:
        name, value = found[1].replace("_", "-"), found[2].strip("'\"")
        if found[2] in ("True", "False"):
            return f"--{'no-' * (value == 'False')}{name}"
        return f"--{name} {value and shlex.quote(value)}".rstrip()

    return ARGUMENT.sub(flag, message)


@contextmanager
def logging_with_flags() -> Iterator[None]:
    """Inside, the library's notes name flags, and none is printed twice."""
    said: set[str] = set()

    def reword(record: logging.LogRecord) -> bool:
        lines = with_flags(record.getMessage()).expandtabs().splitlines()
        record.msg, record.args = "\n".join(map(printable, lines)), ()
        is_new = record.msg not in said
        said.add(record.msg)
        return is_new

    log.addFilter(reword)
    try:
        yield
    finally:
        log.removeFilter(reword)


def showing_progress(command: str) -> AbstractContextManager[None]:
    """A command that may take long says that it is working, also between its counted stages."""
    return DISPLAY.showing(command) if command in LONG_COMMANDS else nullcontext()


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        log.warning(note)


def print_json(result: Any) -> None:
    from evoray.storage.plain import plain

    if isinstance(result, dict) and "notes" in result:
        result = result | {"notes": [*map(with_flags, result["notes"])]}
    print(json.dumps(plain(result), indent=2))


def finish(
    result: "RunResult", text: Callable[[Any], Iterable[str]], out: str | None, as_json: bool
) -> None:
    """Print a run's result, as paragraphs or JSON. If it has a folder, announce its report."""
    if not as_json:
        print("\n\n".join(text(result)), flush=True)
    report = out and er.reports.write_report(out)
    if as_json:
        print_json(result.summary() | {"report": report})
    if report:
        log.warning(f"Report: {report}")
