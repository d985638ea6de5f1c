import numpy as np
import pytest
import xgboost
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import evoray as er
from evoray.models.boosting.level import Level
from evoray.models.boosting.parallel import LEVELS, ParallelXGBClassifier
from tests.cluster.actor_members import actor_states, actors_end

X, y = make_classification(120, 40, n_informative=6, n_classes=3, class_sep=2, random_state=0)


@parametrize_with_checks([ParallelXGBClassifier(LEVELS[1:3], ranking_level=(1, 3, 0.3, 8, 1))])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_the_papers_recipe_equals_one_written_with_xgboost_alone():
    levels = [(1.0, *level[1:]) for level in LEVELS]
    paper = {"prefilter": None, "max_bin": 256, "column_share": 1, "class_weight": None}
    ours = ParallelXGBClassifier(levels, ranking_level=(1, 6, 0.3, 100, 1), **paper).fit(X, y)

    values = scale(X)
    importances = xgboost.XGBClassifier(n_jobs=1).fit(values, y).feature_importances_
    np.testing.assert_allclose(ours.feature_importances_, importances, atol=1e-6)
    values = values[:, importances >= 1e-6]
    peers = [
        xgboost.XGBClassifier(tree_method="exact", n_jobs=1, **Level(*level)._asdict())
        for level in levels
    ]
    expected = np.array([peer.fit(values, y).predict_proba(values) for peer in peers])
    np.testing.assert_allclose(ours.predict_levels(X), expected, atol=1e-6)
    assert (ours.predict(X) == expected.max(axis=0).argmax(axis=1)).all()


def test_one_confident_level_outvotes_the_rest(monkeypatch):
    model = ParallelXGBClassifier(LEVELS[:1]).fit(X, y > 0)
    answers = np.array([[[0.8, 0.2]], [[0.8, 0.2]], [[0.1, 0.9]]])
    monkeypatch.setattr(model, "predict_levels", lambda X: answers)
    assert model.predict(X[:1]).tolist() == [True]
    assert model.predict_proba(X[:1]).tolist() == [[0.1, 0.9]]


def test_three_samples_a_class_are_enough_to_split():
    labels = np.tile([0, 1], 20)
    values = np.random.default_rng(0).normal(size=(40, 30)) + 8 * labels[:, None]
    assert ParallelXGBClassifier().fit(values[:6], labels[:6]).score(values, labels) == 1


def test_works_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(StandardScaler(), ParallelXGBClassifier(LEVELS[2:4]))
    search = GridSearchCV(pipeline, {"parallelxgbclassifier__prefilter": [1, 20]}, cv=2).fit(X, y)
    assert search.best_params_ == {"parallelxgbclassifier__prefilter": 20}


@pytest.mark.parametrize(
    "settings",
    [
        {"levels": []},
        {"levels": 6},
        {"levels": [(0.5, 2)]},
        {"levels": [(2, 2, 0.3, 5, 1)]},
        {"prefilter": 0},
        {"column_share": 3},
        {"class_weight": "even"},
        {"class_weight": {0: 0, 1: 0, 2: 0}},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(er.InputError, match=next(iter(settings)).removesuffix("s")):
        ParallelXGBClassifier(**settings).fit(X, y)


def test_balanced_accuracy_on_gordons_lung_data(data_dir):
    data = er.datasets.read(data_dir / "tables/lung_gordon.csv.gz")
    scores = er.evaluate(ParallelXGBClassifier(), data.X, data.y, repeats=1, cluster="inline")
    assert scores.scores["balanced_accuracy"] >= 0.96


def test_six_actors_give_the_inline_model_which_then_needs_no_ray(local_ray, tmp_path):
    before = len(actor_states())
    model = ParallelXGBClassifier(cluster="local").fit(X, y)
    er.models.save(model, tmp_path / "model.evoray")
    loaded = er.models.load(tmp_path / "model.evoray")
    inline = ParallelXGBClassifier(cluster="inline").fit(X, y)
    assert (loaded.predict_levels(X) == inline.predict_levels(X)).all()
    assert (loaded.level_shares_ == inline.level_shares_).all()
    assert len(actor_states()) == before + 6


def test_six_actors_inside_each_fold_finish_with_every_cpu_taken(local_ray):
    import ray

    model = ParallelXGBClassifier(cluster="local")
    whole = {"CPU": ray.cluster_resources()["CPU"]}
    [fitted] = er.cluster.map_tasks(
        lambda rows: model.fit(X[rows], y[rows]), [slice(90)], cluster="local", resources=whole
    )
    inline = ParallelXGBClassifier(cluster="inline").fit(X[:90], y[:90])
    assert (fitted.predict_proba(X) == inline.predict_proba(X)).all()
    assert actors_end()
