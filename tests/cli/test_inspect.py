import json

import numpy as np

from evoray.datasets import load_demo


def test_a_renormalised_copy_a_scrambled_sample_and_gaps_are_found(cli, tmp_path):
    demo = load_demo()
    X = demo.X.iloc[:, :1500].copy()
    first, second = X.index[:2]
    X.loc["again"] = (1.3 * X.loc[first]).round()
    X.loc["scrambled"] = np.random.default_rng(0).permutation(X.loc[second])
    X.iloc[5, :3] = X["empty_at"] = np.nan
    X.T.to_csv(tmp_path / "data.csv")

    facts = json.loads(cli("inspect", tmp_path / "data.csv", "--json").out)
    assert (facts["samples"], facts["genes"], facts["genes_in"]) == (40, 1501, "rows")
    assert (facts["scale"], facts["gaps"], facts["empty_genes"]) == ("intensities", 43, 1)
    assert facts["duplicate_samples"] == [[first, "again"]]
    assert facts["outlying_samples"] == ["scrambled"]
    assert f"{first} = again" in cli("inspect", tmp_path / "data.csv").out


def test_columns_that_could_be_classes_are_offered(cli, tmp_path):
    (tmp_path / "a.csv").write_text("sample,g,site\na,1,x\nb,2,y\nc,3,x\nd,4,x\n")
    assert "--target site" in cli("inspect", tmp_path / "a.csv").out
    assert "x 3, y 1" in cli("inspect", tmp_path / "a.csv", "--target", "site").out


def test_sequences_and_networks(cli, tmp_path):
    (tmp_path / "a.fasta").write_text(">a\nMKV\n>b\nMKXLL\n>c\nMKV\n")
    facts = json.loads(cli("inspect", tmp_path / "a.fasta", "--json").out)
    assert (facts["lengths"], facts["duplicate_samples"]) == ([3, 5], [["a", "c"]])
    (tmp_path / "a.txt").write_text("a b\nb c\nd e\n")
    facts = json.loads(cli("inspect", tmp_path / "a.txt", "--json").out)
    assert (facts["nodes"], facts["components"], facts["largest_component"]) == (5, 2, 3)


def test_a_missing_file_is_one_line(cli):
    assert cli("inspect", "absent.csv") == (2, "", "evoray: absent.csv does not exist\n")
