"""Starting a Ray that talks to nobody and prints nothing."""

import logging
import os
import signal
import threading
from pathlib import Path
from typing import Any

from evoray.errors import ClusterError
from evoray.progress import STDERR, redirected

PRIVATE = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "SPT_NOENV": "1",  # Else Ray's process titles overwrite the variable that marks them as ours.
}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""Despite its name, this keeps Ray on loopback."""

environment_at_start: dict[str, str] = {}


def init_quietly(address: str, **options: Any) -> None:
    import ray

    from evoray.cluster.ray_internals import printing_to_stderr

    on_sigterm = signal.getsignal(signal.SIGTERM)
    with printing_to_stderr():
        try:
            ray.init(address, logging_level=logging.ERROR, **options)
        except BaseException:
            ray.shutdown()
            raise
    # Ray's own handler aborts with a stack dump.
    if on_sigterm is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_sigterm)


def start_embedded() -> None:
    from unittest import mock

    # Imported first, so that a later `ray.init` by the user runs under their own settings.
    from evoray.cluster import cleanup, ray_internals
    from evoray.cluster.temporary import using_temporary_files

    environment_at_start.clear()
    environment_at_start.update(os.environ)
    with using_temporary_files():
        # Ray's agents would outlive a driver that is killed.
        settings = PRIVATE | LOOPBACK | {cleanup.MARK: f"{cleanup.prefix()}ray"}
    with mock.patch.dict(os.environ, settings), ray_internals.contacting_nobody(loopback=True):
        try:
            with Path(os.devnull).open("wb") as nowhere, redirected(STDERR, nowhere.fileno()):
                ray_internals.ensure_token()
            init_quietly("local", include_dashboard=False)
        except Exception as error:
            raise ClusterError(f"the embedded Ray did not start: {error}") from error
