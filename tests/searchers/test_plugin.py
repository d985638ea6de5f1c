import os
import shutil
import subprocess
import sys
from pathlib import Path

PLUGIN = Path(__file__).parents[2] / "examples" / "plugin"

USE = """
import evoray as er

assert "shrink" in er.searchers.names()
er.check_searcher("shrink")
print(er.minimize(lambda x: ((x - 1) ** 2).sum(), er.Box([-5] * 3, 5), "shrink", seed=0).value)
"""


def test_the_installed_example_is_found_by_name_and_searches(tmp_path):
    source, target = shutil.copytree(PLUGIN, tmp_path / "source"), tmp_path / "installed"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, source],
        check=True,
    )
    output = subprocess.check_output(
        [sys.executable, "-c", USE], cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(target)}
    )
    assert float(output) < 1e-3
