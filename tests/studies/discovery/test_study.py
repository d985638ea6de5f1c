from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import evoray as er
from evoray.studies.discovery.agreement import complex_agreement, label_agreement
from evoray.studies.discovery.result import load_discovery
from evoray.studies.discovery.study import discover


def subtypes():
    rng, labels = np.random.default_rng(0), np.repeat(["a", "b", "c"], [20, 15, 10])
    logs = rng.normal(8, 0.5, (45, 200))
    for index, label in enumerate("abc"):
        logs[labels == label, 20 * index : 20 * index + 20] += 3
    frame = pd.DataFrame(2**logs, [f"s{i}" for i in range(45)]).add_prefix("g")
    return er.datasets.read(frame.assign(label=labels), genes_in="columns")


def test_purity_and_nmi_by_hand():
    scores = label_agreement(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]))
    information = np.log(4 / 3) / 2 + np.log(2 / 3) / 4 + np.log(2) / 4
    entropies = np.log(2) + np.log(4 / 3) * 3 / 4 + np.log(4) / 4
    assert scores == pytest.approx({"purity": 0.75, "nmi": 2 * information / entropies})


def test_complexes_by_hand():
    clusters = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3])
    # A match (9 / 12), a miss (1 / 12 at best), and one with too few members in the network.
    scores = complex_agreement(clusters, list("abcdefghijk"), ["abcZ", "dehk", "ijYZ"])
    assert scores == pytest.approx({"complexes_found": 1 / 2, "clusters_matched": 1 / 3})
    with pytest.raises(er.InputError, match="same kind of name"):
        complex_agreement(clusters, list("abcdefghijk"), ["ABC"])


def test_subtypes_are_found_in_raw_values_without_the_labels(tmp_path):
    data = subtypes()
    result = discover(data, run_dir=tmp_path)
    assert result.table.to_numpy().tolist() == [[20, "a", 1], [15, "b", 1], [10, "c", 1]]
    assert result.chance["nmi"] < 0.15 < result.scores["nmi"] == pytest.approx(1)
    blind = discover(replace(data, y=None))
    assert (blind.clusters == result.clusters).all()
    assert blind.scores == {}
    pd.testing.assert_frame_equal(load_discovery(tmp_path).members, result.members)


def test_unlabelled_samples_are_clustered_and_not_scored():
    data = subtypes()
    result = discover(replace(data, y=data.y.where(data.y != "c")))
    assert result.table["size"].tolist() == [20, 15, 10]
    assert result.table["label"].isna().tolist() == [False, False, True]
    assert result.scores["purity"] == 1


def test_constant_data_are_refused():
    data = subtypes()
    with pytest.raises(er.InputError, match="all alike"):
        discover(replace(data, X=data.X * 0 + 1))


def test_a_run_can_be_watched_and_a_refused_call_leaves_no_folder(tmp_path, monkeypatch):
    data, run, seen = subtypes(), tmp_path / "run", []
    for wrong in {"inflation": 0.5}, {"complexes": ["XYZ"]}:
        with pytest.raises(er.InputError):
            discover(data, run_dir=run, **wrong)
    assert not run.exists()

    def interrupt(stage):
        stage.done += 1
        seen.append(er.status(run).state)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("evoray.progress.stage.Stage.update", interrupt)
        discover(data, run_dir=run)
    assert (seen, er.status(run).state) == (["running"], "interrupted")
    rounds = discover(data, run_dir=run).rounds
    assert (er.status(run).state, er.status(run).line()) == ("finished", f"{rounds} rounds")
