"""The clusters found in a data set, and how well they agree with what was known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evoray.storage.kinds import RunResult
from evoray.storage.plain import plain


@dataclass(frozen=True, eq=False, repr=False)
class Discovery(RunResult):
    """What `discover` returns.

    Attributes:
        names: The samples or nodes.
        clusters: The cluster of each. Clusters are numbered from 0, the largest.
    """

    kind, file = "discover", "discovery.json"

    source: str
    unit: str
    """What was clustered: sample or node."""
    names: list[str]
    clusters: np.ndarray
    labels: list[str | None] | None
    coordinates: np.ndarray | None
    """(samples, 2): the first two principal components. None for a network."""
    inflation: float
    rounds: int
    scores: dict[str, float]
    """With labels, `purity` and `nmi`; with complexes, `complexes_found` and `clusters_matched`."""
    chance: dict[str, float]
    """Purity and NMI of the same clusters with shuffled labels; both rise with more clusters."""

    @property
    def n_clusters(self) -> int:
        """How many clusters were found."""
        return int(self.clusters.max()) + 1

    @property
    def members(self) -> pd.DataFrame:
        """One row per sample or node: its cluster, and its label and coordinates if it has any."""
        columns: dict[str, Any] = {"cluster": self.clusters}
        if self.labels is not None:
            columns["label"] = self.labels
        if self.coordinates is not None:
            columns["x"], columns["y"] = self.coordinates.T
        return pd.DataFrame(columns, pd.Index(self.names, name=self.unit))

    @property
    def table(self) -> pd.DataFrame:
        """One row per cluster: its size, and its commonest label with that label's share."""
        table = pd.DataFrame({"size": np.bincount(self.clusters)}).rename_axis("cluster")
        if self.labels is not None:
            shares = self.members.groupby("cluster")["label"].value_counts(normalize=True)
            commonest = shares.reset_index(name="share").drop_duplicates("cluster")
            table = table.join(commonest.set_index("cluster"))
        return table

    def summary(self) -> dict[str, Any]:
        """The headline figures and every member's cluster, as plain values."""
        return plain(
            {
                "source": self.source,
                f"{self.unit}s": len(self.names),
                "n_clusters": self.n_clusters,
                "inflation": self.inflation,
                "rounds": self.rounds,
                **self.scores,
                "chance": self.chance,
                "sizes": np.bincount(self.clusters),
                "clusters": dict(zip(self.names, self.clusters.tolist(), strict=True)),
            }
        )

    def __repr__(self) -> str:
        scores = "".join(f", {name} {value:.3f}" for name, value in self.scores.items())
        return (
            f"Discovery({self.n_clusters:,} clusters of {len(self.names):,} {self.unit}s{scores})"
        )


load_discovery = Discovery.load
"""`load_discovery(run_dir)` returns the `Discovery` in the folder of a `discover` run."""
