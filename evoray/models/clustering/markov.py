"""Markov clustering (van Dongen, 2000) as a scikit-learn estimator."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from evoray.errors import check_choice
from evoray.models.base import parameters_as_fields
from evoray.models.checks import as_input_errors, check_features
from evoray.models.clustering.graph_clusters import cluster_graph
from evoray.models.clustering.neighbours import neighbour_graph

AFFINITIES = ("nearest_neighbors", "precomputed")


@parameters_as_fields
class MarkovClustering(ClusterMixin, BaseEstimator):
    """Markov clustering (MCL), which finds the regions of a graph that trap a random walk.

    It is deterministic, and gives the same result inline and on Ray.

    Args:
        inflation: Higher values give finer clusters; 1.4 to 6 is the usual range.
        affinity: "nearest_neighbors" builds a graph of the rows of X. With "precomputed", X is a
            square matrix of edge weights, dense or sparse. The heavier direction of an edge counts,
            and the diagonal is ignored.
        n_neighbors: By default 1.5 times the square root of the number of samples, up to 30.
        pruning: Flows under this share of a node's largest are dropped after each round.
        max_entries: The most flows that a node keeps, which bounds memory.
        max_iter: The most rounds of expansion and inflation.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Attributes:
        labels_: Each node's cluster. Clusters are numbered from the largest.
        n_clusters_: How many clusters were found.
        n_iter_: How many rounds were run.
    """

    inflation: float = 2.0
    _: KW_ONLY
    affinity: str = "nearest_neighbors"
    n_neighbors: int | None = None
    pruning: float = 1e-4
    max_entries: int = 1000
    max_iter: int = 100
    cluster: str = "auto"

    def fit(self, X: Any, y: Any = None) -> Self:
        if check_choice("affinity", self.affinity, AFFINITIES) == "precomputed":
            with as_input_errors():
                graph = validate_data(self, X, accept_sparse=("csr", "csc", "coo"))
        else:
            points = check_features(self, X, fitting=True, gaps=False)
            graph = neighbour_graph(points, self.n_neighbors)
        self.labels_, self.n_iter_ = cluster_graph(
            graph, self.inflation, self.pruning, self.max_entries, self.max_iter, self.cluster
        )
        self.n_clusters_ = int(np.max(self.labels_)) + 1
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        given = self.affinity == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.sparse = tags.input_tags.positive_only = given
        return tags
