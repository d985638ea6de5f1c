import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoray.errors import InputError
from evoray.models import PPCA


def low_rank(samples, features, rank=2, gaps=0.0, seed=0):
    rng = np.random.default_rng(seed)
    full = rng.normal(size=(samples, rank)) @ rng.normal(size=(rank, features)) + 10
    full += rng.normal(0, 0.3, full.shape)
    return np.where(rng.random(full.shape) < gaps, np.nan, full), full


def covariance(model):
    lengths = model.explained_variance_ - model.noise_variance_
    axes = model.components_
    return axes.T * lengths @ axes + model.noise_variance_ * np.eye(axes.shape[1])


@parametrize_with_checks([PPCA(2)])
def test_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("samples, features", [(50, 8), (12, 40)])
def test_closed_form_agrees_with_pca(samples, features):
    X, _ = low_rank(samples, features)
    model, pca = PPCA(3).fit(X), PCA(svd_solver="full").fit(X)
    variances = pca.explained_variance_ * (samples - 1) / samples
    assert model.components_ == pytest.approx(pca.components_[:3])
    assert model.explained_variance_ == pytest.approx(variances[:3])
    assert model.noise_variance_ == pytest.approx(variances[3:].sum() / (features - 3))


@given(st.integers(0, 1000))
def test_likelihood_and_imputation_are_those_of_the_gaussian(seed):
    X, full = low_rank(30, 6, gaps=0.4, seed=seed)
    X[:, 0] = full[:, 0]
    model = PPCA(2).fit(full)
    C, mean = covariance(model), model.mean_
    for row, score, filled in zip(X[:4], model.score_samples(X), model.impute(X), strict=False):
        seen = ~np.isnan(row)
        block = C[np.ix_(seen, seen)]
        assert score == pytest.approx(multivariate_normal(mean[seen], block).logpdf(row[seen]))
        assert filled == pytest.approx(
            mean + C[:, seen] @ np.linalg.solve(block, (row - mean)[seen])
        )


def test_em_reaches_the_maximum_that_a_general_optimizer_finds():
    X, _ = low_rank(25, 4, rank=1, gaps=0.2)

    def loss(p):
        C = np.outer(p[:4], p[:4]) + np.exp(p[8]) * np.eye(4)
        total = 0.0
        for row, seen in zip(X - p[4:8], ~np.isnan(X), strict=True):
            block, x = C[np.ix_(seen, seen)], row[seen]
            total += np.linalg.slogdet(2 * np.pi * block)[1] + x @ np.linalg.solve(block, x)
        return total / 2 / len(X)

    best = minimize(loss, [1, 1, 1, 1, 10, 10, 10, 10, 0])
    assert PPCA(1, tol=1e-11, max_iter=2000).fit(X).score(X) == pytest.approx(-best.fun, abs=1e-6)


def test_gaps_are_recovered_beside_empty_columns_and_samples():
    X, full = low_rank(40, 200, gaps=0.3)
    X[:, 5] = X[7] = np.nan
    model = PPCA(2).fit(X)
    errors = np.delete(np.delete(model.impute(X) - full, 5, axis=1), 7, axis=0)
    assert errors[errors != 0].std() < 0.35  # the noise alone is 0.3
    assert model.transform(X)[7].tolist() == [0, 0]
    assert model.score(full) == pytest.approx(model.score(full + 100 * (np.arange(200) == 5)))


def test_likelihood_finds_the_rank_in_a_grid_search():
    search = GridSearchCV(PPCA(), {"n_components": [1, 3, 10]}).fit(low_rank(80, 20, rank=3)[0])
    assert search.best_params_ == {"n_components": 3}


def test_small_and_exactly_low_rank_data():
    X = np.outer(np.arange(6.0), np.arange(50.0))
    model = PPCA().fit(X)
    assert model.n_components_ == 4
    assert model.inverse_transform(model.transform(X)) == pytest.approx(X, abs=1e-4)


def test_problems_are_reported():
    with pytest.raises(InputError, match="vary"):
        PPCA().fit(np.ones((5, 3)))
    with pytest.raises(InputError, match="two samples"):
        PPCA().fit(np.full((5, 3), np.nan))
    with pytest.warns(ConvergenceWarning):
        PPCA(2, max_iter=1).fit(low_rank(20, 6, gaps=0.2)[0])
