import json

import numpy as np
import pandas as pd
import pytest

from evoray.datasets.demo import DEMO_PATH

QUICK = "--budget", 40, "--repeats", 2, "--cluster", "inline"
STUDY = """
import evoray as er

def bowl(x):
    print("evaluating")
    return -(x["a"] - 1) ** 2

def corner(func, lower, upper, budget, seed):
    func(upper)

problems = {"=1+1": (sum, er.Box([0, 0], 1))}
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_study.py").write_text(STUDY)
    (tmp_path / "space.json").write_text('{"a": {"type": "real", "low": 0, "high": 1}}')


def test_bbob_prints_the_verdicts_and_writes_a_report(cli, tmp_path):
    done = cli("compare", "bbob", "--functions", "1-2,8", "--dim", 2, *QUICK, "--out", tmp_path)
    assert done.status == 0
    assert "Friedman's test over the problems" in done.out and "Too few repeats" in done.out
    assert len((tmp_path / "tables/runs.csv").read_text().splitlines()) == 1 + 4 * 3 * 2
    assert (tmp_path / "tables/tests.tex").read_text().startswith(r"\begin{tabular}")


def test_an_objective_with_a_space_file_against_another_librarys_optimizer(cli, study):
    arguments = "--space", "space.json", "--maximize", "--searchers", "random,own_study.py:corner"
    done = cli("compare", "own_study:bowl", *arguments, *QUICK, "--json")
    assert [row["searcher"] for row in json.loads(done.out)["ranks"]] == ["corner", "random"]


def test_problems_from_a_module(cli, study):
    done = cli("compare", "own_study.py:problems", "--searchers", "ga", *QUICK, "--json")
    assert json.loads(done.out)["scores"][0]["problem"] == "=1+1"


def test_the_searchers_option_may_be_repeated(cli, study):
    names = "--searchers", "ga", "--searchers", "de,pso"
    done = cli("compare", "own_study.py:problems", *names, *QUICK, "--json")
    assert [row["searcher"] for row in json.loads(done.out)["scores"]] == ["ga", "de", "pso"]


def test_replicates_of_noise_do_not_pass_for_unseen_samples(cli, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 300)).repeat(4, axis=0) + rng.normal(0, 0.02, (120, 300))
    table = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis=0)
    table.assign(label=np.repeat(["a", "b"], 60)).to_csv(tmp_path / "noise.csv")
    arguments = "--searchers", "ga", "--fitness", "knn", *QUICK, "--repeats", 8, "--json"
    done = cli("compare", tmp_path / "noise.csv", *arguments)
    assert json.loads(done.out)["scores"][0]["mean"] < 0.65


def test_gene_selection(cli):
    done = cli("compare", DEMO_PATH, "--searchers", "ga,random", "--shortlist", 50, *QUICK)
    assert done.status == 0 and "unseen balanced accuracy" in done.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bbob", "--functions", "3-1"], "--functions takes numbers"),
        (["bbob", "--functions", "25"], "1 to 24"),
        (["bbob", "--dim", "100000"], "at most 1,000 dimensions"),
        (["bbob", "--searchers", "ga,nope"], "unknown searcher"),
        (["bbob", "--maximize"], "go with an objective"),
        (["own_study:problems", "--dim", "20"], "--dim go with bbob"),
        (["bbob", "--max-features", "5"], "--max-features go with a data set"),
        (["own_study.py"], "file.py:function"),
        (["bbob", "--searchers", "own_study.py"], "file.py:function"),
        (["own_study:bowl"], "--space"),
        (["own_study:nothing"], "has no 'nothing'"),
    ],
)
def test_a_mistake_is_one_line(cli, study, arguments, message):
    done = cli("compare", *arguments, *QUICK)
    assert (done.status, done.err.count("\n")) == (2, 1) and message in done.err
