import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evoray as er
from evoray.cli import commands

HEAVY = {"ray", "torch", "xgboost", "optuna", "numba", "matplotlib", "numpy", "pandas", "sklearn"}
UNCLOSED_LOG = """
log = open("log", "w")
def loss(x):
    return log.write(".") + x @ x
"""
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


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        ("search model:loss --space space.json --budget 1000", {"pandas", "scipy.linalg"}),
        ("inspect training.csv", {"scipy.sparse", "scipy.special"}),
        ("predict {run} cohort.csv", {"scipy.sparse"}),
        ("discover edges.tsv", {"scipy.special"}),
    ],
)
def test_a_short_command_loads_only_what_it_needs(tmp_path, arguments, spared):
    released = Path(__file__).parent / "released" / "format_1"
    for name in "training.csv", "cohort.csv":
        shutil.copy(released / name, tmp_path)
    (tmp_path / "edges.tsv").write_text("".join(f"n{i}\tn{i // 2}\n" for i in range(30)))
    (tmp_path / "space.json").write_text('{"type": "box", "lower": [-1, -1, -1, -1], "upper": 1}')
    (tmp_path / "model.py").write_text(UNCLOSED_LOG)
    script = "import sys; from evoray.cli.main import main; assert not main(); print(*sys.modules)"
    words = [word.format(run=released / "runs" / "select") for word in arguments.split()]
    out = subprocess.check_output([sys.executable, "-c", script, *words], cwd=tmp_path, text=True)
    needed = {"numpy", "pandas"} | ({"numba"} if words[0] == "discover" else set())
    unwanted = spared | {"scipy.stats", "rich"} | (HEAVY - needed)
    assert not unwanted & set(out.splitlines()[-1].split())
    if words[0] == "search":
        assert (tmp_path / "log").read_text() == "." * 1000


def test_version(cli):
    assert cli("--version").out == f"evoray {er.__version__}\n"


def test_a_report_waits_for_no_model_library():
    script = "import sys, evoray.reports.writing; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "scipy.stats", "xgboost", "numba", "ray"} & set(loaded)
