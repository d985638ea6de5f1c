import json

import numpy as np
import pandas as pd
import pytest

from evoray.datasets import inspect, read
from evoray.datasets.relatives import group_related


def noise(subjects, replicates, spread):
    """Labels that mean nothing, and each subject measured several times."""
    rng, subject = np.random.default_rng(0), np.arange(subjects).repeat(replicates)
    values = rng.normal(8, 2, 400) + rng.normal(0, 0.7, (subjects, 400))[subject]
    values += rng.normal(0, spread, values.shape)
    samples = pd.Index([f"s{n}" for n in range(len(values))], name="sample")
    return pd.DataFrame(values, samples).add_prefix("g").assign(label=subject % 2), subject


@pytest.mark.parametrize(("replicates", "spread"), [(2, 0), (2, 0.35), (3, 0.1), (6, 0.2)])
def test_replicates_are_found_by_their_values(replicates, spread):
    table, subject = noise(20, replicates, spread)
    data = read(table)
    assert group_related(data).groups.factorize()[0].tolist() == subject.tolist()
    assert spread > 0.3 or len(inspect(data)["duplicate_samples"]) == 20


def test_strangers_and_given_groups_are_left_alone():
    for data in read(noise(40, 1, 0)[0]), read(noise(20, 2, 0)[0], groups=".*"):
        assert group_related(data) is data


def test_a_patient_column_groups_samples_that_are_not_alike():
    table, subject = noise(10, 2, 3)
    data = group_related(read(table.assign(patient_id=[*subject[:-2], "NA", "NA"])))
    assert data.groups.factorize()[0].tolist() == [*subject[:-2], 9, 10]


def test_a_class_of_one_subject_is_noted_and_can_still_be_tested():
    data = group_related(read(noise(2, 4, 0.1)[0]))
    assert data.groups is None and "too few sets" in data.notes[0]


@pytest.mark.parametrize("command", [["select", "--budget", 100], ["classify", "--model", "knn"]])
def test_replicates_of_noise_score_near_chance(cli, tmp_path, command):
    noise(40, 3, 0.1)[0].to_csv(tmp_path / "data.csv")
    options = [tmp_path / "data.csv", "--repeats", 1, "--cluster", "inline", "--json"]
    cli(*command, *options, "--groups", ".*", "--out", tmp_path / "apart")
    done = cli(*command, *options, "--out", tmp_path / "run")
    apart, together = (
        (rows["label"] == rows["predicted"]).mean()
        for run in ("apart", "run")
        for rows in [pd.read_csv(tmp_path / run / "tables/predictions.csv")]
    )
    assert together < 0.7 < 0.8 < apart
    assert "stays in one fold" in json.loads(done.out)["notes"][0]
    assert "stays in one fold" in (tmp_path / "run/report.html").read_text()
