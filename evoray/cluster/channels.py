"""Sockets over which a task on the driver's machine takes chunk after chunk.

Starting a task costs milliseconds, which a batch of quick evaluations cannot afford. The task
stays Ray's: it holds its resources, and whatever goes wrong with it arrives as its Ray result.
"""

import pickle
import selectors
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any, NamedTuple

from ray import cloudpickle

from evoray.cluster.temporary import temporary_folder

IDLE_SECONDS = 0.1
"""A task that gets no chunk for this long ends, since others may be waiting for its resources."""
TURN_SECONDS = 2.0
"""After this long a task is let go, so that other jobs get their turn."""


class Channel(NamedTuple):
    connection: Connection
    task: Any
    opened: float


class Left(NamedTuple):
    """What a task returns when it leaves its channel: its last answer, which may lie unread."""

    first: int
    answer: Any


class Channels:
    """The driver's end. Only its user can enter the folder of the socket."""

    def __init__(self) -> None:
        with ExitStack() as undo:
            self.address = str(Path(undo.enter_context(temporary_folder("io")), "s"))
            self._selector = undo.enter_context(selectors.DefaultSelector())
            self._listener = undo.enter_context(socket.socket(socket.AF_UNIX))
            self._listener.bind(self.address)
            self._listener.listen(socket.SOMAXCONN)
            self._undo = undo.pop_all()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self.expected: dict[int, Any] = {}
        """The tasks that have yet to connect, by their numbers."""
        self.busy: dict[Any, Channel] = {}
        self.idle: list[Channel] = []

    def send(self, first: int, items: Any) -> Any:
        """Give a chunk to an idle task, and return that task."""
        channel = self.idle.pop()
        self.busy[channel.task] = channel
        with suppress(OSError):  # It has ended, which `receive` finds.
            channel.connection.send_bytes(cloudpickle.dumps((first, items)))
        return channel.task

    def receive(self, timeout: float) -> list[tuple[Any, Any]]:
        """The tasks that have answered, each with its answer."""
        answers = []
        for key, _ in self._selector.select(timeout):
            if (channel := key.data) is None:
                self._accept()
                continue
            try:
                message = channel.connection.recv_bytes()
            except (EOFError, OSError):
                self._drop(channel)
            else:
                answers.append((channel.task, pickle.loads(message)))
                self.idle.append(self.busy.pop(channel.task))
        return answers

    def _accept(self) -> None:
        accepted = self._listener.accept()[0]
        accepted.setblocking(True)
        connection, task = Connection(accepted.detach()), None
        with suppress(EOFError, OSError):
            task = self.expected.pop(connection.recv(), None)
        if task is None:
            connection.close()
        else:
            self.busy[task] = Channel(connection, task, time.monotonic())
            self._selector.register(connection, selectors.EVENT_READ, self.busy[task])

    def forget(self, number: int, task: Any) -> None:
        """Ray says that it has ended."""
        self.expected.pop(number, None)
        if task in self.busy:
            self._drop(self.busy[task])

    def release_idle(self, age: float = 0.0) -> None:
        """End the idle tasks that have been connected for `age` seconds."""
        latest = time.monotonic() - age
        for channel in [each for each in self.idle if each.opened <= latest]:
            self._drop(channel)

    def _drop(self, channel: Channel) -> None:
        self._selector.unregister(channel.connection)
        channel.connection.close()
        if not self.busy.pop(channel.task, None):
            self.idle.remove(channel)

    def close(self) -> None:
        for channel in [*self.idle, *self.busy.values()]:
            self._drop(channel)
        self._undo.close()


def serve(address: str, number: int, run: Callable[[int, Any], Any], *chunk: Any) -> Any:
    """The task's end. Where the driver is out of reach, this returns the first chunk's answer."""
    try:
        connection = Client(address)
        connection.send(number)
    except OSError:
        return run(*chunk)
    with connection, selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        while True:
            last = Left(chunk[0], run(*chunk))
            try:
                connection.send_bytes(cloudpickle.dumps(last.answer))
                if not selector.select(IDLE_SECONDS):
                    return last
                message = connection.recv_bytes()
            except (EOFError, OSError):
                return last
            chunk = pickle.loads(message)
