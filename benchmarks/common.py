"""Timing, peers' environments, and writing a result into the docs."""

import json
import os
import re
import site
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("EVORAY_DATA", ROOT / "../shared/data"))
PEERS = ROOT / ".peers"
PAGE = ROOT / "docs" / "benchmarks.md"


def best_time(function, repeats=3):
    """The least wall time of `repeats` calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def peer_python(name):
    """The Python of an environment made from `benchmarks/peers/NAME.txt`, set up on first use."""
    wanted = ROOT / "benchmarks" / "peers" / f"{name}.txt"
    python, installed = PEERS / name / "bin" / "python", PEERS / name / "installed.txt"
    PEERS.mkdir(exist_ok=True)
    with FileLock(PEERS / f"{name}.lock"):
        if not installed.exists() or installed.read_text() != wanted.read_text():
            subprocess.run([sys.executable, "-m", "venv", PEERS / name], check=True)
            subprocess.run([python, "-m", "pip", "install", "-q", "-r", wanted], check=True)
            installed.write_text(wanted.read_text())
    return python


@cache
def use_peer_packages(name):
    """Make a peer's packages importable. They come after ours, so ours are not replaced."""
    site.addsitedir(next(peer_python(name).parents[1].glob("lib/*/site-packages")))


def run_peer(name, script, *arguments):
    """Run `benchmarks/peers/SCRIPT` in a peer's environment; its last line of output is JSON."""
    command = [peer_python(name), ROOT / "benchmarks" / "peers" / script, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def markdown_table(rows):
    """A table from dicts that share their keys."""
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def section_pattern(title):
    return re.compile(rf"^### {re.escape(title)}\n.*?(?=^##|\Z)", re.M | re.S)


def publish(title, method, *tables):
    """Print a section and, with `--publish`, put it in docs/benchmarks.md under its title."""
    module = sys.modules["__main__"].__spec__.name
    parts = [f"### {title}", method.strip(), *map(markdown_table, tables)]
    section = "\n\n".join([*parts, f"`python -m {module}`\n\n"])
    print(section, flush=True)
    if "--publish" in sys.argv:
        PEERS.mkdir(exist_ok=True)
        with FileLock(PEERS / "page.lock"):
            page = PAGE.read_text().rstrip() + "\n\n"
            old = section_pattern(title).search(page)
            page = page.replace(old[0], section) if old else page + section
            PAGE.write_text(page.rstrip() + "\n")
