"""Plain classifiers that work from raw values, to hold the other models against."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if

from evoray.datasets.covariates import covariate_columns
from evoray.errors import InputError
from evoray.models.base import GapsMixin
from evoray.models.preprocessing.expression import fit_scaler
from evoray.models.preprocessing.screening import screen_genes
from evoray.models.prevalence import BalancedClassifier, shares
from evoray.models.validation import check_features, check_training, draw_seed

# Thousands of noisy genes would drown the first two, and only slow the third.
SCREENED_GENES = {"knn": 100, "naive-bayes": 100, "elastic-net": 1000}


def _svm(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    model = SVC(kernel="linear", class_weight="balanced", break_ties=True, random_state=seed)
    return model.fit(values, codes)


def _knn(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    # More neighbours than this would always outvote the rarest class.
    neighbours = min(5, 2 * int(np.bincount(codes).min()) - 1)
    return KNeighborsClassifier(neighbours, algorithm="brute").fit(values, codes)


def _naive_bayes(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    weights = compute_sample_weight("balanced", codes)
    # Unsmoothed, a gene that is constant within one class would decide alone.
    return GaussianNB(var_smoothing=0.1).fit(values, codes, weights)


def _xgboost(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    from evoray.models.boosting.level import Level, LevelModel

    model = LevelModel(Level(1.0, 6, 0.3, 100, 1), seed)
    return model.train(values, codes, compute_sample_weight("balanced", codes))


def _random_forest(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    model = RandomForestClassifier(200, class_weight="balanced", random_state=seed)
    return model.fit(values, codes)


def _elastic_net(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    model = LogisticRegression(
        l1_ratio=0.5, solver="saga", class_weight="balanced", tol=3e-3, max_iter=5000
    )
    return model.set_params(random_state=seed).fit(values, codes)


BASELINES: dict[str, Callable[[np.ndarray, np.ndarray, int], Any]] = {
    "svm": _svm,
    "knn": _knn,
    "naive-bayes": _naive_bayes,
    "xgboost": _xgboost,
    "random-forest": _random_forest,
    "elastic-net": _elastic_net,
}


class BaselineClassifier(GapsMixin, BalancedClassifier):
    """`ExpressionScaler`, then an untuned standard classifier, class-balanced where it can be.

    `method` is "svm" (linear), "knn", "naive-bayes", "xgboost", "random-forest" or "elastic-net".
    By t-test, k-NN and naive Bayes take the 100 strongest genes and the elastic net 1,000.
    """

    def __init__(
        self, method: str = "svm", scale: str = "auto", random_state: int | None = 0
    ) -> None:
        self.method = method
        self.scale = scale
        self.random_state = random_state

    @property
    def weighs_equally(self) -> bool:  # type: ignore[override]
        """Trees grown to purity hardly follow their weights, and neighbours have none."""
        return self.method in ("naive-bayes", "elastic-net")

    def fit(self, X: Any, y: Any) -> Self:
        if self.method not in BASELINES:
            raise InputError(f"method must be one of {', '.join(BASELINES)}, not {self.method!r}")
        values, self.classes_, codes = check_training(self, X, y, smallest=1)
        self.scaler_, values = fit_scaler(values, self.scale, covariate_columns(X))
        self.support_ = screen_genes(values, codes, SCREENED_GENES.get(self.method))
        self.prevalence_ = shares(codes) if self.weighs_equally else None
        fit = BASELINES[self.method]
        self.model_ = fit(values[:, self.support_], codes, draw_seed(self.random_state))
        return self

    def predict(self, X: Any) -> np.ndarray:
        if self.method == "svm":
            values = self._prepare(X)
            return self.classes_[self.model_.predict(values)]
        return super().predict(X)

    @available_if(lambda self: self.method != "svm")
    def predict_proba(self, X: Any) -> np.ndarray:
        return super().predict_proba(X)

    def _even_proba(self, X: Any) -> np.ndarray:
        values = self._prepare(X)
        if self.method == "xgboost":
            from evoray.models.boosting.level import probabilities

            return probabilities(self.model_, values)
        return self.model_.predict_proba(values)

    @available_if(lambda self: self.method == "svm")
    def decision_function(self, X: Any) -> np.ndarray:
        values = self._prepare(X)
        return self.model_.decision_function(values)

    def _prepare(self, X: Any) -> np.ndarray:
        values = check_features(self, X, fitting=False)
        return self.scaler_.transform_columns(values, self.support_)
