import pkgutil
import subprocess
import sys

import pytest

import evoray as er
from evoray.cli import commands

HEAVY = {"ray", "torch", "xgboost", "optuna", "numba", "matplotlib", "numpy", "pandas", "sklearn"}
PACKAGES = [
    er,
    er.cluster,
    er.datasets,
    er.integrations,
    er.models,
    er.reports,
    er.searchers,
    er.spaces,
    er.storage,
    er.studies,
]


@pytest.mark.parametrize(
    "code", ["import evoray", "from evoray.cli.main import main; main(['--help'])"]
)
def test_starting_loads_nothing_heavy(code):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert not HEAVY & set(loaded.split())


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_public_name_exists(package):
    assert [name for name in package.__all__ if not hasattr(package, name)] == []


@pytest.mark.parametrize(
    "name", [module.name for module in pkgutil.iter_modules(commands.__path__)]
)
def test_every_command_has_help_with_an_example(cli, name):
    status, out, _ = cli(name, "--help")
    assert status == 0
    assert "Example" in out


def test_version(cli):
    assert cli("--version").out == f"evoray {er.__version__}\n"


def test_a_report_waits_for_no_model_library():
    script = "import sys, evoray.reports.writing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "scipy.stats", "xgboost", "numba", "ray"} & set(loaded)
