from importlib import metadata

import pytest

from evoray.cluster.jobs import environment
from evoray.cluster.jobs.shipment import Shipment
from evoray.errors import ClusterError, InputError

HERE = {found.name: found.version for found in metadata.distributions()}


def missing(folder, lines, without=()):
    installed = {name: version for name, version in HERE.items() if name not in without}
    return environment.Packages(lines, Shipment(folder)).missing(installed)


def test_a_cluster_that_has_everything_installs_nothing(tmp_path):
    lines = ["NumPy>=1", "--pre", "ray==1.0", "evoray==0.1", "-e git+file:///x@1#egg=evoray"]
    assert missing(tmp_path, [*lines, "pywin32; sys_platform == 'win32'"]) == []


def test_what_is_lacking_is_pinned_to_the_version_here(tmp_path):
    assert missing(tmp_path, [], without=["xgboost"]) == [f"xgboost=={HERE['xgboost']}"]
    assert missing(tmp_path, ["evoray[bbob]"], without=["ioh"]) == [f"ioh=={HERE['ioh']}"]


def test_the_users_own_pin_wins(tmp_path):
    lines = missing(tmp_path, ["xgboost==3.0.1"], without=["xgboost"])
    assert [line for line in lines if "==" in line] == ["xgboost==3.0.1"]


def test_a_requirements_file_as_people_write_them(tmp_path):
    text = "\ufeff# ours\r\nsimpy==4.1 \\\r\n  --hash=sha256:0\r\n\r\n-r more.txt  # theirs\r\n"
    (tmp_path / "requirements.txt").write_bytes(text.encode())
    (tmp_path / "more.txt").write_text("-r requirements.txt\ngit+https://host/x.git#egg=x")
    lines = environment.read_requirements(tmp_path / "requirements.txt")
    assert missing(tmp_path, lines) == ["simpy==4.1", "git+https://host/x.git#egg=x"]


@pytest.mark.parametrize("line", ["numpy=1.2=py311", "./gone.whl"])
def test_a_bad_requirement_is_named(tmp_path, line):
    with pytest.raises(InputError, match=line):
        missing(tmp_path, [line])


def test_an_old_python_is_a_version_mismatch():
    environment.check_python("3.13.1")
    with pytest.raises(ClusterError, match=r"version mismatch.*Python 3\.9\.18"):
        environment.check_python("3.9.18")


def test_a_rebuilt_wheel_gets_a_new_environment(tmp_path):
    lines = []
    for content in ("first", "second", "first"):
        (tmp_path / "mine.whl").write_text(content)
        lines.append(missing(tmp_path, ["mine.whl"]))
    assert lines[0] == lines[2] != lines[1]
