"""Membrane protein types from sequence (Kaya and Mohamad Kamal, 2019)."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from evoray.errors import InputError
from evoray.models.base import parameters_as_fields
from evoray.models.checks import check_groups, check_labels, draw_seed
from evoray.models.folds import fit_with_groups
from evoray.models.proteins.features import ProteinFeatures
from evoray.models.proteins.pseaac import PseAAC
from evoray.models.proteins.sequences import SequenceInputMixin, as_sequences
from evoray.models.proteins.trees import RareClassTrees
from evoray.models.selection.cfs import CFS
from evoray.models.selection.mrmr import MRMR

Named = Mapping[str, Callable[[], Any]]

FEATURES: Named = {"topology": ProteinFeatures, "pseaac": PseAAC}
SELECTORS: Named = {"mrmr": lambda: MRMR(n_features=127), "cfs": CFS}
CLASSIFIERS: Named = {
    "trees": RareClassTrees,
    "knn": lambda: KNeighborsClassifier(n_neighbors=1, algorithm="brute"),
    "svm": lambda: SVC(kernel="linear"),
}


def _classifier_has(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(_part("classifier", self.classifier, CLASSIFIERS), method)


@parameters_as_fields
class MembraneClassifier(SequenceInputMixin, ClassifierMixin, BaseEstimator):
    """Classifies protein sequences: computes features, scales and selects them, and classifies.

    The paper's six pipelines are `features="pseaac"` with each `selector` and with
    `classifier="knn"` or `"svm"`.

    Args:
        features: "topology" (`ProteinFeatures`), "pseaac", or a transformer of sequences.
        selector: None, "mrmr" (127 features), "cfs", or a selector such as `SearchSelector`.
        classifier: "trees" (XGBoost blended with a kernel model), "knn" (one neighbour), "svm"
            (linear), or a classifier.
        random_state: The seed of the parts that are given by name.

    Examples:
        >>> sequences = ["MKK" + "L" * 20 + "DE", "MSDEKRNQSTGDEKRNQST"] * 10
        >>> MembraneClassifier().fit(sequences, ["in", "out"] * 10).predict(sequences[:2]).tolist()
        ['in', 'out']
    """

    features: Any = "topology"
    selector: Any = None
    classifier: Any = "trees"
    random_state: Any = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        sequences = as_sequences(X)
        self.classes_, labels = check_labels(y, len(sequences), smallest=1)
        groups = check_groups(groups, len(sequences))
        if len(set(sequences)) < 2:
            raise InputError("all the sequences are the same, so nothing tells the classes apart")
        self.features_ = _part("features", self.features, FEATURES)
        self.selector_ = None
        self.classifier_ = _part("classifier", self.classifier, CLASSIFIERS)
        if isinstance(self.classifier, str) and hasattr(self.classifier_, "random_state"):
            self.classifier_.set_params(random_state=draw_seed(self.random_state))
        self.scaler_ = MinMaxScaler()
        values = self.scaler_.fit_transform(self.features_.fit_transform(sequences, labels))
        if self.selector is not None:
            self.selector_ = _part("selector", self.selector, SELECTORS)
            values = fit_with_groups(self.selector_, values, labels, groups).transform(values)
        fit_with_groups(self.classifier_, values, self.classes_[labels], groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        values = self._describe(X)
        return self.classifier_.predict(values)

    @available_if(_classifier_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        values = self._describe(X)
        return self.classifier_.predict_proba(values)

    @available_if(_classifier_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        values = self._describe(X)
        return self.classifier_.decision_function(values)

    def _describe(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        values = self.scaler_.transform(self.features_.transform(as_sequences(X)))
        return values if self.selector_ is None else self.selector_.transform(values)


def _part(name: str, setting: Any, named: Named) -> Any:
    if hasattr(setting, "fit"):
        return clone(setting)
    if not isinstance(setting, str) or setting not in named:
        raise InputError(f"{name} must be {', '.join(named)} or an estimator, not {setting!r}")
    return named[setting]()
