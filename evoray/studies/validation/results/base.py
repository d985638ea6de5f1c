"""What the evaluations of classes, numbers and survival share."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from evoray.errors import InputError
from evoray.storage.kinds import RunResult
from evoray.storage.plain import plain
from evoray.studies.validation.metrics.intervals import Estimate, Gain, Sampling
from evoray.studies.validation.metrics.refitting import ROOM_FOR_GAINS, extended, for_endless

# Each sample also trains the models that judge the others, so plain intervals are too narrow.
FOLD_DEPENDENCE = 1.5


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(RunResult):
    """What `evaluate` returns. A test set counts as one repeat of one fold.

    An evaluation of classes also has `confusion`, `recall`, `roc`, `precision_recall` and
    `calibration`. One of survival has `kaplan_meier`.
    """

    kind, also_in, file = "evaluate", ("select",), "evaluation.json"
    metric: ClassVar[str]
    """The name of the headline score among `scores`; higher is better."""
    metric_name: ClassVar[str]
    by_sample: ClassVar[dict[str, int]] = {"truth": 0, "groups": 0, "fold_of": 1, "predicted": 1}
    """The fields that run over the samples, and along which axis."""

    outcome: str
    """One of "classes", "numbers" or "survival"."""
    outcome_name: str = ""
    model: str
    seed: int
    samples: list[str]
    truth: np.ndarray
    groups: np.ndarray | None
    fold_of: np.ndarray
    """(repeats, samples): the fold in which each sample was held out."""
    cohorts: list[str] | None = None
    """The cohort of each fold, if one cohort at a time was left out."""
    predicted: np.ndarray
    """(repeats, samples): each sample's held-out prediction."""
    picked: list[list[str]] | None
    """The genes picked in each fold, if the model selects genes."""

    @property
    @abstractmethod
    def chance(self) -> float:
        """The headline score of a model that knows nothing."""

    @property
    @abstractmethod
    def composition(self) -> str:
        """The samples' outcomes in a few words."""

    @property
    @abstractmethod
    def bands(self) -> pd.Series:
        """The samples' positions in the order of their outcomes, each with its class or range."""

    @abstractmethod
    def _headline(self) -> tuple[Estimate, np.ndarray]:
        """The headline score, and each sample's influence on it."""

    @abstractmethod
    def _estimates(self) -> dict[str, Estimate]: ...

    @abstractmethod
    def _prediction_columns(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def _facts(self) -> dict[str, Any]:
        """What only this kind adds to the summary."""

    def _headroom(self) -> float:
        """How much better the headline score may be for the model fitted to all samples."""
        return 0.0

    @cached_property
    def headline(self) -> Estimate:
        return extended(self._headline()[0], self._headroom(), best=1)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self._estimates()

    @property
    def scores(self) -> dict[str, float]:
        """Each metric, averaged over the repeats."""
        return {name: estimate.value for name, estimate in self.estimates.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals. They count each sample, or group, once, however many the repeats."""
        return {name: (low, high) for name, (_, low, high) in self.estimates.items()}

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.groups, FOLD_DEPENDENCE if self.folds > 1 else 1.0)

    @property
    def folds(self) -> int:
        return int(self.fold_of.max()) + 1

    @property
    def repeats(self) -> int:
        return len(self.fold_of)

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The (training rows, test rows) of each fold; scikit-learn takes them as `cv`."""
        from evoray.models.folds import as_splits

        return as_splits(self.fold_of, self.groups)

    @property
    def protocol(self) -> str:
        """How the samples were held out, in words."""
        if self.cohorts:
            return f"leaving out each of {len(self.cohorts)} cohorts in turn"
        return f"{self.repeats} x {self.folds}-fold stratified cross-validation"

    @property
    def table(self) -> pd.DataFrame:
        """Columns value, low and high, by metric."""
        frame = pd.DataFrame(list(self.estimates.values()), index=list(self.estimates))
        return frame.rename_axis("metric")

    @property
    def by_cohort(self) -> pd.DataFrame:
        """The headline score in each cohort that was left out."""
        rows = []
        for fold, cohort in enumerate(self.cohorts or []):
            part = self._of_fold(fold)
            rows.append((cohort, len(part.samples), *part.headline))
        return pd.DataFrame(rows, columns=["cohort", "samples", self.metric, "low", "high"])

    @property
    def predictions(self) -> pd.DataFrame:
        """One row for each sample and repeat, from the model that had not seen the sample."""
        columns = {
            "sample": self.samples * self.repeats,
            "repeat": np.repeat(np.arange(self.repeats), len(self.samples)),
            "fold": self.fold_of.ravel(),
        }
        if self.cohorts:
            columns["cohort"] = np.array(self.cohorts)[self.fold_of.ravel()]
        for name, values in self._prediction_columns().items():
            columns[name] = np.broadcast_to(values, self.fold_of.shape).ravel()
        return pd.DataFrame(columns).infer_objects()

    @property
    def gene_frequencies(self) -> pd.Series:
        """The share of folds that picked each gene, the most often picked first."""
        picked = self.picked or []
        counts = Counter(gene for genes in picked for gene in genes).most_common()
        shares = pd.Series({gene: count / len(picked) for gene, count in counts}, dtype=float)
        return shares.rename("frequency").rename_axis("gene")

    def gain_over(self, other: "Evaluation") -> Gain:
        """Compare the headline score with that of `other`, an evaluation on the same folds.

        Returns:
            The difference (`value`), its interval (`low`, `high`) and a paired test's `p_value`.
        """
        same = ("outcome", "truth", "fold_of")
        if not all(np.array_equal(getattr(self, name), getattr(other, name)) for name in same):
            raise InputError("a paired test needs two evaluations of the same samples and folds")
        (own, influence), (others, their_influence) = self._headline(), other._headline()
        gain = self.sampling.gain(own.value - others.value, influence - their_influence)
        room = ROOM_FOR_GAINS * (self._unsteadiness() - other._unsteadiness())
        ends = extended(Estimate(*gain[:3]), abs(room), best=np.copysign(np.inf, room))
        return Gain(*ends, gain.p_value)

    def _consensus(self) -> np.ndarray:
        """Each sample's prediction by all repeats together."""
        return self.predicted.mean(axis=0)

    def _unsteadiness(self) -> float:
        """What the headline score loses because the repeats disagree."""
        agreed = replace(self, predicted=np.broadcast_to(self._consensus(), self.predicted.shape))
        return for_endless(agreed._headline()[0].value - self._headline()[0].value, self.repeats)

    def summary(self) -> dict[str, Any]:
        """The headline figures, as plain values."""
        return plain(
            {
                "outcome": self.outcome,
                "outcome_name": self.outcome_name,
                "metric": self.metric,
                "scores": self.scores,
                "intervals": self.intervals,
                "chance": self.chance,
                **self._facts(),
                "samples": len(self.samples),
                "groups": None if self.groups is None else len(set(self.groups)),
                "cohorts": self.cohorts and self.by_cohort.to_dict("records"),
                "folds": self.folds,
                "repeats": self.repeats,
                "seed": self.seed,
            }
        )

    def _of_fold(self, fold: int) -> Self:
        rows = np.flatnonzero(self.fold_of[0] == fold)
        present = {
            name: axis for name, axis in self.by_sample.items() if getattr(self, name) is not None
        }
        parts = {name: getattr(self, name).take(rows, axis) for name, axis in present.items()}
        parts |= {"fold_of": 0 * parts["fold_of"], "samples": [self.samples[i] for i in rows]}
        return replace(self, cohorts=None, **parts)

    @classmethod
    def stored_as(cls, fields: dict[str, Any]) -> type["Evaluation"]:
        kinds = {vars(kind)["outcome"]: kind for kind in Evaluation.__subclasses__()}
        return kinds[fields.get("outcome", "classes")]

    def __repr__(self) -> str:
        value, low, high = self.headline
        return f"Evaluation({self.metric_name} {value:.3f}, 95% interval {low:.3f} to {high:.3f})"


load_evaluation = Evaluation.load
"""`load_evaluation(run_dir)` returns the `Evaluation` that a run's folder holds."""
