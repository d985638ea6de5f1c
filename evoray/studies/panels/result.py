"""A finished panel study: the panel, and everything that its report shows."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from evoray.storage import RunFolder
from evoray.storage.kinds import RunResult
from evoray.storage.plain import plain
from evoray.studies.validation.results import Evaluation


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """Headline scores from one round of cross-validation each."""

    observed: float
    null: np.ndarray

    @property
    def p_value(self) -> float:
        return (1 + int((self.null >= self.observed - 1e-12).sum())) / (1 + len(self.null))


@dataclass(frozen=True, eq=False, repr=False)
class PanelStudy(RunResult):
    """What `study_panel` returns: a panel fitted to all samples, and cross-validated scores.

    Attributes:
        evaluation: The cross-validation, in which the panel was selected anew in each fold.
        permutation: The permutation test, if one was run.
        methods: A paragraph for a paper's methods section.
    """

    kind, file = "select", "panel.json"

    source: str
    scale: str
    gene_names: dict[str, str]
    methods: str
    evaluation: Evaluation
    gene_table: pd.DataFrame
    """Each gene's name, its weights and its `frequency`, the share of folds that picked it too."""
    comparison: pd.DataFrame
    """The headline score, with `low` and `high`, of the panel, the baselines and chance."""
    sizes: pd.DataFrame
    """The headline score, with `low` and `high`, of the first `size` genes of each fold's panel."""
    heat_map: pd.DataFrame
    """The panel's standardised values, with samples in the order of their outcomes."""
    clinical_table: pd.DataFrame | None = None
    """The clinical variables' terms, with the mean and sd that standardise them, and weights."""
    gains: pd.DataFrame | None = None
    """Paired tests of the `gain` over the clinical variables alone, and over the genes alone."""
    permutation: PermutationTest | None = None
    notes: list[str] = field(default_factory=list)
    """What was left out or renamed in reading, and which samples were kept together."""
    model: Any = field(default=None)
    """The fitted panel. A loaded study has none: `er.models.load` reads it."""

    @property
    def genes(self) -> list[str]:
        """The panel's genes."""
        return self.gene_table["gene"].tolist()

    @property
    def scores(self) -> dict[str, float]:
        """Each cross-validated metric, by name."""
        return self.evaluation.scores

    @property
    def heat_map_labels(self) -> pd.Series:
        return self.evaluation.bands.set_axis(self.heat_map.index).rename("label")

    @property
    def clinical_verdict(self) -> str | None:
        """Whether the genes add to the clinical variables, in a sentence."""
        if self.gains is None:
            return None
        _, gain, low, high, p_value = self.gains.iloc[0]
        finding = "These data do not show that the genes add anything to the clinical variables"
        if low > 0 or high < 0:
            finding = f"The genes {'add to' if low > 0 else 'take from'} the clinical variables"
        return (
            f"{finding}: {self.evaluation.metric_name} changes by {gain:+.3f} "
            f"(95% interval {low:+.3f} to {high:+.3f}; paired test, p = {p_value:.2g})."
        )

    def summary(self) -> dict[str, Any]:
        """The headline figures, as plain values."""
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
                "clinical": _records(self.clinical_table),
                "gains": _records(self.gains),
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


def _records(table: pd.DataFrame | None) -> list[dict[str, Any]] | None:
    return None if table is None else table.to_dict("records")


load_panel_study = PanelStudy.load
"""`load_panel_study(run_dir)` returns the `PanelStudy` in the folder of a `select` run."""
