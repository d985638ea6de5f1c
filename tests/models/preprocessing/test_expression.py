import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoray.errors import InputError
from evoray.models import ExpressionScaler


@parametrize_with_checks([ExpressionScaler()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def counts(samples=12, genes=400, depth=1.0):
    rng = np.random.default_rng(0)
    return rng.poisson(depth * rng.lognormal(3, 2.5, genes), (samples, genes)).astype(float)


def test_logged_values_are_only_standardised_with_training_statistics():
    rng = np.random.default_rng(0)
    X = rng.normal(8, 2, (50, 3000))
    X[rng.random(X.shape) < 0.1] = np.nan
    scaler = ExpressionScaler()
    seen = scaler.fit_transform(X[:45])
    expected = np.nan_to_num(StandardScaler().fit(X[:45]).transform(X))
    assert scaler.scale_ == "logged"
    np.testing.assert_allclose(np.vstack([seen, scaler.transform(X[45:])]), expected, atol=1e-10)


def test_intensities_are_floored_and_logged_whatever_their_unit():
    X = np.random.default_rng(0).lognormal(6, 1.5, (30, 200)) - 50
    logged = np.log2(X.clip(0) + np.median(X[X > 0]))
    scaled = ExpressionScaler().fit_transform(X)
    np.testing.assert_allclose(scaled, StandardScaler().fit_transform(logged), atol=1e-10)
    small = ExpressionScaler("intensities").fit_transform(X / 1000)
    np.testing.assert_allclose(small, scaled, atol=1e-9)


def test_empty_and_constant_columns_stay_zero_on_new_samples():
    X = np.array([[np.nan, 0.1, 1], [np.nan, 0.1, 2], [np.nan, 0.1, 3]])
    scaled = ExpressionScaler("logged").fit(X).transform([[5, 9, 3]])
    np.testing.assert_allclose(scaled, [[0, 0, 1.5**0.5]])


@pytest.mark.parametrize("depth", [1.0, 0.0002], ids=["bulk", "sparse"])
def test_sequencing_depth_is_divided_out(depth):
    X = counts(genes=2000, depth=depth)
    scaler = ExpressionScaler("counts").fit(X)
    assert scaler.dense_counts_ == (depth == 1)
    np.testing.assert_allclose(scaler.transform(7 * X), scaler.transform(X), atol=1e-9)


def test_one_gene_that_swamps_a_library_hardly_moves_the_others():
    X = counts()
    scaler, swamped = ExpressionScaler().fit(X), X.copy()
    swamped[:, 0] += 10 * X.sum(axis=1)
    assert scaler.scale_ == "counts"
    assert abs(scaler.transform(swamped) - scaler.transform(X))[:, 1:].mean() < 0.02


def test_counts_refuse_negatives_and_too_few_genes():
    X = counts()
    with pytest.raises(InputError, match="negative"):
        ExpressionScaler("counts").fit(X - 1)
    with pytest.raises(InputError, match="library size"):
        ExpressionScaler().fit(X).transform(np.where(np.arange(400) < 20, X, np.nan))
    with pytest.raises(InputError, match="scale must be"):
        ExpressionScaler("log").fit(X)


@given(
    arrays(float, (6, 4), elements=st.floats(-1e9, 1e9) | st.just(np.nan)),
    st.sampled_from(["auto", "intensities", "logged"]),
)
def test_output_is_finite_and_the_input_is_left_alone(X, scale):
    X.flags.writeable = False
    scaler = ExpressionScaler(scale)
    scaled = scaler.fit_transform(X)
    assert np.isfinite(scaled).all()
    np.testing.assert_array_equal(scaled, scaler.transform(X))
