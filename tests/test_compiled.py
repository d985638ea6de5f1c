import os
import subprocess
import sys
from pathlib import Path

import pytest

import evoray

MODULE = """
from evoray.compiled import kernel

@kernel(nogil=True)
def double(x):
    return 2 * x

print(double(21), len(double.signatures))
"""


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_a_kernel_runs_from_a_read_only_install(tmp_path, home_is_writable):
    # A file in a folder's place stops writes even for root, whom permissions do not.
    (tmp_path / "__pycache__").touch()
    home = tmp_path / "home"
    (home.mkdir if home_is_writable else home.touch)()
    (tmp_path / "doubling.py").write_text(MODULE)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    output = subprocess.check_output([sys.executable, tmp_path / "doubling.py"], env=environment)
    assert output.split() == [b"42", b"1"]
    assert any(tmp_path.rglob("*.nbi")) == home_is_writable


def test_no_module_asks_numba_for_a_cache_itself():
    sources = Path(evoray.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if "cache=True" in path.read_text()] == ["compiled.py"]
