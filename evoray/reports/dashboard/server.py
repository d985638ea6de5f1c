"""Starting and stopping the dashboard's server."""

import atexit
import errno
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from html import escape
from typing import TYPE_CHECKING, Any, Self
from wsgiref.types import WSGIApplication

import waitress
from waitress import wasyncore

from evoray.errors import InputError, check_count
from evoray.reports.dashboard.folder import ServedFolder
from evoray.reports.dashboard.guard import guarded
from evoray.reports.dashboard.job import ServedJob
from evoray.reports.dashboard.routes import build_app
from evoray.reports.dashboard.runs import Runs
from evoray.storage.files import Location

if TYPE_CHECKING:
    from evoray.cluster.jobs import Job

HOST, USUAL_PORT, PORTS_TRIED, THREADS = "127.0.0.1", 8642, 20, 8


class Dashboard:
    """Serves a page that follows the runs under a folder, until `stop` or the program's end.

    As the last line of a notebook's cell, it shows the page there.

    Args:
        folder: A folder or storage URL that holds runs, or is one; or a job from `JobClient`.
        port: The port on 127.0.0.1. By default it is the first free one from 8642 on.

    Attributes:
        url: The page's address, which holds the token.
    """

    def __init__(self, folder: "Location | Job", port: int | None = None) -> None:
        with ExitStack() as stack:
            listener = stack.enter_context(_listen(port))
            if isinstance(folder, str | os.PathLike):
                runs = Runs(ServedFolder(folder))
                runs.folder.require_existing()
            elif hasattr(folder, "mirror"):
                runs = Runs(ServedJob(stack.enter_context(folder.mirror())))
            else:
                raise InputError(
                    f"a dashboard needs a folder or a job, not a {type(folder).__name__}"
                )
            token = secrets.token_urlsafe(24)
            self.url = f"http://{HOST}:{listener.getsockname()[1]}/{token}/"
            stack.enter_context(_serving(guarded(build_app(runs), token), listener))
            self._stack, self._stopped = stack.pop_all(), threading.Event()
        atexit.register(self.stop)

    def wait(self) -> None:
        """Block until `stop` is called, or Ctrl-C is pressed."""
        self._stopped.wait()

    def stop(self) -> None:
        """Close the port, and let go of the runs."""
        atexit.unregister(self.stop)
        self._stack.close()
        self._stopped.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def _repr_html_(self) -> str:
        url = escape(self.url)
        return (
            f'<a href="{url}" target="_blank" rel="noreferrer">Open the dashboard in a tab</a>'
            f'<iframe src="{url}" style="width: 100%; height: 800px; border: 0"></iframe>'
        )


@contextmanager
def _serving(app: WSGIApplication, listener: socket.socket) -> Iterator[None]:
    # Its notes are of queued requests and closed tabs, and they name the address with its token.
    logging.getLogger("waitress").setLevel(logging.CRITICAL)
    sockets: dict[int, Any] = {}
    limits = {"threads": THREADS, "max_request_body_size": 1024}
    server = waitress.create_server(app, sockets, sockets=[listener], **limits)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.trigger.pull_trigger(lambda: wasyncore.close_all(sockets))
        thread.join()
        server.task_dispatcher.set_thread_count(0)


def _listen(port: int | None) -> socket.socket:
    if port is not None:
        check_count("port", port, 0, 65535)
    for each in [*range(USUAL_PORT, USUAL_PORT + PORTS_TRIED), 0] if port is None else [port]:
        try:
            return socket.create_server((HOST, each))
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to this user"
    raise InputError(f"port {port} {cause}; name another, or leave `port=` out")
