"""A real `ray start --head` with a token, in a Python environment that lacks evoray."""

import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import psutil

ADDRESS = "127.0.0.1:8265"
TOKEN = "5e1f0c9a7b3d4e6f8a2b1c0d9e8f7a6b"


def start_head(root):
    """Start it and return its Python. It ends with the process namespace that it runs in."""
    networks = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    assert networks == {"lo"}, "`ray start` reports to the internet: use the `isolated` fixture"
    packages = root / "packages"
    packages.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "evoray" not in path.name:
            (packages / path.name).symlink_to(path)
    venv.create(root / "venv", symlinks=True)
    site = next((root / "venv").glob("lib/*/site-packages"))
    (site / "packages.pth").write_text(str(packages))
    python = root / "venv/bin/python"
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{python.parent}:/usr/bin:/bin",
        "RAY_AUTH_TOKEN": TOKEN,
        "EVORAY_RUNS": str(root / "runs"),
        "PIP_NO_INDEX": "1",
    }
    options = [
        "--head",
        "--num-cpus=2",
        "--object-store-memory=100000000",
        f"--temp-dir={root}/ray",
    ]
    command = [python, "-m", "ray.scripts.scripts", "start", *options]
    subprocess.run(command, env=variables, cwd=root, check=True)
    return python
