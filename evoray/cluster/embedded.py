"""Starting a Ray that talks to nobody and prints nothing.

Ray has no switches for some of this, hence the patches and the pin to one minor version. A patch
whose target has moved raises, so a newer Ray fails to start rather than reaching out.
"""

import logging
import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from evoray.cluster import cleanup
from evoray.cluster.temporary import using_temporary_files
from evoray.errors import ClusterError
from evoray.progress import STDERR, redirected

SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, this keeps Ray on loopback.
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "SPT_NOENV": "1",  # Else Ray's process titles overwrite the variable that marks them as ours.
}
SWITCHED_OFF = (
    "ray._private.ray_constants.ENABLE_RAY_CLUSTER",
    "ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV",
)
SKIPPED = (
    "ray._private.node.Node.start_api_server",  # It probes cloud metadata addresses.
    "ray._private.node.Node.start_monitor",  # One machine has nothing to scale.
    "ray._private.accelerators.tpu._get_tpu_metadata",
)

environment_at_start: dict[str, str] = {}


def init_quietly(address: str, **options: Any) -> None:
    from unittest import mock

    import ray
    from ray._private.worker import print_to_stdstream

    def print_to_stderr(data: dict[str, Any], ignore_prefix: bool) -> None:
        print_to_stdstream(data | {"is_err": True}, ignore_prefix)

    on_sigterm = signal.getsignal(signal.SIGTERM)
    with (
        # Ray would print each worker's death; evoray records those as outcomes.
        mock.patch("ray._private.worker.listen_error_messages"),
        # Standard output is for results, not for what workers print.
        mock.patch("ray._private.worker.print_to_stdstream", print_to_stderr),
    ):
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
    from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled
    from ray._raylet import Config

    environment_at_start.clear()
    environment_at_start.update(os.environ)
    with using_temporary_files():
        # Ray's agents would outlive a driver that is killed.
        settings = SETTINGS | {cleanup.MARK: f"{cleanup.prefix()}ray"}
    with mock.patch.dict(os.environ, settings), ExitStack() as undo:
        for constant in SWITCHED_OFF:
            undo.enter_context(mock.patch(constant, False))
        for function in SKIPPED:
            undo.enter_context(mock.patch(function, return_value=None))
        try:
            Config.initialize("")  # Reads RAY_AUTH_MODE again.
            with Path(os.devnull).open("wb") as nowhere, redirected(STDERR, nowhere.fileno()):
                ensure_token_if_auth_enabled()
            init_quietly("local", include_dashboard=False)
        except Exception as error:
            raise ClusterError(f"the embedded Ray did not start: {error}") from error
