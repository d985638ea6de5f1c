"""What the panels for classes, numbers and survival share."""

import copy
from abc import ABCMeta, abstractmethod
from dataclasses import KW_ONLY, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evoray.datasets.checks.covariates import covariate_columns
from evoray.errors import InputError, check_count
from evoray.models.base import SupportMixin, parameters_as_fields
from evoray.models.checks import (
    check_groups,
    check_same_order,
    draw_seed,
    require_varying,
)
from evoray.models.panels.calibration import Calibration, calibrate
from evoray.models.panels.clinical import ClinicalTerms
from evoray.models.panels.columns import (
    as_table,
    column_names,
    find_columns,
    read_genes,
    read_rules,
    split_clinical,
)
from evoray.models.panels.description import describe_fit
from evoray.models.panels.fitted import FittedPanel
from evoray.models.panels.genes.gaussian import LinearScore
from evoray.models.panels.genes.selection import select_genes
from evoray.models.panels.likelihoods import Likelihood
from evoray.models.panels.training import Training, variance_units
from evoray.models.preprocessing.expression import RawValuesMixin, fit_scaler

CLINICAL_ALONE, GENES_ALONE = "clinical alone", "genes alone"


@parameters_as_fields
class Panel(SupportMixin, RawValuesMixin, FittedPanel, BaseEstimator, metaclass=ABCMeta):
    """A few genes weighted into a score. `PanelClassifier` lists the settings and attributes."""

    max_features: int | str = 20
    _: KW_ONLY
    clinical: Any = None
    required: Any = None
    candidates: Any = None
    costs: Any = None
    max_cost: float | None = None
    searcher: Any = "ga"
    budget: int | None = None
    scale: str = "auto"
    random_state: Any = 0
    cluster: str = "auto"

    def fit(self, X: Any, y: Any, groups: Any = None, cohorts: Any = None) -> Self:
        """Select the genes and fit their weights.

        Args:
            X: Raw expression values with samples in rows, and any clinical columns.
            y: Each sample's outcome.
            groups: Samples that share a value stay on one side of every inner split.
            cohorts: Each sample's batch or study. Genes that hold in each cohort are preferred.
        """
        self._fit_to(self._prepare(X, y, groups, cohorts), smaller=False)
        return self

    def fit_front(self, X: Any, y: Any, groups: Any = None, cohorts: Any = None) -> dict[int, Self]:
        """Fit as `fit` does, and return this panel and the panels of its first genes, by size."""
        return self._fit_to(self._prepare(X, y, groups, cohorts), smaller=True)

    def fit_baselines(
        self, X: Any, y: Any, groups: Any = None, cohorts: Any = None
    ) -> dict[str, Self]:
        """Fit plain models to this fitted panel's training data, and return them by name."""
        check_is_fitted(self)
        blank = clone(self).set_params(scale=self.scaler_.scale_)
        return blank._rivals(blank._prepare(X, y, groups, cohorts), len(self.support_))

    def front_and_baselines(
        self, X: Any, y: Any, groups: Any = None, cohorts: Any = None
    ) -> tuple[dict[int, Self], dict[str, Self]]:
        """Return what `fit_front` and `fit_baselines` would for a clone, scaling the data once."""
        blank = clone(self)
        training = blank._prepare(X, y, groups, cohorts)
        front = copy.copy(blank)._fit_to(training, smaller=True)
        return front, blank.set_params(scale=blank.scaler_.scale_)._rivals(training, max(front))

    def describe(self) -> str:
        """A paragraph on how the fitted panel was made, for a paper's methods section."""
        check_is_fitted(self, "shrinkage_")
        return describe_fit(self)

    @abstractmethod
    def _read_outcome(self, y: Any, samples: int, cohorts: np.ndarray | None) -> Likelihood: ...

    @abstractmethod
    def _baselines(self, training: Training, size: int) -> dict[str, LinearScore]: ...

    @abstractmethod
    def _finish(self, training: Training, fitted: np.ndarray, held_out: np.ndarray | None) -> None:
        """Put the weights, a row for each output, in the outcome's own terms."""

    def _prepare(self, X: Any, y: Any, groups: Any, cohorts: Any) -> Training:
        if self.max_features != "auto":
            check_count("max_features", self.max_features, 0 if self.clinical is not None else 1)
        if self.budget is not None:
            check_count("budget", self.budget)
        for name, column in {"y": y, "groups": groups, "cohorts": cohorts}.items():
            check_same_order(X, column, name)
        self.clinical_, unscaled, genes = None, covariate_columns(X), X
        if self.clinical is not None:
            X = as_table(X)
            columns = find_columns(column_names(X, X.shape[1]), self.clinical, "clinical")
            if len(columns):
                genes, variables = split_clinical(X, columns)
                self.clinical_ = ClinicalTerms.learn(variables, columns)
                unscaled = np.union1d(unscaled, columns)
        values = read_genes(self, genes)
        count = len(values)
        groups, cohorts = check_groups(groups, count), check_groups(cohorts, count, "cohort")
        cohorts = cohorts if cohorts is not None and cohorts.any() else None
        if cohorts is not None and cohorts.max() + 1 == count:
            raise InputError("every sample is a cohort of its own: `cohorts=` names shared batches")
        outcome = self._read_outcome(y, count, cohorts)
        self.seed_ = draw_seed(self.random_state)
        self.n_cohorts_ = 1 if cohorts is None else int(cohorts.max()) + 1
        self.scaler_, scaled = fit_scaler(values, self.scale, unscaled)
        if not self.scaler_.varying_.any() and (self.max_features != 0 or not self.clinical_):
            require_varying(values)
            raise InputError(f"every column is constant once it is scaled as {self.scaler_.scale_}")
        clinical = self.clinical_.values(variables) if self.clinical_ else scaled[:, :0]
        rules = read_rules(self, X, self.scaler_.varying_)
        units, ordinary = variance_units(self.scaler_)
        return Training(scaled, units, ordinary, clinical, outcome, rules, groups, cohorts)

    def _fit_to(self, training: Training, smaller: bool) -> dict[int, Self]:
        selection = select_genes(self, training, smaller)
        self.n_evaluations_, self.shrinkage_ = selection.evaluations, selection.shrinkage._asdict()
        front, largest = {}, max(selection.panels)
        for size, (score, held_out) in selection.panels.items():
            model = self if size == largest else copy.copy(self).set_params(max_features=size)
            fit = calibrate(training.outcome, held_out, training.covariates)
            front[size] = model._adopt(score, training, fit)
        return front

    def _rivals(self, training: Training, size: int) -> dict[str, Self]:
        """The baselines for a panel of `size` genes, as copies of this model, which is prepared."""
        if not size:
            return {}
        genes, self.n_evaluations_ = replace(training, clinical=training.clinical[:, :0]), 0
        scores = self._baselines(genes, size)
        models = {name: copy.copy(self)._adopt(score, genes) for name, score in scores.items()}
        if self.clinical_:
            alone = copy.copy(self).set_params(max_features=0, required=None)
            rules = replace(training.rules, required=training.rules.required[:0])
            models[CLINICAL_ALONE] = alone._fit_to(replace(training, rules=rules), False)[0]
            models[GENES_ALONE] = self._fit_to(genes, smaller=False).popitem()[1]
        return models

    def _adopt(
        self, score: LinearScore, training: Training, fit: Calibration | None = None
    ) -> Self:
        terms, trust = training.clinical.shape[1], fit.trust if fit else 1.0
        self.support_, self.lower_, self.upper_ = score.columns, score.lower, score.upper
        names = getattr(self, "feature_names_in_", None)
        self.genes_ = [f"x{i}" for i in score.columns] if names is None else [*names[score.columns]]
        self.trust_, self.coef_ = trust, trust * score.weights.T
        self.intercept_ = trust * score.intercepts + (fit.intercepts if fit else 0)
        self.clinical_coef_ = fit.weights[:terms].T if fit else self.coef_[:, :0]
        fitted = trust * score(training.scaled) + (fit.intercepts if fit else 0)
        fitted += training.clinical @ self.clinical_coef_.T
        held_out = None
        if fit:
            # A new sample belongs to none of the training cohorts.
            held_out = fit.scores - training.covariates[:, terms:] @ fit.weights[terms:]
        self._finish(training, fitted, held_out)
        return self

    def _values(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self)
        return super()._values(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
