"""A finished panel study: the panel, and everything that its report shows."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from evoray.storage import RunFolder
from evoray.storage.plain import plain
from evoray.studies.evaluation_result import EVALUATION_FILE, Evaluation, load_evaluation
from evoray.studies.permutation import PermutationTest

STUDY_FILE = "panel.json"
TABLES = ("gene_table", "comparison", "sizes", "heat_map")
TEXTS = ("source", "scale", "gene_names", "methods", "notes")


@dataclass(frozen=True, eq=False, repr=False)
class PanelStudy:
    """The panel is fitted to all samples; every accuracy comes from panels refitted by fold."""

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

    def store(self, run: RunFolder) -> None:
        stored = {name: getattr(self, name) for name in TEXTS}
        stored |= {name: getattr(self, name).to_dict("tight") for name in TABLES}
        stored["permutation"] = self.permutation and vars(self.permutation)
        run.write_json(EVALUATION_FILE, self.evaluation.to_dict())
        run.write_json(STUDY_FILE, stored)
        run.write_json("result.json", self.summary())

    def __repr__(self) -> str:
        return f"PanelStudy({len(self.genes)} genes, {self.evaluation!r})"


def load_panel_study(location: Any) -> PanelStudy:
    """The study stored by `evoray select --out` or `study_panel(run_dir=...)`."""
    stored = RunFolder.read(location).read_json(STUDY_FILE)
    test = stored["permutation"]
    return PanelStudy(
        **{name: stored[name] for name in TEXTS},
        **{name: pd.DataFrame.from_dict(stored[name], "tight") for name in TABLES},
        evaluation=load_evaluation(location),
        permutation=test and PermutationTest(test["observed"], np.array(test["null"])),
    )
