import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import wiener
from sklearn.utils.estimator_checks import parametrize_with_checks

from evoray.errors import InputError
from evoray.models import WienerFilter


@parametrize_with_checks([WienerFilter()])
def test_estimator_contract(estimator, check):
    check(estimator)


@given(st.integers(0, 1000), st.sampled_from([3, 5, 9]), st.floats(0.01, 3))
def test_equals_scipy_away_from_the_ends(seed, window, noise):
    X = np.random.default_rng(seed).normal(size=(2, 40))
    filtered = WienerFilter(window, noise, order="given").fit_transform(X)
    assert filtered[0, 4:-4] == pytest.approx(wiener(X[0], window, noise)[4:-4])


@pytest.mark.parametrize("genes", [120, 2400])
def test_shuffled_modules_of_genes_are_denoised_in_place(genes):
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(50, 6))[:, rng.integers(6, size=genes)]
    X = clean + rng.normal(0, 0.5, clean.shape)

    def error(order):
        return (WienerFilter(order=order).fit(X[:40]).transform(X[40:]) - clean[40:]).std()

    assert error("correlation") < 0.36 < 0.5 < error("given")


def test_constants_and_a_window_of_one_pass_through():
    assert WienerFilter().fit_transform(np.full((3, 8), 1e9)).tolist() == [[1e9] * 8] * 3
    X = np.random.default_rng(0).normal(size=(3, 8))
    assert WienerFilter(1).fit_transform(X) == pytest.approx(X)


@pytest.mark.parametrize("setting", [{"window": 4}, {"noise": -1}, {"order": "name"}])
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        WienerFilter(**setting).fit(np.eye(4))
