"""What every reader gives."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from evoray.datasets.names import listed
from evoray.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Kind = Literal["table", "sequences", "network"]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples in rows, with whatever is known about them.

    Attributes:
        X: For a table, floats indexed by sample id and gene id, NaN for a gap. For sequences,
            one column, `sequence`. For a network, its edges: `source`, `target`, `weight`.
        y: Each sample's outcome: a Series of classes, as text, or of floats; or for survival an
            array with the fields `event` and `time`.
        groups: Each sample's patient, or whatever must stay on one side of a split.
        scale: For a table, the scale of its values, as `detect_scale` names it.
        sample_info: Everything else that the files say about each sample, as text.
        gene_names: Gene symbols or descriptions by column of `X`, where they are known.
        genes_in: Where the file had its genes: "rows" or "columns".
        repeated_genes: Columns of `X` whose id the file has more than once.
        graph: A network's symmetric matrix of weights, in the order of `nodes`.
        notes: What was left out or renamed while reading.
        outcome_columns: The target's column, or those of the time and the event.
        question: What to ask before choosing a model, if the target could be another kind.
        clinical: The clinical variables that were asked for, as floats or text.
        cohorts: Each sample's batch or cohort.
    """

    X: pd.DataFrame
    y: Any = None
    groups: pd.Series | None = None
    scale: str | None = None
    kind: Kind = "table"
    source: str = ""
    sample_info: pd.DataFrame = field(default_factory=pd.DataFrame)
    gene_names: dict[str, str] = field(default_factory=dict)
    genes_in: str | None = None
    repeated_genes: tuple[str, ...] = ()
    graph: "csr_array | None" = None
    nodes: list[str] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    outcome_columns: tuple[str, ...] = ()
    question: str = ""
    clinical: pd.DataFrame | None = None
    cohorts: pd.Series | None = None

    @property
    def outcome(self) -> str | None:
        """What `y` holds: "classes", "numbers" or "survival"."""
        if self.y is None:
            return None
        return {"V": "survival", "f": "numbers"}.get(self.y.dtype.kind, "classes")

    @property
    def outcome_name(self) -> str:
        return " and ".join(self.outcome_columns) or str(getattr(self.y, "name", None) or "")

    @property
    def outcome_table(self) -> pd.DataFrame:
        """The outcome by sample: a column `label`, or the columns `time` and `event`."""
        y = self.require_labels()
        columns = (
            {name: y[name] for name in ("time", "event")}
            if self.outcome == "survival"
            else {"label": y}
        )
        return pd.DataFrame(columns, self.X.index)

    @property
    def labelled(self) -> np.ndarray:
        """Which samples have an outcome."""
        if self.y is None:
            return np.zeros(len(self.X), bool)
        return np.asarray(pd.notna(self.y["time"] if self.outcome == "survival" else self.y))

    @property
    def features(self) -> pd.DataFrame:
        """`X`, and after it the clinical variables."""
        if self.clinical is None:
            return self.X
        features = pd.concat([self.X, self.clinical], axis=1)
        features.attrs = self.X.attrs
        return features

    def require_labels(self) -> Any:
        """Return `y`, or raise an error that says how to give labels."""
        if self.y is not None:
            return self.y
        if self.kind == "network":
            raise InputError(f"{self.source} is a network, and this needs labelled samples")
        raise InputError(f"{self.source} has no labels: {how_to_label(self.sample_info)}")

    def require_classes(self) -> pd.Series:
        y = self.require_labels()
        if self.outcome != "classes":
            other = "" if self.outcome == "survival" else ", or say `outcome='classes'`"
            raise InputError(
                f"this needs classes, and the outcome of {self.source} is {self.outcome} "
                f"({self.outcome_name}): use `evoray select`{other}"
            )
        return y

    def subset(self, kept: np.ndarray) -> "Dataset":
        """A data set of the samples for which the boolean array `kept` is true."""
        if kept.all():
            return self
        parts = {name: getattr(self, name) for name in ("y", "groups", "clinical", "cohorts")}
        parts = {name: part[kept] for name, part in parts.items() if part is not None}
        info = self.sample_info[kept] if len(self.sample_info) else self.sample_info
        return replace(self, X=self.X[kept], sample_info=info, **parts)

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def __repr__(self) -> str:
        size = {
            "table": f"{len(self.X):,} samples x {self.X.shape[1]:,} genes, {self.scale}",
            "sequences": f"{len(self.X):,} sequences",
            "network": f"{len(self.nodes):,} nodes, {len(self.X):,} edges",
        }[self.kind]
        if self.outcome == "classes":
            size += f", classes {self.y.value_counts().to_dict()}"
        elif self.outcome:
            size += f", {self.outcome} from {self.outcome_name}"
        return f"<Dataset: {size}>"


def survival_array(event: Any, time: Any) -> np.ndarray:
    """Survival as scikit-survival holds it."""
    y = np.empty(len(time), [("event", bool), ("time", float)])
    y["event"], y["time"] = event, time
    return y


def class_columns(sample_info: pd.DataFrame) -> list[str]:
    """The columns that could be classes: a few values, which recur."""
    most = min(50, max(2, len(sample_info) // 2))
    return [name for name in sample_info if 2 <= sample_info[name].nunique() <= most]


def number_columns(sample_info: pd.DataFrame) -> list[str]:
    """The other columns that are mostly numbers."""
    rest = sample_info.drop(columns=class_columns(sample_info))
    distinct = {name: pd.to_numeric(rest[name], errors="coerce").nunique() for name in rest}
    return [name for name, count in distinct.items() if count > max(2, rest[name].nunique() / 2)]


def how_to_label(sample_info: pd.DataFrame) -> str:
    """Advice that names the columns on offer, each with some of its values."""
    offered = [
        f"{name!r} ({listed(sample_info[name].unique(), 3)})" for name in class_columns(sample_info)
    ]
    offered += [f"{name!r} (numbers)" for name in number_columns(sample_info)]
    if not offered:
        return "name their column with `target=`, or a sample sheet or CLS file with `labels=`"
    survival = ". For survival, give `time=` and `event=`" * bool(number_columns(sample_info))
    return f"choose with `target=` among {'; '.join(offered[:30])}{survival}"
