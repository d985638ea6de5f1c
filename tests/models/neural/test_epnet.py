import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoray as er
from benchmarks.speed.small_networks import scikit_learn_twins
from evoray.errors import InputError
from evoray.models import MRMR, EPNetClassifier
from evoray.models.neural.perceptrons import Perceptrons
from evoray.models.neural.small_budgets import RefillEP
from evoray.models.neural.tanh import tanh
from tests.models.neural.samples import genes

QUICK = {"max_hidden": 3, "restarts": 1, "n_networks": 2, "folds": 2, "cluster": "inline"}


@parametrize_with_checks([EPNetClassifier(**QUICK)])
def test_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_batch_equals_scikit_learn_networks_each_on_its_own_fold():
    rng = np.random.default_rng(0)
    X, targets = rng.normal(size=(30, 5)), rng.choice([0.25, 0.75], (30, 3))
    seen = np.arange(30) % 3 != np.arange(3)[:, None]
    networks = Perceptrons.random(np.array([1, 7, 4]), [0, 1, 2], 5, 3)
    twins = scikit_learn_twins(networks, epochs=50, rate=0.3, momentum=0.9)
    networks.train(X, targets, seen / 20, epochs=50, rates=0.3, momentum=0.9)
    for twin, rows, outputs in zip(twins, seen, networks.predict(X), strict=True):
        assert pytest.approx(twin.fit(X[rows], targets[rows]).predict(X), abs=1e-4) == outputs.T


def test_the_compiled_tanh_is_numpys():
    x = np.append(np.linspace(-12, 12, 999), [np.inf, np.nan]).astype(np.float32)
    np.testing.assert_allclose([tanh(each) for each in x], np.tanh(x), atol=4e-7)


def test_each_network_stops_at_the_target_error():
    X = np.linspace(-2, 2, 20)[:, None]
    targets = np.where(X > 0, 0.75, 0.25)
    networks = Perceptrons.random(np.array([2, 9]), [0, 1], 1, 1)
    weights = np.full((2, 20), 1 / 20)
    networks.train(X, targets, weights, epochs=9999, rates=0.3, momentum=0, target_error=0.03)
    errors = ((networks.predict(X) - targets.T) ** 2).mean(axis=(1, 2))
    assert errors == pytest.approx([0.0295, 0.0295], abs=0.0005)


def test_the_paper_rule_keeps_the_better_half_and_refills_with_small_sizes_first():
    batches = []

    def distance_from_six(batch):
        batches.append([point["size"] for point in batch])
        return [abs(size - 6.1) for size in batches[-1]]

    space = {"size": er.Integer(1, 20)}
    result = er.minimize(distance_from_six, space, RefillEP(), 20, seed=0, vectorized=True)
    first, second = batches[:2]
    survivors = sorted(first, key=lambda size: abs(size - 6.1))[:5]
    median = np.median(survivors)
    small = [size for size in range(1, 21) if size <= median and size not in survivors][:5]
    assert len(set(first)) == 10
    assert [size for size in second if size <= median] == [s for s in small if s not in first]
    assert result.best == {"size": 6}


def test_the_search_finds_that_one_unit_cannot_tell_four_classes_apart():
    model = EPNetClassifier(max_hidden=6, cluster="inline").fit(*genes(classes=4))
    assert model.n_hidden_ >= 3
    assert model.n_evaluations_ == 18
    assert model.score(*genes(1, classes=4)) > 0.95


@pytest.mark.parametrize(
    "settings",
    [{"searcher": "paper", "fitness": "untrained"}, {"searcher": "pso", "max_hidden": 200}],
)
def test_other_recipes_learn_despite_gaps(settings):
    X, y = genes(classes=2)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = X[:, 3] = np.nan
    model = EPNetClassifier(**QUICK | {"budget": 5} | settings).fit(X, y, np.arange(60) // 3)
    assert model.score(*genes(1, classes=2)) > 0.9


def test_grid_search_and_saving(tmp_path):
    X, y = genes()
    pipeline = make_pipeline(MRMR(30), EPNetClassifier(**QUICK))
    search = GridSearchCV(pipeline, {"epnetclassifier__epochs": [1, 200]}, cv=2).fit(X, y)
    assert search.best_params_ == {"epnetclassifier__epochs": 200}
    model = EPNetClassifier(**QUICK).fit(X, y)
    er.models.save(model, tmp_path / "model")
    assert np.array_equal(
        er.models.load(tmp_path / "model").predict_proba(X), model.predict_proba(X)
    )


@pytest.mark.parametrize(
    "setting", [{"fitness": "x"}, {"max_hidden": 0}, {"momentum": 1}, {"searcher": "x"}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        EPNetClassifier(**QUICK | setting).fit(*genes())


def test_a_rate_that_diverges_is_named():
    with pytest.raises(InputError, match="learning_rate"):
        EPNetClassifier(**QUICK, learning_rate=9).fit(*genes())


def test_golub_independent_set(data_dir):
    train, test = (
        er.datasets.read(data_dir / f"tables/golub_{p}.csv.gz") for p in ("train", "test")
    )
    model = EPNetClassifier(cluster="inline").fit(train.X, train.y)
    assert (model.predict(test.X) == test.y).sum() >= 32


def test_ray_gives_the_inline_result(local_ray):
    X, y = genes()
    inline, on_ray = (EPNetClassifier(cluster=where).fit(X, y) for where in ("inline", "local"))
    assert np.array_equal(inline.predict_proba(X), on_ray.predict_proba(X))
