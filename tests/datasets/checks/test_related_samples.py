import json

import numpy as np
import pandas as pd
import pytest

import evoray as er
from evoray.datasets import inspect, read
from evoray.datasets.checks.related_samples import group_related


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


@pytest.mark.parametrize("form", ["P{:02}_{}", "P{}{}", "{1}-pt{0}", "lab.{:03}.{}.CEL"])
def test_biopsies_whose_ids_name_a_patient_stay_together(form):
    table, subject = noise(20, 3, 1.2)
    table.index = pd.Index(
        [form.format(n, "abc"[i % 3]) for i, n in enumerate(subject)], name="sample"
    )
    data = read(table)
    assert group_related(data).groups.factorize()[0].tolist() == subject.tolist()
    model = er.models.BaselineClassifier("svm")
    apart, together = (er.evaluate(model, data.X, data.y, groups) for groups in (range(60), None))
    assert together.scores["accuracy"] < 0.7 < 0.8 < apart.scores["accuracy"]


@pytest.mark.parametrize("form", ["{1}_{0}", "{1}{0}", "plate{2}_{3}", "s{3:03}"])
def test_ids_that_name_a_class_or_a_plate_make_no_groups(form):
    table = noise(40, 1, 0)[0]
    table.index = [form.format(n // 2, "NT"[n % 2], n // 5, n) for n in range(40)]
    assert group_related(read(table, genes_in="columns")).groups is None


def in_batches(batches, name="batch"):
    """Noise, and a shift of every gene in each batch."""
    table, batches = noise(60, 1, 0)[0], np.array(batches)
    table.iloc[:, :-1] += np.random.default_rng(1).normal(0, 0.4, (10, 400))[batches]
    return table.assign(**{name: [f"b{batch}" for batch in batches]})


@pytest.mark.parametrize("name", ["batch", "Plate ID", "centre"])
@pytest.mark.parametrize("groups", [None, "patient"])
def test_a_batch_that_nearly_equals_the_class_claims_no_accuracy(name, groups):
    table = in_batches([1, 0, 1, 0, *[0, 1] * 28], name).assign(patient=range(60))
    with pytest.raises(er.InputError, match=f"28 of the 30 samples.*`exclude='{name}'`"):
        er.studies.classify(read(table, groups=groups), "svm")
    assert group_related(read(table, exclude=name)).groups is None
    assert group_related(read(table, groups=".*")).groups.is_unique


def test_batches_that_go_with_the_classes_are_held_out_whole_where_they_can_be():
    table = in_batches(np.arange(60) % 10)
    held_out, mixed = (
        er.studies.classify(read(table, exclude=exclude), "svm").table["accuracy"].item()
        for exclude in (None, "batch")
    )
    assert held_out < 0.7 < 0.9 < mixed
    assert group_related(read(in_batches(np.arange(60) // 20))).groups is None


def test_bladders_confounded_batches_are_refused_until_overruled(cli, data_dir):
    folder = data_dir / "outcomes"
    command = ["select", folder / "bladder.csv.gz", "--labels", folder / "bladder_samples.csv"]
    command += ["--target", "outcome", "--classes", "mTCC,sTCC-CIS", "--repeats", 1, "--budget", 50]
    status, out, err = cli(*command)
    assert (status, out) == (2, "") and "11 of the 12 samples of 'mTCC'" in err
    assert cli(*command, "--exclude", "batch").status == 0
