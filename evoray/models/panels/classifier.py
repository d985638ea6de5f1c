"""A short gene panel and its classifier, from raw expression values."""

from dataclasses import KW_ONLY
from typing import Any, ClassVar

import numpy as np
from scipy.special import stdtrit

from evoray.datasets.positive_class import positive_class
from evoray.errors import InputError, check_between
from evoray.models.base import BalancedClassifier, parameters_as_fields
from evoray.models.checks import check_labels
from evoray.models.panels.base import Panel
from evoray.models.panels.baselines import logistic_baselines
from evoray.models.panels.fitted import FittedPanelClassifier
from evoray.models.panels.genes.gaussian import LinearScore
from evoray.models.panels.likelihoods import BalancedClasses
from evoray.models.panels.training import Training
from evoray.models.prevalence import shares


@parameters_as_fields
class PanelClassifier(Panel, FittedPanelClassifier, BalancedClassifier):
    """Selects a few genes, and classifies by a weighted sum of them.

    `predict` weighs the classes equally, however many samples each has. Probabilities are
    calibrated on held-out samples, and assume the classes' shares in training. Columns are given by
    name or by position.

    Args:
        max_features: The most genes in the panel. "auto" takes the smallest panel that is about as
            good as the best, and 0 uses only the clinical variables.
        clinical: Columns that are always in the model, and do not count as genes.
        required: Genes that must be in the panel.
        candidates: The only other genes that may be in it.
        costs: The cost of some genes, by gene. The others cost 1.
        max_cost: The most that the panel's genes may cost together.
        searcher: The searcher that improves on forward selection. It runs only if there is a
            `max_cost` or a `budget`, or if it is not the default.
        budget: How many panels it tries.
        scale: The scale of the values, as in `ExpressionScaler`.
        random_state: The seed of the fit.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.
        sensitivity: For two classes, set the threshold so that held-out samples reach this.
        specificity: The same for specificity.
        positive: The class that sensitivity and specificity refer to.

    Attributes:
        genes_: The panel's genes, the most informative first.
        support_: Their columns.
        scaler_: The fitted `ExpressionScaler`.
        coef_: The weights of `panel_values`, after they are clipped to `lower_` and `upper_`.
        clinical_: The clinical terms, whose values `clinical_values` gives.
        clinical_coef_: Their weights.
        intercept_: The score's intercept.
        shrinkage_: The regularisation that was estimated on inner folds.
        prevalence_: The classes' shares in training.
        threshold_: The score at which the predicted class changes.
    """

    final_model: ClassVar[str] = (
        "The classifier is a linear discriminant with equal priors, its log-odds calibrated on "
        "inner folds; probabilities are for the classes' shares in training."
    )

    _: KW_ONLY
    sensitivity: float | None = None
    specificity: float | None = None
    positive: Any = None

    def _read_outcome(self, y: Any, samples: int, cohorts: np.ndarray | None) -> BalancedClasses:
        self.classes_, codes = check_labels(y, samples)
        self.prevalence_ = shares(codes)
        self._aim()
        return BalancedClasses(codes, len(self.classes_))

    def _baselines(self, training: Training, size: int) -> dict[str, LinearScore]:
        return logistic_baselines(training, size, self.seed_)

    def _finish(self, training: Training, fitted: np.ndarray, held_out: np.ndarray | None) -> None:
        self.threshold_ = 0.0
        if len(self.classes_) > 2:
            return
        self.coef_, self.intercept_, self.clinical_coef_ = (
            np.diff(each, axis=0) for each in (self.coef_, self.intercept_, self.clinical_coef_)
        )
        if (aim := self._aim()) and held_out is not None:
            code, share = aim
            odds = np.diff(held_out)[training.outcome.strata == code, 0]
            if not np.ptp(odds):
                raise InputError("a threshold is set on held-out samples, and these are too few")
            sign = 1 if code else -1
            self.threshold_ = sign * _exceeded_by(share, sign * odds)

    def _aim(self) -> tuple[int, float] | None:
        """The class of which a given share must be called correctly, and that share."""
        aims = {"sensitivity": self.sensitivity, "specificity": self.specificity}
        if not (aims := {name: share for name, share in aims.items() if share is not None}):
            return None
        if len(aims) > 1:
            raise InputError("one threshold gives `sensitivity=` or `specificity=`, not both")
        ((name, share),) = aims.items()
        check_between(name, share, 0.001, 0.999)
        if len(classes := self.classes_.tolist()) > 2:
            raise InputError(f"`{name}={share}` needs two classes, and there are {len(classes)}")
        positive = classes.index(positive_class(classes, self.positive))
        return positive if name == "sensitivity" else 1 - positive, float(share or 0)


def _exceeded_by(share: float, scores: np.ndarray) -> float:
    """The level above which `share` of new scores are expected to lie."""
    count = len(scores)
    level = np.quantile(scores, 1 - share, method="weibull")
    if (1 - share) * (count + 1) < 1:
        # Too few samples to reach that far: go by a normal prediction interval.
        reach = stdtrit(count - 1, share) * scores.std(ddof=1) * np.sqrt(1 + 1 / count)
        level = min(level, scores.mean() - reach)
    return float(level)
