"""Plain classifiers that work from raw values, to hold the other models against."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if

from evoray.errors import check_choice
from evoray.models.base import BalancedClassifier, parameters_as_fields
from evoray.models.checks import draw_seed
from evoray.models.preprocessing.expression import RawValuesMixin
from evoray.models.preprocessing.rotation import Rotation
from evoray.models.preprocessing.screening import screen_genes
from evoray.models.prevalence import shares

L1_PATH_CANDIDATES = 1000
ALL_GENES = "all genes, logistic regression"


def _svm(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    model = SVC(kernel="linear", class_weight="balanced", break_ties=True, random_state=seed)
    if values.shape[1] <= len(values):
        return model.fit(values, codes)
    # One matrix product gives the kernel many times sooner than libsvm does, pair by pair.
    model.set_params(kernel="precomputed").fit(values @ values.T, codes)
    model.support_vectors_, model.shape_fit_ = values[model.support_], values.shape
    model.n_features_in_ = values.shape[1]
    return model.set_params(kernel="linear")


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


def _logistic(values: np.ndarray, codes: np.ndarray, seed: int) -> Any:
    rotation = Rotation(values)
    model = LogisticRegression(class_weight="balanced", max_iter=2000)
    model.fit(rotation.components, codes)
    model.coef_, model.n_features_in_ = rotation.back(model.coef_), values.shape[1]
    return model


def l1_path_genes(values: np.ndarray, codes: np.ndarray, size: int) -> np.ndarray:
    """Relax the L1 penalty of logistic regressions, one a class, until `size` genes are in."""
    screened = screen_genes(values, codes, max(L1_PATH_CANDIDATES, size))
    values = values[:, screened]
    targets = [codes == label for label in (np.unique(codes) if codes.max() > 1 else [1])]
    model = LogisticRegression(
        l1_ratio=1, solver="liblinear", class_weight="balanced", tol=1e-3, random_state=0
    )
    # A fit is empty until its penalty falls below the steepest slope at 0, so it can be skipped.
    pulls = [
        abs(len(each) * (values[each].mean(0) - values[~each].mean(0))).max() / 4
        for each in targets
    ]
    none = np.zeros(len(screened))
    # With standardised values no gene enters before C reaches 2 / samples.
    for strength in np.geomspace(2.5, 2500, 32) / len(codes):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fits = [
                model.set_params(C=strength).fit(values, each).coef_[0]
                if strength * pull > 1
                else none
                for each, pull in zip(targets, pulls, strict=True)
            ]
        weights = np.linalg.norm(fits, axis=0)
        if np.count_nonzero(weights) >= min(size, len(weights)):
            break
    return screened[np.argsort(-weights)[: np.clip(np.count_nonzero(weights), 1, size)]]


class Baseline(NamedTuple):
    """A way to pick genes and a classifier of them, both on standardised values."""

    train: Callable[[np.ndarray, np.ndarray, int], Any]
    genes: Callable[[int], int | None] = lambda panel_size: None
    """How many to pick; None is all."""
    pick: Callable[..., np.ndarray] = screen_genes

    def fit(self, values: np.ndarray, codes: np.ndarray, size: int, seed: int) -> tuple[Any, Any]:
        columns = self.pick(values, codes, count := self.genes(size))
        is_whole = count is None and len(columns) == values.shape[1]
        picked = values if is_whole else values.take(columns, axis=1)
        return columns, self.train(picked, codes, seed)


# Thousands of noisy genes would drown k-NN and naive Bayes, and only slow the elastic net.
BASELINES = {
    "svm": Baseline(_svm),
    "knn": Baseline(_knn, lambda _: 100),
    "naive-bayes": Baseline(_naive_bayes, lambda _: 100),
    "xgboost": Baseline(_xgboost),
    "random-forest": Baseline(_random_forest),
    "elastic-net": Baseline(_elastic_net, lambda _: 1000),
}
PANEL_BASELINES = {
    "L1 path, logistic regression": Baseline(_logistic, lambda size: size, l1_path_genes),
    "top genes by t-test, logistic regression": Baseline(_logistic, lambda size: size),
    ALL_GENES: Baseline(_logistic),
}


@parameters_as_fields
class BaselineClassifier(RawValuesMixin, BalancedClassifier):
    """`ExpressionScaler`, then an untuned standard classifier, class-balanced where it can be.

    Args:
        method: "svm" (linear), "knn", "naive-bayes", "xgboost", "random-forest" or "elastic-net".
            k-NN and naive Bayes use the top 100 genes by t-test, and the elastic net the top 1,000.
        scale: The scale of the values, as in `ExpressionScaler`.
        random_state: The seed of the fit.
    """

    method: str = "svm"
    scale: str = "auto"
    random_state: int | None = 0

    @property
    def weighs_equally(self) -> bool:  # type: ignore[override]
        """Trees grown to purity hardly follow their weights, and neighbours have none."""
        return self.method in ("naive-bayes", "elastic-net")

    def fit(self, X: Any, y: Any) -> Self:
        baseline = BASELINES[check_choice("method", self.method, BASELINES)]
        values, codes = self._fit_scaler(X, y)
        self.prevalence_ = shares(codes) if self.weighs_equally else None
        self.support_, self.model_ = baseline.fit(values, codes, 0, draw_seed(self.random_state))
        return self

    def predict(self, X: Any) -> np.ndarray:
        if self.method == "svm":
            values = self._scaled(X)
            return self.classes_[self.model_.predict(values)]
        return super().predict(X)

    @available_if(lambda self: self.method != "svm")
    def predict_proba(self, X: Any) -> np.ndarray:
        return super().predict_proba(X)

    def _even_proba(self, X: Any) -> np.ndarray:
        values = self._scaled(X)
        if self.method == "xgboost":
            from evoray.models.boosting.level import probabilities

            return probabilities(self.model_, values)
        return self.model_.predict_proba(values)

    @available_if(lambda self: self.method == "svm")
    def decision_function(self, X: Any) -> np.ndarray:
        values = self._scaled(X)
        return self.model_.decision_function(values)
