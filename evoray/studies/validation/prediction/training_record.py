"""What a run remembers of its training data, in order to check a later cohort against it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.checks.covariates import covariate_columns
from evoray.datasets.checks.similarity import find_copies, telling_genes
from evoray.datasets.dataset import Dataset
from evoray.datasets.scales import detect_scale
from evoray.datasets.symbols import symbols_of
from evoray.models.preprocessing.scaling import Scaling
from evoray.models.prevalence import shares

MOST_PANEL_GENES = 500


@dataclass(frozen=True)
class TrainingRecord:
    """Attributes:
    values: The training samples at the panel's genes and at about 1,000 telling ones.
    digests: For sequences, the training sample that has each sequence's SHA-256.
    empty_genes: Genes with no value in training, which no model needs.
    labels: Each training sample's class, as its place among the sorted classes.
    symbols: Of the genes that a cohort is searched for, where they differ from the ids.
    means, variances: Of those genes on a log scale, with a row for each class.
    offset: What was added before taking logarithms; None if none were taken.
    risk_reference: For survival, the median and the standard deviation of the training risks.
    """

    kind: str = "table"
    scale: str | None = None
    detected_scale: str | None = None
    positive: Any = None
    values: pd.DataFrame = field(default_factory=pd.DataFrame)
    digests: dict[str, str] = field(default_factory=dict)
    empty_genes: tuple[str, ...] = ()
    repeated_genes: tuple[str, ...] = ()
    labels: np.ndarray | None = None
    covariates: tuple[str, ...] = ()
    symbols: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))
    means: pd.DataFrame = field(default_factory=pd.DataFrame)
    variances: pd.DataFrame = field(default_factory=pd.DataFrame)
    offset: float | None = None
    outcome_columns: tuple[str, ...] = ()
    risk_reference: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset, panel: list[str], positive: Any = None) -> "TrainingRecord":
        labels = None if data.outcome != "classes" else np.unique(data.y, return_inverse=True)[1]
        if data.kind == "sequences":
            digests = dict(zip(_digests(data.X), data.X.index, strict=True))
            return cls("sequences", positive=positive, digests=digests, labels=labels)
        matrix, genes = data.X.to_numpy(), data.X.columns
        kept = np.union1d(telling_genes(matrix), genes.get_indexer(panel[:MOST_PANEL_GENES]))
        empty = np.isnan(np.fmax.reduce(matrix, axis=0))
        logs, scaler = logged(data)
        sought = np.union1d(kept, scaler.reference_genes_) if panel else np.arange(len(genes))
        sought = np.setdiff1d(sought, [*scaler.covariates_, *np.flatnonzero(empty)]).astype(int)
        symbols = symbols_of(data).iloc[sought]
        logs = pd.DataFrame(logs[:, sought], columns=symbols.index)
        classes = np.zeros(len(logs)) if labels is None else labels
        # A new cohort is one batch, so the differences between batches are no part of its spread.
        cells = [classes] if data.cohorts is None else [classes, data.cohorts.to_numpy()]
        squares = (logs - logs.groupby(cells).transform("mean")) ** 2
        return cls(
            scale=data.scale,
            detected_scale=detect_scale(matrix),
            positive=positive,
            values=data.X.iloc[:, kept[~empty[kept]].astype(int)].astype(np.float32),
            empty_genes=tuple(genes[empty]),
            repeated_genes=data.repeated_genes,
            labels=labels,
            covariates=tuple(genes[scaler.covariates_]),
            symbols=symbols[symbols != symbols.index],
            means=logs.groupby(classes).mean().fillna(logs.mean()).astype(np.float32),
            variances=squares.groupby(classes).mean().fillna(0).astype(np.float32),
            offset=scaler.offset_,
            outcome_columns=data.outcome_columns,
        )

    @property
    def class_shares(self) -> np.ndarray:
        return np.ones(1) if self.labels is None else shares(self.labels)

    def shared_values(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """New and training values at the remembered genes that `X` has measured."""
        new = X.reindex(columns=self.values.columns).to_numpy(float)
        measured = ~np.isnan(new).all(axis=0)
        return new[:, measured], self.values.to_numpy(float)[:, measured]

    def recognise(self, X: pd.DataFrame) -> dict[str, str]:
        """The training sample that each sample of `X` repeats, whatever it is called now."""
        if self.kind == "sequences":
            pairs = zip(X.index, _digests(X), strict=True)
            return {new: self.digests[digest] for new, digest in pairs if digest in self.digests}
        copied = find_copies(*self.shared_values(X))
        return dict(zip(X.index[copied >= 0], self.values.index[copied[copied >= 0]], strict=True))


def logged(data: Dataset) -> tuple[np.ndarray, Scaling]:
    """The values on a log scale, as a panel takes them but with their gaps."""
    scaler = Scaling(data.scale or "auto")
    values = scaler.fit_values(data.X.to_numpy(float), covariate_columns(data.X))
    return np.where(data.X.isna(), np.nan, values * scaler.std_ + scaler.mean_), scaler


def _digests(X: pd.DataFrame) -> list[str]:
    return [hashlib.sha256(sequence.encode()).hexdigest() for sequence in X["sequence"].tolist()]
