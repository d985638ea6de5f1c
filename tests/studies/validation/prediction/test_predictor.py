import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import evoray as er
from evoray.datasets import read
from evoray.storage import RunFolder
from evoray.studies.validation.classification.named_models import named_models
from evoray.studies.validation.prediction.predictor import Predictor, predict, store_model
from evoray.studies.validation.prediction.shift import measure_shift

GENES = [f"ENSG{n:011}" for n in range(400)]


def cohort(seed, count=30, scale="intensities", classes=2, depth=1):
    levels = np.random.default_rng(0).normal(7, 2, len(GENES))
    rng, codes = np.random.default_rng(seed + 1), np.arange(count) % classes
    values = levels + rng.normal(0, 0.7, (count, len(GENES)))
    values += 1.2 * (np.arange(len(GENES)) // 4 == codes[:, None])
    if scale != "logged":
        values = 2**values
    if scale == "counts":
        values = rng.poisson(depth * values * rng.lognormal(-1, 0.4, (count, 1)))
    samples = pd.Index([f"c{seed}_{n}" for n in range(count)], name="sample")
    return pd.DataFrame(values, samples, GENES).assign(label=np.array(list("abc"))[codes])


def fit(frame, folder, positive=None, **options):
    data = read(frame, **options)
    model = er.models.PanelClassifier(6, budget=100, scale=data.scale, cluster="inline")
    with RunFolder.open(folder, "select", {}) as run:
        store_model(run, model.fit(data.X, data.y), data, positive)
    return model


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    fit(cohort(1), folder)
    return folder


@pytest.fixture(scope="module")
def panel(run):
    return er.models.load(run).genes_


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_genes_that_were_all_background_in_training_show_no_shift(tmp_path):
    old, new, rng = cohort(1), cohort(2), np.random.default_rng(0)
    old[GENES[200:]], new[GENES[200:]] = -rng.random((30, 200)), rng.normal(0, 0.5, (30, 200))
    fit(old, tmp_path, scale="intensities")
    predictor = Predictor.load(tmp_path)
    assert measure_shift(predictor.model, predictor.record, new[GENES]) == (0, 0, 0)


def test_genes_match_by_name_in_any_order_spelling_or_company(run, panel):
    new = cohort(2).drop(columns="label")
    expected = er.models.load(run).predict_proba(new)
    versioned = new.iloc[:, ::-1].add_suffix(".12").assign(extra=5.0)
    for frame in (versioned, new[panel], new.T.rename_axis("gene"), new.iloc[:1]):
        table = predict(run, read(frame)).table
        probabilities = table[["probability_a", "probability_b"]]
        np.testing.assert_allclose(probabilities, expected[: len(table)])


def test_scores_agree_with_scikit_learn_and_leave_out_training_samples(run):
    new = cohort(2, 40)
    again = cohort(1).iloc[[3, 8]].set_axis(["x", "y"])
    again[GENES] = (again[GENES] * 1.1).round(1)
    result = predict(run, read(pd.concat([again, new])))

    assert result.training_samples == {"x": "c1_3", "y": "c1_8"}
    table = result.table.loc[new.index]
    assert (result.scored, result.correct) == (40, (table["predicted"] == new["label"]).sum())
    scores = result.scores
    assert scores["balanced_accuracy"].value == pytest.approx(
        balanced_accuracy_score(new["label"], table["predicted"])
    )
    assert scores["auc"].value == pytest.approx(roc_auc_score(new["label"], table["probability_b"]))
    assert scores["accuracy"][1:] == pytest.approx(binomtest(result.correct, 40).proportion_ci())


def test_training_samples_are_recognised_from_the_panels_genes_alone(run, panel):
    mixed = pd.concat([cohort(2), cohort(1).iloc[[4]].set_axis(["x"])])[panel].round(3)
    assert predict(run, read(mixed)).training_samples == {"x": "c1_4"}


def test_missing_genes_are_named_and_gaps_are_noted(run, panel):
    new = cohort(2)
    with pytest.raises(er.InputError, match=f"lacks 1 of the 6 genes.*{panel[2]}"):
        predict(run, read(new.drop(columns=panel[2])))
    new.loc["c2_0", panel[0]] = np.nan
    assert "filled with training means, for 'c2_0'" in predict(run, read(new)).notes[0]
    new.loc["c2_0", panel] = np.nan
    with pytest.raises(er.InputError, match="'c2_0' lack values"):
        predict(run, read(new))


@pytest.mark.parametrize(
    ("trained", "change"),
    [
        ("intensities", np.log2),
        ("intensities", lambda X: X * 20),
        ("logged", np.exp2),
        ("logged", lambda X: X * np.log(2)),
        ("logged", lambda X: X - X.mean()),
        ("counts", lambda X: np.log2(X + 1)),
        ("counts", lambda X: X.div(X.sum(axis=1), axis=0) * 1e6),
    ],
)
def test_another_scale_is_refused(tmp_path, trained, change):
    fit(cohort(1, scale=trained), tmp_path)
    new = cohort(2, scale=trained)[GENES]
    assert not predict(tmp_path, read(new)).notes
    with pytest.raises(er.InputError, match="another scale"):
        predict(tmp_path, read(change(new)))


def test_logarithms_of_the_panels_genes_alone_are_refused(run, panel):
    with pytest.raises(er.InputError, match="another scale"):
        predict(run, read(np.log2(cohort(2)[panel])))


def test_counts_need_their_library_and_may_be_deeper(tmp_path):
    model = fit(cohort(1, scale="counts"), tmp_path)
    deeper = cohort(2, 60, "counts", depth=10)
    assert predict(tmp_path, read(deeper)).scores["accuracy"].value > 0.85
    with pytest.raises(er.InputError, match="whole count table"):
        predict(tmp_path, read(deeper[model.genes_]))


def test_repeated_gene_ids_in_another_order_are_refused(tmp_path):
    names = ["TP53", "TP53", *GENES[2:], "label"]
    training = cohort(1)
    training.iloc[1::2, :2] /= 50
    fit(training.set_axis(names, axis=1), tmp_path)
    new = cohort(2).set_axis(names, axis=1)
    assert len(predict(tmp_path, read(new)).table) == 30
    with pytest.raises(er.InputError, match="share the id of 'TP53"):
        predict(tmp_path, read(new.iloc[:, ::-1]))


def test_unlabelled_and_foreign_samples_are_predicted_but_not_scored(run):
    new = cohort(2)
    new.iloc[:2, -1] = ["", "z"]
    result = predict(run, read(new, keep_unlabelled=True))
    assert (len(result.table), result.scored) == (30, 28)
    assert "'z'" in result.notes[0]


def test_training_sequences_are_recognised(tmp_path):
    rng = np.random.default_rng(0)
    records = [f">p{n}\n{''.join(rng.choice(list('LIVFADEK'), 60))}\n" for n in range(14)]
    (tmp_path / "a.fasta").write_text("".join(records))
    data = read(tmp_path / "a.fasta", ["in", "out"] * 7)
    training = data.subset(np.arange(14) < 12)
    model = er.models.MembraneClassifier().fit(training.X, training.y)
    result = Predictor.of(model, training).predict(replace(data, y=None).subset(np.arange(14) > 10))
    assert result.training_samples == {"p11": "p11"}


@pytest.mark.parametrize(
    ("scale", "classes", "positive"),
    [("intensities", 2, "a"), ("logged", 3, None), ("counts", 2, "b")],
)
def test_the_exported_table_is_enough_to_predict_by_hand(tmp_path, scale, classes, positive):
    model = fit(cohort(1, scale=scale, classes=classes), tmp_path, positive)
    new = cohort(2, scale=scale)[GENES]
    table = pd.read_csv(tmp_path / "panel.csv", index_col="gene")
    genes, weights = table.loc[model.genes_], table.filter(like="weight_")
    x = new[genes.index]
    if scale == "counts":
        typical = pd.read_csv(tmp_path / "reference_genes.csv", index_col="gene")["typical"]
        x = x.div((new[typical.index] / typical).median(axis=1), axis=0)
    if scale != "logged":
        x = np.log2(x.clip(lower=0) + genes["offset"])
    z = ((x - genes["mean"]) / genes["sd"]).clip(genes["lower"], genes["upper"], axis=1)
    score = z @ weights.loc[genes.index] + weights.loc["(intercept)"]

    expected = model.predict_proba(new)
    if positive:
        np.testing.assert_allclose(
            expit(score[f"weight_{positive}"]), expected[:, "ab".index(positive)]
        )
        assert table.loc["(threshold)", "formula"].startswith(f"{positive} if score > threshold")
    else:
        np.testing.assert_allclose(softmax(score, axis=1), expected)


def test_the_command_writes_inert_csv_and_never_overwrites_data(cli, run, tmp_path):
    new, out = tmp_path / "new.csv", tmp_path / "out.csv"
    cohort(2).rename(index={"c2_0": "=1+1"}).to_csv(new)
    for _ in range(2):
        done = cli("predict", run, new, "--out", out)
        assert "of 30 new samples correct; positive class b" in done.out
    assert pd.read_csv(io.StringIO(out.read_text()))["sample"][0] == "'=1+1"
    assert cli("predict", run, new, "--out", new).status == 2
    assert len(read(new).X) == 30
    assert cli("predict", tmp_path, new).status == 2


def test_golub_panel_holds_on_the_independent_set_in_a_new_process(cli, data_dir, tmp_path):
    run, shuffled = tmp_path / "run", tmp_path / "shuffled.csv"
    training = data_dir / "tables" / "golub_train.csv.gz"
    assert cli("select", training, "--out", run, "--repeats", 1, "--cluster", "inline").status == 0
    test = pd.read_csv(data_dir / "tables" / "golub_test.csv.gz")
    test.sample(frac=1, axis=1, random_state=0).to_csv(shuffled, index=False)

    command = [sys.executable, "-m", "evoray", "predict", run, shuffled, "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    predicted = [row["predicted"] for row in result["predictions"]]
    assert (test["label"] == predicted).sum() == result["correct"] >= 31
    assert result["scored"] == 34

    gct, cls = (data_dir / "formats" / f"all_aml_test.{suffix}" for suffix in ("gct", "cls"))
    result = json.loads(cli("predict", run, gct, "--labels", cls, "--json").out)
    assert result["training_samples"] == {"ALL 19769 TA+ Norel": "patient_1"}
    assert result["scored"] == 34


def test_labels_match_the_classes_in_any_case(run):
    new = cohort(2)
    assert predict(run, read(new.assign(label=new["label"].str.upper()))).scored == len(new)


def test_an_empty_gene_is_missing_and_one_filled_with_zeros_is_noted(run, panel):
    with pytest.raises(er.InputError, match=f"lacks 1 of the 6 genes.*{panel[0]}"):
        predict(run, read(cohort(2).assign(**{panel[0]: np.nan})))
    assert "not measured" in predict(run, read(cohort(2).assign(**{panel[0]: 0.0}))).notes[0]


def test_natural_logarithms_and_a_partly_logged_cohort_are_refused(run, tmp_path):
    fit(cohort(1, scale="logged"), tmp_path)
    with pytest.raises(er.InputError, match="another base"):
        predict(tmp_path, read(np.log(cohort(2)[GENES])))
    joined = pd.concat([cohort(2), cohort(3, 2, scale="logged")])
    with pytest.raises(er.InputError, match="'c3_0', 'c3_1' lie far"):
        predict(run, read(joined))


@pytest.mark.parametrize("name", ["panel", "svm"])
def test_a_shifted_cohort_is_refused_but_one_of_a_single_class_is_not(name):
    def study(seed):
        frame = cohort(seed, 60, "logged")
        frame.iloc[::2, :4] -= 1.2  # The markers all point one way.
        return frame

    training = read(study(1))
    model = named_models(name, training, 0)[name]
    predictor = Predictor.of(model.fit(training.X, training.y), training)
    shifted = read(study(2)[GENES] + 0.9 * 0.7)
    with pytest.raises(er.InputError, match=r"shifted.* 0\.9 standard deviations above"):
        predictor.predict(shifted)
    assert "shifted" in predictor.predict(shifted, accept_shift=True).notes[0]
    for rows in slice(1, None, 2), slice(1), slice(4):
        assert not predictor.predict(read(study(2)[rows])).notes


@pytest.mark.parametrize("scale", ["intensities", "counts"])
def test_a_batch_that_moves_each_gene_its_own_way_is_refused(tmp_path, scale):
    fit(cohort(1, scale=scale), tmp_path)
    moved = cohort(2, scale=scale)[GENES] * np.random.default_rng(5).lognormal(0, 0.7, len(GENES))
    with pytest.raises(er.InputError, match="from gene to gene"):
        predict(tmp_path, read(moved.round() if scale == "counts" else moved))


@pytest.mark.parametrize("study", "1234")
def test_another_stem_cell_study_is_refused(data_dir, study):
    folder = data_dir / "outcomes"
    data = read(folder / "stemcells.csv.gz", folder / "stemcells_samples.csv", "celltype")
    held_out = (data.sample_info["study"] == study).to_numpy()
    training = data.subset(~held_out)
    for seed in range(3):
        model = er.models.PanelClassifier(random_state=seed).fit(training.X, training.y)
        with pytest.raises(er.InputError, match="is shifted"):
            Predictor.of(model, training).predict(data.subset(held_out))


def with_a_rare_class(seed, count):
    frame = cohort(seed, 8 * count // 5, "logged")
    frame[GENES[:8]] += np.random.default_rng(seed).normal(0, 2, (len(frame), 8))
    return frame[(frame["label"] == "a") | (np.arange(len(frame)) % 16 == 1)]


def test_probabilities_are_at_the_training_prevalence_unless_another_is_given(cli, tmp_path):
    model, new = fit(with_a_rare_class(1, 300), tmp_path), with_a_rare_class(2, 1000)
    result = predict(tmp_path, read(new))
    chances, called = result.table["probability_b"], result.table["predicted"] == "b"
    assert result.prevalence == pytest.approx({"a": 8 / 9, "b": 1 / 9})
    assert chances.mean() == pytest.approx(1 / 9, abs=0.03)
    assert called.equals(chances > 1 / 9)

    table = pd.read_csv(tmp_path / "panel.csv", index_col="gene")["weight_b"]
    z = model.panel_values(new[GENES]).clip(model.lower_, model.upper_)
    score = z @ table[model.genes_] + table["(intercept)"]
    np.testing.assert_allclose(expit(score), chances)
    assert called.tolist() == (score > table["(threshold)"]).tolist()

    new.to_csv(tmp_path / "new.csv")
    command = "predict", tmp_path, tmp_path / "new.csv", "--prevalence"
    for even in "0.5", "a=0.5,b=0.5":
        rows = pd.DataFrame(json.loads(cli(*command, even, "--json").out)["predictions"])
        np.testing.assert_allclose(
            rows["probability_b"], expit(model.decision_function(new[GENES]))
        )
        assert rows["predicted"].tolist() == result.table["predicted"].tolist()
    rare, even = (cli(*command, share).out for share in ("0.02", "0.5"))
    assert "a 98.0%, b 2.0%" in rare and "not the likeliest" in rare and "likeliest" not in even
    assert [cli(*command, bad).status for bad in ("5", "b=0.5", "rare")] == [2, 2, 2]


@pytest.mark.parametrize("name", ["panel", "epnet", "elastic-net"])
def test_grade_1_tumours_get_about_their_prevalence(data_dir, name):
    folder = data_dir / "outcomes"
    data = read(folder / "breast_expo.csv.gz", folder / "breast_expo_samples.csv", "grade")
    model = named_models(name, data, 0)[name]
    result = er.evaluate(model, data.X, data.y == "1", folds=3, repeats=1, cluster="inline")
    assert result.class_scores[..., 1].mean() == pytest.approx(0.11, abs=0.06)
