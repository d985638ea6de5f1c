"""Traces a search on the embedded Ray in an environment that has none of evoray's safeguards."""

import json
import os
import subprocess
import sys
import tempfile

import psutil

SEARCH = """
import os, time, ray, evoray as er
from ray._private.authentication.authentication_utils import is_token_auth_enabled

before = dict(os.environ)
def objective(x):
    return is_token_auth_enabled() and os.environ["HOME"] == before["HOME"]

options = {"cluster": "local", "show_progress": False}  # A slow start would log a line.
assert er.minimize(objective, er.Box([0], 1), "random", 10, **options).value == 1
for name in "RAY_AUTH_MODE", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "HOME":
    assert os.environ.get(name) == before.get(name)
time.sleep(3)  # Ray's background calls come soon after it starts.
"""

environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
environment |= {"HOME": tempfile.mkdtemp(), "RAY_AUTH_MODE": "disabled"}
strace = "strace -f --seccomp-bpf -qq -o trace -e signal=none "
strace += "-e trace=connect,bind,listen,sendto,sendmmsg"
done = subprocess.run(
    [*strace.split(), sys.executable, "-c", SEARCH], env=environment, capture_output=True, text=True
)
found = (p.info for p in psutil.process_iter(["name", "status"]) if p.pid > os.getpid())
left = [info["name"] for info in found if info["status"] != "zombie"]
print(json.dumps({"status": done.returncode, "output": done.stdout + done.stderr, "left": left}))
