from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AffinityPropagation
from sklearn.datasets import make_blobs, make_circles, make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoray as er
from evoray.models.clustering.components import FisherCriterion, principal_axes
from evoray.models.clustering.hybrid import HybridSVMClassifier, find_exemplars

X, y = make_classification(90, 20, n_informative=5, n_classes=3, random_state=0)


def fisher(points, labels):
    means = np.array([points[labels == label].mean(axis=0) for label in labels])
    within, between = points - means, means - points.mean(axis=0)
    return np.trace(np.linalg.solve(within.T @ within, between.T @ between))


@parametrize_with_checks([HybridSVMClassifier(max_selected=4, budget=100)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(12, 300), (300, 12)])
def test_axes_are_scikit_learns(shape):
    values = np.random.default_rng(0).normal(size=shape)
    expected = PCA(5, svd_solver="full").fit(values).components_
    np.testing.assert_allclose(principal_axes(values - values.mean(axis=0), 5), expected, atol=1e-8)


def test_the_criterion_is_between_over_within_scatter():
    points = PCA(8).fit_transform(X)
    scores = FisherCriterion(points, y)(SimpleNamespace(indices=np.array([[0, 3, 5], [2, -1, -1]])))
    np.testing.assert_allclose(scores, [fisher(points[:, [0, 3, 5]], y), fisher(points[:, [2]], y)])


def test_the_search_finds_the_best_components():
    points = PCA(10).fit_transform(StandardScaler().fit_transform(X))
    best = max(combinations(range(10), 3), key=lambda subset: fisher(points[:, subset], y))
    assert HybridSVMClassifier(10, 3).fit(X, y).selected_.tolist() == list(best)


def test_exemplars_are_those_of_affinity_propagation():
    points, _ = make_blobs(60, 4, centers=3, random_state=0)
    peer = AffinityPropagation(preference=-200, damping=0.9, random_state=0).fit(points)
    assert len(peer.cluster_centers_indices_) == 3
    assert find_exemplars(points, peer.labels_).tolist() == peer.cluster_centers_indices_.tolist()


def test_the_nearest_clusters_are_merged():
    centres = [[0, 0], [3, 0], [30, 30], [33, 30]]
    points, blob = make_blobs(80, centers=centres, cluster_std=0.1, random_state=0)
    model = HybridSVMClassifier(scale="other").fit(points, blob // 2)
    pairs = set(zip(model.exemplar_groups_, blob[model.exemplar_indices_] // 2, strict=True))
    assert len(model.exemplar_groups_) >= 4
    assert len(pairs) == len(set(model.exemplar_groups_)) == 2


def test_the_clusters_let_a_linear_svm_separate_rings():
    points, ring = make_circles(400, noise=0.05, factor=0.3, random_state=0)
    pipeline = make_pipeline(StandardScaler(), HybridSVMClassifier())
    search = GridSearchCV(pipeline, {"hybridsvmclassifier__C": [0.1, 1]}, cv=2).fit(points, ring)
    assert search.best_score_ > 0.95


def test_one_seed_gives_one_model_which_survives_saving(tmp_path):
    er.models.save(HybridSVMClassifier().fit(X, y), tmp_path / "model.evoray")
    margins = er.models.load(tmp_path / "model.evoray").decision_function(X)
    assert (margins == HybridSVMClassifier().fit(X, y).decision_function(X)).all()


def test_accuracy_on_golubs_72_samples(data_dir):
    parts = [er.datasets.read(data_dir / f"tables/golub_{n}.csv.gz") for n in ("train", "test")]
    values, labels = pd.concat([p.X for p in parts]), pd.concat([p.y for p in parts])
    scores = er.evaluate(HybridSVMClassifier(), values, labels, cluster="inline").scores
    assert scores["accuracy"] >= 0.90


def test_ray_gives_the_inline_model(local_ray):
    on_ray, inline = (HybridSVMClassifier(budget=200, cluster=c) for c in ("local", "inline"))
    assert (on_ray.fit(X, y).coef_ == inline.fit(X, y).coef_).all()
