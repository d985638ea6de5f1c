"""`Command`: a program as the objective."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evoray.cluster.shipping.programs import split_command
from evoray.errors import InputError, ObjectiveError
from evoray.search.command.inputs import Paths, inside
from evoray.search.command.program import Program
from evoray.search.workdirs import Kept, with_error_output, workdir
from evoray.spaces import Box, Constant, Mixed, Space
from evoray.spaces.mixed import as_space


class Command:
    """An objective that runs a program in a new work folder and reads the last line it prints.

    Args:
        command: The command line, quoted as in a shell, or a list of words. Placeholders such as
            `{flow}` are filled for each point. No shell runs it, and relative paths refer to the
            current folder.
        templates: Input files with placeholders, filled for each point. A dict maps each path to
            its name in the work folder.
        files: Files, folders or patterns that are copied into each work folder as they are. It also
            takes such a dict.
        stdin: A template or file to give the program as its standard input.
        result_file: The file in which the program leaves its answer, if it does not print it.

    Examples:
        >>> er.minimize(er.Command("./sim.sh {flow} {angle}"), space)
    """

    def __init__(
        self,
        command: str | Sequence[str | os.PathLike[str]],
        *,
        templates: Paths = (),
        files: Paths = (),
        stdin: str | os.PathLike[str] | None = None,
        result_file: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(command, str | list | tuple):
            raise InputError(f"a command is text or a list of words, not {command!r}")
        self.words = split_command(command) if isinstance(command, str) else [*map(str, command)]
        self.templates, self.files, self.folder = templates, files, Path.cwd()
        self.stdin = stdin and os.fspath(stdin)
        self.result_file = result_file and inside(result_file, "result_file")

    def __call__(self, point: Any, space: Any = None) -> Any:
        """Run the program once, outside a search. `space` knows the parameters that are absent."""
        program = Program(self, _space_of(point) if space is None else as_space(space), ())
        program.require_installed()
        kept: Kept = {}
        try:
            with workdir((), kept) as folder:
                return program(point, 0, folder)
        except ObjectiveError as error:
            raise ObjectiveError(with_error_output(str(error), kept)) from None

    def __repr__(self) -> str:
        return f"Command({shlex.join(self.words)!r})"


def _space_of(point: Any) -> Space:
    if isinstance(point, dict):
        return Mixed({name: _space_of(value) for name, value in point.items()})
    return Box(point, point) if isinstance(point, np.ndarray) else Constant(point)
