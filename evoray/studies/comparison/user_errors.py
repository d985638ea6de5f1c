"""Errors in the code that a user brings to a comparison, as one line that says where."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evoray.cluster.shipping.user_code import is_user_file
from evoray.errors import EvorayError, InputError


@contextmanager
def naming_errors(culprit: str, expected: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, (EvorayError, *expected)):
            raise
        raise InputError(describe_error(culprit, error)) from error


def describe_error(culprit: str, error: BaseException) -> str:
    """The error, with the last line of the user's own code that led to it."""
    where = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if is_user_file(frame.f_globals.get("__name__", ""), file):
            where = f" ({Path(file).name}, line {line})"
    return f"{culprit} raised {type(error).__name__}: {error}{where}"
