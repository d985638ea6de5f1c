import json

import pytest

from evoray.datasets.demo import DEMO_PATH


def test_a_run_is_shown_stored_and_resumed(cli, tmp_path):
    models = "--model", "hybrid-svm,svm", "--model", "knn"
    first = cli("classify", DEMO_PATH, *models, "--repeats", 1, "--out", tmp_path)
    assert first.status == 0
    assert "1 x 5-fold" in first.out
    assert "hybrid-svm" in (tmp_path / "report.html").read_text()
    assert cli("resume", tmp_path).out == first.out
    assert cli("predict", tmp_path / "knn", DEMO_PATH).status == 0


def test_the_training_sample_hidden_in_golubs_test_file_is_not_scored(cli, data_dir):
    train, test = (data_dir / "formats" / f"all_aml_{part}" for part in ("train", "test"))
    training = f"{train}.gct", "--labels", f"{train}.cls"
    testing = "--test", f"{test}.gct", "--test-labels", f"{test}.cls"
    result = json.loads(cli("classify", *training, *testing, "--model", "hybrid-svm", "--json").out)
    assert result["models"]["hybrid-svm"]["samples"] == 34
    assert result["models"]["hybrid-svm"]["scores"]["accuracy"] > 0.85
    assert "used in training" in result["notes"][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--model", "forest"], "no model 'forest'"),
        (["--positive", "CLL"], "positive class"),
        (["--test-labels", "a.cls"], "need --test"),
        (["--labels", "a.cls", "--test", "b.gct"], "--test-labels"),
        (["--test", DEMO_PATH], "used in training"),
        (["--cluster", "nowhere"], "cluster must be"),
    ],
)
def test_a_mistake_is_one_line(cli, arguments, cause):
    done = cli("classify", DEMO_PATH, *arguments)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err
