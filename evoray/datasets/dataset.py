"""What every reader gives."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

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
        y: Each sample's class, as text.
        groups: Each sample's patient, or whatever must stay on one side of a split.
        scale: One of `scales.SCALES`, for a table.
        sample_info: Everything else that the files say about each sample, as text.
        gene_names: Gene symbols or descriptions by column of `X`, where they are known.
        genes_in: How the file lay: "rows" or "columns".
        repeated_genes: Columns of `X` whose id the file has more than once.
        graph: A network's symmetric matrix of weights, in the order of `nodes`.
        notes: What was left out or renamed while reading.
    """

    X: pd.DataFrame
    y: pd.Series | None = None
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

    def require_labels(self) -> pd.Series:
        """`y`, or an error that says how to give labels."""
        if self.y is not None:
            return self.y
        if self.kind == "network":
            raise InputError(f"{self.source} is a network, and this needs labelled samples")
        raise InputError(f"{self.source} has no labels: {how_to_label(self.sample_info)}")

    def subset(self, kept: np.ndarray) -> "Dataset":
        """The samples for which `kept` is true."""
        if kept.all():
            return self
        y, groups = (None if part is None else part[kept] for part in (self.y, self.groups))
        info = self.sample_info[kept] if len(self.sample_info) else self.sample_info
        return replace(self, X=self.X[kept], y=y, groups=groups, sample_info=info)

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def __repr__(self) -> str:
        size = {
            "table": f"{len(self.X):,} samples x {self.X.shape[1]:,} genes, {self.scale}",
            "sequences": f"{len(self.X):,} sequences",
            "network": f"{len(self.nodes):,} nodes, {len(self.X):,} edges",
        }[self.kind]
        classes = "" if self.y is None else f", classes {self.y.value_counts().to_dict()}"
        return f"<Dataset: {size}{classes}>"


def class_columns(sample_info: pd.DataFrame) -> list[str]:
    """The columns that could be classes: a few values, which recur."""
    most = min(50, max(2, len(sample_info) // 2))
    return [name for name in sample_info if 2 <= sample_info[name].nunique() <= most]


def how_to_label(sample_info: pd.DataFrame) -> str:
    """Advice that names the columns on offer, each with some of its values."""
    offered = [
        f"{name!r} ({listed(sample_info[name].unique(), 3)})" for name in class_columns(sample_info)
    ]
    if not offered:
        return "name their column with `target=`, or a sample sheet or CLS file with `labels=`"
    return f"choose with `target=` among {'; '.join(offered[:30])}"
