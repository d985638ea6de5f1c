import json

import numpy as np
import pandas as pd
import pytest

from tests.models.selection.planted import as_frame, planted

QUICK = ("--repeats", 1, "--budget", 100, "--cluster", "inline")


@pytest.fixture
def table(tmp_path):
    X, y = planted(30, 40)
    as_frame(X).assign(label=np.array(["ill", "well"])[y]).to_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


def select(cli, *arguments):
    done = cli("select", *arguments, "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_a_run_folder_gets_the_model_the_table_and_the_report(cli, table, tmp_path):
    run = tmp_path / "run"
    done = cli("select", table, "--max-genes", 5, "--out", run, *QUICK)
    result = json.loads((run / "result.json").read_text())
    assert sorted(result["genes"]) == ["g0", "g1", "g2", "g3", "g4"]
    assert f"unseen samples: {result['scores']['balanced_accuracy']:.3f}" in done.out
    assert all((run / name).exists() for name in ("model.evoray", "panel.csv", "report.html"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--searcher", "gaa"], "gaa"), (["--positive", "sick"], "sick"), (["--cluster", "x"], "'x'")],
)
def test_a_mistake_is_one_line_and_leaves_no_folder(cli, table, tmp_path, options, cause):
    done = cli("select", table, "--out", tmp_path / "run", *options)
    assert done.status == 2 and cause in done.err and done.err.count("\n") == 1
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("options", "groups"), [([], None), (["--groups", r"\d+"], 40)])
def test_colon(cli, data_dir, options, groups):
    result = select(cli, data_dir / "tables/colon_alon.csv.gz", "--cluster", "inline", *options)
    assert len(result["genes"]) <= 20 and result["groups"] == groups
    assert result["scores"]["balanced_accuracy"] >= 0.83


def test_colon_with_shuffled_labels_is_near_chance(cli, data_dir, tmp_path):
    frame = pd.read_csv(data_dir / "tables/colon_alon.csv.gz", index_col=0)
    frame["label"] = np.random.default_rng(0).permutation(frame["label"])
    frame.to_csv(tmp_path / "shuffled.csv")
    done = cli("select", tmp_path / "shuffled.csv", *QUICK)
    assert "The interval includes chance" in done.out


def test_a_class_of_one_is_named_with_what_to_do(cli, data_dir):
    done = cli("select", data_dir / "tables/all_chiaretti.csv.gz")
    assert done.status == 2
    assert all(word in done.err for word in ("p15/p16", "NUP-98", "--classes"))


@pytest.mark.parametrize(
    ("name", "labels", "target", "least"),
    [
        ("formats/airway_rawcounts.csv", "formats/airway_metadata.csv", "dex", 1.0),
        ("formats/all_aml_train.gct", "formats/all_aml_train.cls", None, 0.85),
        ("formats/GSE51280_series_matrix.txt.gz", None, "clinicalbenefit", 0.2),
        ("tables/breast_vantveer_train.csv.gz", None, None, 0.5),
    ],
)
def test_real_files(cli, data_dir, name, labels, target, least):
    options = ["--labels", data_dir / labels] if labels else []
    options += ["--target", target] if target else []
    result = select(cli, data_dir / name, *options, *QUICK)
    assert len(result["genes"]) == 20 and result["scores"]["balanced_accuracy"] >= least
    assert not result["groups"]


def test_demo_gives_one_result_on_ray_and_inline(cli, local_ray):
    on_ray = json.loads(cli("demo", "--json").out)
    assert on_ray == json.loads(cli("demo", "--json", "--cluster", "inline").out)
    assert len(on_ray["genes"]) == 20 and on_ray["scores"]["balanced_accuracy"] > 0.85
