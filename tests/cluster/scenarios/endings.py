"""Ends a search of simulations by each signal, and lists what stays behind."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

SIMULATOR = """
import os, subprocess
from pathlib import Path

def simulate(x, workdir):
    subprocess.Popen(["sleep", "300"], env={}, start_new_session=True)
    Path("started").touch()
    subprocess.run("sleep 300; true", shell=True, cwd=workdir)

def quick(x):
    return x @ x
"""
SCRIPT = "import evoray as er, sim; er.minimize(sim.simulate, er.Box([0], 1), cluster={!r})"
COMMAND = "-m evoray search sim:simulate --space space.yaml --cluster {}"


def left_behind(folder):
    # Asked for in one go, since a process may end at any moment.
    found = (p.info for p in psutil.process_iter(["name", "status"]) if p.pid > os.getpid())
    alive = [info["name"] for info in found if info["status"] != "zombie"]
    return [*alive, *(path.name for path in folder.glob("evoray-*"))]


def end(arguments, number):
    folder = Path(tempfile.mkdtemp(dir="/tmp"))  # Short enough for Ray's sockets.
    Path("started").unlink(missing_ok=True)
    with Path("output").open("w") as output:
        environment = os.environ | {"TMPDIR": str(folder)}
        search = subprocess.Popen(
            [sys.executable, *arguments], env=environment, stdout=output, stderr=output
        )
    while number and not Path("started").exists() and search.poll() is None:
        time.sleep(0.05)
    time.sleep(0.2)
    search.send_signal(number)
    status, deadline = search.wait(), time.monotonic() + 10
    while (left := left_behind(folder)) and time.monotonic() < deadline:
        time.sleep(0.1)
    subprocess.run(["rm", "-rf", folder])
    return {"status": status, "left": left, "dumped": "***" in Path("output").read_text()}


Path("sim.py").write_text(SIMULATOR)
Path("space.yaml").write_text("{type: box, lower: [0], upper: 1}")
cluster, report = sys.argv[1], {}
for name in "SIGINT", "SIGTERM", "SIGKILL":
    report[f"script {name}"] = end(["-c", SCRIPT.format(cluster)], getattr(signal, name))
report["command SIGHUP"] = end(COMMAND.format(cluster).split(), signal.SIGHUP)
report["whole run"] = end(["-c", SCRIPT.format(cluster).replace("simulate", "quick")], 0)
print(json.dumps(report))
