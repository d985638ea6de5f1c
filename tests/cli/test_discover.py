import json

import numpy as np
import pytest

import evoray as er


@pytest.fixture
def edges(tmp_path):
    path = tmp_path / "edges.txt"
    pairs = ["AB", "AC", "AD", "BC", "BD", "CD", "DE", "EF", "EG", "FG"]
    path.write_text("".join(f"{a}\t{b}\t1\n" for a, b in pairs))
    return path


def test_an_edge_list_against_known_complexes(cli, edges, tmp_path):
    (tmp_path / "known.txt").write_text("A B C\nD E F G\n")
    arguments = "discover", edges, "--complexes", tmp_path / "known.txt"
    result = json.loads(cli(*arguments, "--json").out)
    assert result["clusters"] == dict(zip("ABCDEFG", [0, 0, 0, 0, 1, 1, 1], strict=True))
    assert (result["purity"], result["complexes_found"]) == (pytest.approx(6 / 7), 1)
    assert "2 clusters of 7 nodes" in cli(*arguments, "--out", tmp_path / "run").out
    assert "G,1,complex 2" in (tmp_path / "run/tables/members.csv").read_text()


def test_leukaemia_subtypes_are_found(cli, data_dir):
    result = json.loads(cli("discover", data_dir / "tables/mll_armstrong.csv.gz", "--json").out)
    assert result["purity"] > 0.85
    assert result["nmi"] > 0.65


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--inflation", 1], "inflation"),
        (["--inflation", "nan"], "inflation"),
        (["--neighbors", 3], "is a network"),
        (["--complexes", "absent.txt"], "absent.txt"),
    ],
)
def test_a_mistake_is_one_line(cli, edges, arguments, cause):
    done = cli("discover", edges, *arguments)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err


def test_unlabelled_samples_are_clustered_too(cli, tmp_path):
    data = er.datasets.load_demo()
    data.X.iloc[:, :300].assign(label=data.y.where(np.arange(38) % 2 > 0)).to_csv(
        tmp_path / "a.csv"
    )
    done = cli("discover", tmp_path / "a.csv", "--json", "--out", tmp_path / "run")
    assert list(json.loads(done.out)["clusters"]) == data.X.index.tolist()
