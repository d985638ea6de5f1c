"""What every reader gives."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import pandas as pd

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

    def __repr__(self) -> str:
        size = {
            "table": f"{len(self.X):,} samples x {self.X.shape[1]:,} genes, {self.scale}",
            "sequences": f"{len(self.X):,} sequences",
            "network": f"{len(self.nodes):,} nodes, {len(self.X):,} edges",
        }[self.kind]
        classes = "" if self.y is None else f", classes {self.y.value_counts().to_dict()}"
        return f"<Dataset: {size}{classes}>"


def how_to_label(sample_info: pd.DataFrame) -> str:
    return "name their column with --target, or a sample sheet with --labels"
