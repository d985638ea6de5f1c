import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from evoray.models.selection.calibration import best_factor
from evoray.models.selection.class_model import ClassModeller
from evoray.spaces.subsets import SubsetBatch
from tests.models.selection.planted import planted


def modeller(X, y):
    return ClassModeller(X, y, np.ones(X.shape[1]), np.ones(X.shape[1], dtype=bool))


@pytest.fixture(params=[2, 4])
def model(request):
    X, y = planted(40, 30, classes=request.param, shift=1)
    return modeller(X + X[:, -1:], y).fit(30)


def bound(model, genes):
    inverse = np.linalg.inv(model.covariance[np.ix_(genes, genes)])
    return logsumexp(-(pdist(model.effects[genes].T, "mahalanobis", VI=inverse) ** 2) / 8)


def test_bounds_follow_from_mahalanobis_distances(model):
    batch = SubsetBatch(np.array([[0, 3, 7, 9], [2, 5, -1, -1], [4, -1, -1, -1]]))
    np.testing.assert_allclose(model.error_bounds(batch), [bound(model, genes) for genes in batch])


def test_bounds_of_panels_with_far_more_genes_than_samples():
    model = modeller(*planted(9, 30, classes=3)).fit(30)
    batch = SubsetBatch(np.array([range(25), [*range(8, 30), -1, -1, -1]]))
    np.testing.assert_allclose(model.error_bounds(batch), [bound(model, genes) for genes in batch])


def test_forward_selection_equals_trying_every_gene(model):
    chosen = []
    for _ in range(6):
        others = (gene for gene in range(30) if gene not in chosen)
        chosen.append(min(others, key=lambda gene: bound(model, [*chosen, gene])))
    assert model.forward_selection(6).tolist() == chosen


def test_the_discriminant_is_bayes_rule(model):
    points = np.random.default_rng(0).normal(size=(5, 30))
    covariance = model.residuals @ model.residuals.T + np.diag(2 * model.noise)
    densities = [multivariate_normal(mean, covariance).logpdf(points) for mean in model.means.T]
    weights, intercepts = model.discriminant()
    expected = softmax(np.transpose(densities), axis=1)
    np.testing.assert_allclose(softmax(points @ weights.T + intercepts, axis=1), expected)


def test_holding_rows_out_equals_never_having_them():
    X, y = planted(40, 50)
    held, fresh = modeller(X, y).fit(10, np.arange(8)), modeller(X[8:], y[8:]).fit(10)
    np.testing.assert_array_equal(held.columns, fresh.columns)
    np.testing.assert_allclose(held.covariance, fresh.covariance)


def test_calibration_undoes_a_known_exaggeration():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    codes = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert best_factor(4 * logits, codes) == pytest.approx(0.25, rel=0.1)
