import numpy as np
import pytest
from sklearn import clone, config_context
from sklearn.feature_selection import VarianceThreshold
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from evoray import models
from evoray.datasets import load_demo

INLINE = {"cluster": "inline"}
TINY_NETWORK = {"network__n_genes": [8], "network__pretrain_steps": [0], "network__steps": [2, 3]}


@pytest.mark.parametrize(
    ("model", "grid"),
    [
        (models.BaselineClassifier(), {"method": ["svm", "knn"]}),
        (models.EPNetClassifier(restarts=1, epochs=5, **INLINE), {"n_components": np.r_[3, 5]}),
        (models.HybridSVMClassifier(budget=20, **INLINE), {"C": np.r_[0.1, 1]}),
        (models.MongooseNetClassifier(budget=1, folds=2, **INLINE), TINY_NETWORK),
        (models.PanelClassifier(budget=20, **INLINE), {"max_features": np.r_[2, 3]}),
        (models.ParallelXGBClassifier(**INLINE), {"prefilter": np.r_[5, 10]}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_grid_search_scores_the_same_when_transformers_give_frames(model, grid):
    data = load_demo()
    pipeline = Pipeline([("varying", VarianceThreshold()), ("model", model)])
    grid = {f"model__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="roc_auc", refit=False, error_score="raise")

    def scores(output):
        with config_context(transform_output=output):
            return clone(search).fit(data.X.iloc[:, :30], data.y).cv_results_["mean_test_score"]

    np.testing.assert_allclose(scores("pandas"), scores("default"))
