"""XGBoost's evaluation metric as the learning curve of an evaluation."""

from collections.abc import Callable
from typing import Any, Self

from xgboost.callback import TrainingCallback

from evoray.errors import InputError, check_choice


class XGBoostCallback(TrainingCallback):
    """An XGBoost callback that calls `report(round, value)` after each boosting round.

    It works with `xgboost.train`, `xgboost.cv` and the scikit-learn estimators.

    Args:
        report: The objective's `report`, or a function that returns True to end the training.
        metric: The name of the metric to report. By default the last one.
        data: The name of the evaluation set. By default the last one.
    """

    def __init__(
        self,
        report: Callable[[int, float], bool | None],
        metric: str | None = None,
        data: str | None = None,
    ) -> None:
        super().__init__()
        self.report, self.metric, self.data = report, metric, data

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if not evals_log:
            raise InputError("XGBoostCallback needs a set to evaluate: `eval_set` or `evals`")
        metrics = evals_log[check_choice("data", self.data or [*evals_log][-1], evals_log)]
        value = metrics[check_choice("metric", self.metric or [*metrics][-1], metrics)][-1]
        # `xgboost.cv` gives the mean and the standard deviation.
        return bool(self.report(epoch + 1, value[0] if isinstance(value, tuple) else value))

    def __deepcopy__(self, memo: dict) -> Self:
        """scikit-learn's `clone` must not cut it off from its evaluation."""
        return self
