import numpy as np
import pandas as pd
import pytest

from evoray import InputError
from evoray.datasets import detect_scale, load_demo, read
from evoray.models import ExpressionScaler


def made_up():
    rng = np.random.default_rng(0)
    levels = rng.lognormal(3, 2.5, 2000) * rng.lognormal(0, 0.4, (20, 2000))
    counts = rng.poisson(levels / 10)
    return {
        "counts": [counts, rng.poisson(levels / 1000), counts[:, counts.min(axis=0) > 2]],
        "intensities": [
            levels,
            np.rint(levels).clip(20),
            levels + rng.normal(0, 20, levels.shape),
            rng.lognormal(-0.5, 0.9, levels.shape),
        ],
        "logged": [
            np.log2(levels),
            np.log2(counts / 10 + 1),
            rng.normal(0, 0.3, levels.shape),
            rng.normal(28, 3, levels.shape),
        ],
        "other": [rng.integers(0, 3, levels.shape), np.full((2, 2), np.nan)],
    }


def test_made_up_data_of_each_scale():
    for scale, matrices in made_up().items():
        assert [detect_scale(matrix) for matrix in matrices] == [scale] * len(matrices)


def test_intensities_and_their_log2_are_each_logged_once():
    values = np.random.default_rng(0).lognormal(np.log(1000), 0.3, (10, 200))
    raw, logged = (read(pd.DataFrame(x), genes_in="columns") for x in (values, np.log2(values)))
    assert (raw.scale, logged.scale) == ("intensities", "logged")
    assert ExpressionScaler().fit(raw.X).mean_.mean() == pytest.approx(10, abs=1)
    np.testing.assert_allclose(ExpressionScaler().fit(logged.X).mean_, logged.X.mean())


def test_the_user_can_state_the_scale(write):
    path = write("gene,a,b\nx,1,2\ny,3,4\n")
    assert read(path, scale="counts").scale == "counts"
    with pytest.raises(InputError, match="one of counts, intensities"):
        read(path, scale="log")


def test_the_demo_data():
    data = load_demo()
    assert (data.X.shape, data.scale, data.X.min(axis=None)) == ((38, 5000), "intensities", 20)
    assert data.y.value_counts().to_dict() == {"ALL": 27, "AML": 11}


@pytest.mark.parametrize(("whole", "kept"), [(1, 300), (100, 300), (1, 250)])
def test_proportions_are_recognised_and_logged(whole, kept):
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(rng.normal(0, 2, 300), 1.5, (40, 300)) * (rng.random((40, 300)) < 0.4)
    shares = (whole * amounts / amounts.sum(axis=1, keepdims=True))[:, :kept]
    data = read(pd.DataFrame(shares).add_prefix("taxon"), genes_in="columns")
    scaler = ExpressionScaler().fit(data.X)
    assert (data.X.shape, data.scale, scaler.scale_) == ((40, kept), "proportions", "proportions")
    np.testing.assert_allclose(scaler.mean_, np.log2(shares + scaler.offset_).mean(axis=0))
