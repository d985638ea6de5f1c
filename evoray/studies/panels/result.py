"""A finished panel study: the panel, and everything that its report shows."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from evoray.storage import RunFolder
from evoray.storage.kinds import RunResult
from evoray.storage.plain import plain
from evoray.studies.validation.evaluation_result import Evaluation


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """Balanced accuracies from one round of cross-validation each."""

    observed: float
    null: np.ndarray

    @property
    def p_value(self) -> float:
        return (1 + int((self.null >= self.observed - 1e-12).sum())) / (1 + len(self.null))


@dataclass(frozen=True, eq=False, repr=False)
class PanelStudy(RunResult):
    """The panel is fitted to all samples; every accuracy comes from panels refitted by fold."""

    kind, file = "select", "panel.json"

    source: str
    scale: str
    gene_names: dict[str, str]
    methods: str
    evaluation: Evaluation
    gene_table: pd.DataFrame
    """gene, name, frequency (the share of folds that picked it too) and its weights."""
    comparison: pd.DataFrame
    """model, genes, balanced_accuracy, low, high: the panel, the baselines, then chance."""
    sizes: pd.DataFrame
    """size, balanced_accuracy, low, high, for the panels on each fold's Pareto front."""
    heat_map: pd.DataFrame
    """The panel's standardised values, with samples sorted by class."""
    permutation: PermutationTest | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out or renamed in reading, and which samples were kept together."""
    model: Any = field(default=None)
    """The fitted PanelClassifier. A loaded study has none: `er.models.load` reads it."""

    @property
    def genes(self) -> list[str]:
        return self.gene_table["gene"].tolist()

    @property
    def scores(self) -> dict[str, float]:
        return self.evaluation.scores

    @property
    def heat_map_labels(self) -> pd.Series:
        labels = np.array(self.evaluation.classes)[np.sort(self.evaluation.truth)]
        return pd.Series(labels, self.heat_map.index, name="label")

    def summary(self) -> dict[str, Any]:
        test = self.permutation
        return plain(
            {
                "genes": self.genes,
                **self.evaluation.summary(),
                "source": self.source,
                "scale": self.scale,
                "panel": self.gene_table.to_dict("records"),
                "comparison": self.comparison.to_dict("records"),
                "sizes": self.sizes.to_dict("records"),
                "permutation": test and {"p_value": test.p_value, "count": len(test.null)},
                "notes": self.notes,
            }
        )

    def _write(self, run: RunFolder, *left_out: str) -> None:
        self.evaluation._write(run)
        super()._write(run, "evaluation", "model")

    @classmethod
    def _read(cls, run: RunFolder, **others: Any) -> Self:
        return super()._read(run, evaluation=Evaluation._read(run))

    def __repr__(self) -> str:
        return f"PanelStudy({len(self.genes)} genes, {self.evaluation!r})"


load_panel_study = PanelStudy.load
