from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from evoray.models.panels.calibration import calibrate
from evoray.models.panels.columns import Rules
from evoray.models.panels.genes.estimation import TYPICAL, Shortlist
from evoray.models.panels.likelihoods import BalancedClasses
from evoray.models.panels.training import Training
from tests.models.selection.planted import planted


def fit(X, y, rows=None, clinical=None):
    ones = np.ones(X.shape[1])
    rules, outcome = Rules(np.empty(0, int), ones > 0, ones), BalancedClasses(y, y.max() + 1)
    training = Training(
        X, ones, ones > 0, X[:, :0] if clinical is None else clinical, outcome, rules
    )
    return Shortlist(training, np.arange(len(y)) if rows is None else rows, 5).model(TYPICAL)


@pytest.fixture(params=[2, 5])
def model(request):
    X, y = planted(40, 30, classes=request.param, shift=1)
    return fit(X + X[:, -1:], y)


def bound(model, genes):
    genes = [gene for gene in genes if gene >= 0]
    inverse = np.linalg.inv(model.covariance[np.ix_(genes, genes)])
    return logsumexp(-(pdist(model.effects[genes].T, "mahalanobis", VI=inverse) ** 2) / 8)


def test_bounds_follow_from_mahalanobis_distances(model):
    batch = np.array([[0, 3, 7, 9], [2, 5, -1, -1], [4, -1, -1, -1]])
    np.testing.assert_allclose(model.error_bounds(batch), [bound(model, genes) for genes in batch])


def test_bounds_of_panels_with_far_more_genes_than_samples():
    model = fit(*planted(9, 30, classes=3))
    batch = np.array([range(25), [*range(8, 30), -1, -1, -1]])
    np.testing.assert_allclose(model.error_bounds(batch), [bound(model, genes) for genes in batch])


def test_forward_selection_equals_trying_every_gene(model):
    noises = np.outer([1, 0.001], model.noise)
    for noise, path in zip(noises, model.paths(noises, 8), strict=True):
        chosen, noisy = [], replace(model, noise=noise)
        for _ in range(8):
            others = (gene for gene in range(30) if gene not in chosen)
            chosen.append(min(others, key=lambda gene: bound(noisy, [*chosen, gene])))
        assert path.tolist() == chosen


def test_the_discriminant_is_bayes_rule(model):
    points, score = np.random.default_rng(0).uniform(-1, 1, (5, 30)), model.score(30)
    clouds = [multivariate_normal(model.centre + each, model.covariance) for each in model.shifts.T]
    densities = np.transpose([cloud.logpdf(points[:, model.columns]) for cloud in clouds])
    np.testing.assert_allclose(softmax(score(points), axis=1), softmax(densities, axis=1))


def test_holding_rows_out_equals_never_having_them():
    X, y = planted(42, 900, classes=3)
    held, fresh = fit(X, y, np.arange(8, 42), X[:, :2]), fit(X[8:], y[8:], clinical=X[8:, :2])
    np.testing.assert_array_equal(held.columns, fresh.columns)
    np.testing.assert_allclose(held.covariance, fresh.covariance)


def test_calibration_undoes_a_known_exaggeration():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    outcome = BalancedClasses((logits + rng.gumbel(size=logits.shape)).argmax(axis=1), 3)
    assert calibrate(outcome, 4 * logits, logits[:, :0]).trust == pytest.approx(0.25, rel=0.1)
