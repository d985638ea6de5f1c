import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evoray as er
from evoray.cluster.jobs.fetching import fetch
from evoray.cluster.jobs.outputs import put_output, take_output


def search(location, budget, seed=0):
    return er.minimize(np.sum, er.Box([0, 0], 1), "random", budget, seed, run_dir=location)


def test_a_run_in_a_store_is_fetched_and_brought_up_to_date(tmp_path):
    url, here = f"memory://{tmp_path.name}/run", tmp_path / "run"
    assert not fetch(None, url, here) and not list(tmp_path.iterdir())
    search(url, 10)
    assert fetch(None, url, here)
    (here / "my notes.txt").write_text("mine")
    result = search(url, 30)
    fetch(None, url, here)
    assert er.load_run(here).history.equals(result.history) and (here / "my notes.txt").exists()


def test_other_work_is_never_overwritten(tmp_path):
    url = f"memory://{tmp_path.name}/run"
    search(url, 10)
    search(tmp_path / "other", 10, seed=1)
    (tmp_path / "thesis").mkdir()
    (tmp_path / "thesis/run.txt").write_text("mine")
    for place, reason in [("other", "another run"), ("thesis", "other data")]:
        with pytest.raises(er.EvorayError, match=reason):
            fetch(None, url, tmp_path / place)
    assert er.load_run(tmp_path / "other").seed == 1


@pytest.mark.parametrize(
    ("command", "out"),
    [
        ("select a.csv", "new"),
        ("select --out=x a.csv --out y", "y"),
        ("inspect a.csv", None),
        ("report runs/a --json", "runs/a"),
        ("report runs/a --out pages", "pages"),
    ],
)
def test_where_a_command_writes(command, out):
    assert take_output(command.split(), "new")[1] == out


@given(st.sampled_from(["select", "predict"]), st.text())
def test_an_output_survives_the_round_trip(command, out):
    assert take_output(put_output([command, "a.csv"], out), "new") == ([command, "a.csv"], out)
