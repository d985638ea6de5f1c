import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils import estimator_checks

import evoray as er
from evoray.errors import InputError
from evoray.models import MRMR, MembraneClassifier, PseAAC
from evoray.models.proteins.trees import RareClassTrees

KINDS = ["soluble", "single", "multi"]


def made_up_proteins(seed, count=60):
    rng = np.random.default_rng(seed)

    def stretch(letters, length):
        return "".join(rng.choice(list(letters), length))

    def protein(helices):
        loops = [stretch("DEKRNQSTGPAL", rng.integers(20, 40)) for _ in range(helices + 1)]
        return stretch("LIVF", 21).join(loops)

    return [protein((0, 1, 4)[i % 3]) for i in range(count)], np.array(KINDS * (count // 3))


@estimator_checks.parametrize_with_checks([RareClassTrees(rounds=20)])
def test_the_trees_keep_the_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [MembraneClassifier(), PseAAC(), er.models.ProteinFeatures()])
def test_the_contract_apart_from_numeric_input(model):
    for name in (
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_valid_tag_types",
    ):
        getattr(estimator_checks, name)(type(model).__name__, model)


@pytest.mark.parametrize(
    "settings",
    [{}]
    + [
        {"features": "pseaac", "selector": selector, "classifier": classifier}
        for selector in (None, "mrmr", "cfs")
        for classifier in ("knn", "svm")
    ],
)
def test_every_pipeline_learns_and_survives_saving(settings, tmp_path):
    model = MembraneClassifier(**settings).fit(*made_up_proteins(0))
    X, y = made_up_proteins(1)
    assert model.score(X, y) > (0.6 if settings else 0.95)  # chance is a third
    assert hasattr(model, "predict_proba") == (settings.get("classifier") != "svm")
    er.models.save(model, tmp_path / "model")
    assert er.models.load(tmp_path / "model").predict(X).tolist() == model.predict(X).tolist()


def test_a_paper_pipeline_equals_its_parts():
    (X, _), (unseen, _) = made_up_proteins(0), made_up_proteins(1)
    y = np.random.default_rng(0).integers(4, size=len(X))
    parts = make_pipeline(PseAAC(), MinMaxScaler(), MRMR(127), KNeighborsClassifier(1))
    whole = MembraneClassifier("pseaac", "mrmr", "knn")
    assert whole.fit(X, y).predict(unseen).tolist() == parts.fit(X, y).predict(unseen).tolist()


def test_parts_can_be_tuned_and_evaluated():
    X, y = made_up_proteins(0)
    model = MembraneClassifier(PseAAC(), MRMR(), "svm")
    search = GridSearchCV(model, {"features__lags": [2, 5], "selector__n_features": [5]}, cv=2)
    assert search.fit(X, y).best_score_ > 0.6
    assert er.evaluate(model, X, y, folds=2, repeats=1, cluster="inline").scores["accuracy"] > 0.6


@pytest.mark.parametrize(
    "settings, X, y, message",
    [
        ({"classifier": "forest"}, ["MK", "LL"], [0, 1], "trees, knn, svm"),
        ({}, ["MK", "LL"], [0, 1, 1], "3 labels"),
        ({}, ["MK", "LL"], [1, 1], "one class"),
        ({}, ["MK", "MK"], [0, 1], "the same"),
        ({}, np.eye(2), [0, 1], "protein sequences"),
    ],
)
def test_bad_input_names_its_cause(settings, X, y, message):
    with pytest.raises(InputError, match=message):
        MembraneClassifier(**settings).fit(X, y)


def test_memtype_independent_set(data_dir):
    folder = data_dir / "proteins"
    train, test = (
        er.datasets.read(folder / f"memtype_{p}.fasta", labels=folder / f"memtype_{p}_labels.csv")
        for p in ("train", "test")
    )
    predicted = MembraneClassifier().fit(train.X, train.y).predict(test.X)
    assert np.mean(predicted == test.y) >= 0.93
    assert balanced_accuracy_score(test.y, predicted) >= 0.75
