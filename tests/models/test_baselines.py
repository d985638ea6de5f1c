import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoray as er
from evoray.models.baselines import (
    ALL_GENES,
    BASELINES,
    PANEL_BASELINES,
    BaselineClassifier,
    l1_path_genes,
)
from tests.models.selection.planted import planted


@parametrize_with_checks([BaselineClassifier("svm"), BaselineClassifier("naive-bayes")])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", BASELINES)
def test_learns_from_raw_intensities_with_gaps_and_survives_saving(method, tmp_path):
    rng = np.random.default_rng(0)
    y = np.tile(["a", "a", "b", "c"], 25)
    logs = rng.normal(8, 1, (100, 60))
    logs[y == "b", :10] += 3
    logs[y == "c", 10:20] += 3
    X = np.where(rng.random(logs.shape) < 0.02, np.nan, 2**logs)
    model = BaselineClassifier(method).fit(X[:60], y[:60])
    assert model.score(X[60:], y[60:]) >= 0.85
    er.models.save(model, tmp_path / "model.evoray")
    assert (er.models.load(tmp_path / "model.evoray").predict(X) == model.predict(X)).all()


@pytest.mark.parametrize(("genes", "classes"), [(30, 2), (200, 2), (200, 3)])
def test_the_svm_is_scikit_learns(genes, classes, tmp_path):
    X, y = make_classification(60, genes, n_informative=4, n_classes=classes, random_state=0)
    X, y = X[y.argsort()[8:]], np.sort(y)[8:]
    peer = make_pipeline(StandardScaler(), SVC(kernel="linear", class_weight="balanced")).fit(X, y)
    er.models.save(BaselineClassifier("svm").fit(X, y), tmp_path / "svm.evoray")
    ours = er.models.load(tmp_path / "svm.evoray")
    np.testing.assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-4)


def test_an_unknown_method_lists_the_known():
    with pytest.raises(er.InputError, match="naive-bayes"):
        BaselineClassifier("bayes").fit(np.eye(4), [0, 0, 1, 1])


def test_the_l1_path_finds_planted_genes_and_the_rotation_changes_nothing():
    X, y = planted(50, 120, shift=2)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    assert set(l1_path_genes(X, y, 5)) == set(range(5))
    _, rotated = PANEL_BASELINES[ALL_GENES].fit(X[:40], y[:40], 5, 0)
    plain = LogisticRegression(class_weight="balanced").fit(X[:40], y[:40])
    np.testing.assert_allclose(
        rotated.predict_proba(X[40:]), plain.predict_proba(X[40:]), atol=0.005
    )
