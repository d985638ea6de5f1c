"""The SVM with Markov clustering of SubashChandraBose and Christopher."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import cdist, pdist
from sklearn.svm import LinearSVC

from evoray.cluster import limit_threads
from evoray.errors import check_count
from evoray.models.base import ScoringClassifier, parameters_as_fields, search_within
from evoray.models.checks import as_input_errors, draw_seed
from evoray.models.clustering.components import FisherCriterion, principal_axes
from evoray.models.clustering.markov import MarkovClustering
from evoray.models.preprocessing.expression import RawValuesMixin
from evoray.models.preprocessing.screening import screen_genes
from evoray.search.optimize import maximize
from evoray.spaces import Subset

# A large cohort has thousands of small clusters, and each exemplar is a column for the SVM.
MAX_EXEMPLARS = 200


@parameters_as_fields
class HybridSVMClassifier(RawValuesMixin, ScoringClassifier):
    """A linear SVM on selected principal components and on similarity to clusters of samples.

    It takes raw expression values, gaps included. A search picks components by the Fisher
    criterion, and the training samples are Markov-clustered in them. The SVM sees the components,
    and a sample's Gaussian similarity to each cluster's exemplar and to each group of exemplars.

    Args:
        n_components: How many principal components the search picks from.
        max_selected: How many it may pick.
        prefilter: How many of the top genes by t-test the components are made of. None uses all.
        inflation: As in `MarkovClustering`.
        n_neighbors: As in `MarkovClustering`.
        n_groups: How many groups the clusters are merged into; by default one per class.
        C: The SVM's penalty for errors.
        class_weight: The SVM's class weights.
        scale: The scale of the values, as in `ExpressionScaler`.
        searcher: The searcher that picks the components.
        budget: How many subsets of components it tries.
        random_state: The seed of the fit.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.

    Attributes:
        selected_: Which components were picked; `components_` holds their axes.
        cluster_labels_: Each training sample's cluster.
        exemplar_indices_: The exemplar of each of the 200 largest clusters.
        exemplar_groups_: The group of each exemplar.
    """

    n_components: int = 30
    max_selected: int = 12
    _: KW_ONLY
    prefilter: int | None = 1000
    inflation: float = 2.0
    n_neighbors: int | None = None
    n_groups: int | None = None
    C: float = 0.1
    class_weight: str | dict[Any, float] | None = "balanced"
    scale: str = "auto"
    searcher: Any = "ga"
    budget: int = 1500
    random_state: int | None = 0
    cluster: str = "auto"

    def fit(self, X: Any, y: Any) -> Self:
        seed = draw_seed(self.random_state)
        with limit_threads(1):
            values, codes = self._fit_scaler(X, y)
            self.support_ = screen_genes(values, codes, self.prefilter)
            values = values[:, self.support_]
            axes = principal_axes(values, check_count("n_components", self.n_components))
            points = values @ axes.T
        self.selected_ = self._select(points, codes, seed)
        self.components_, points = axes[self.selected_], points[:, self.selected_]
        # In these units the SVM's C means the same for any number of genes.
        self.unit_ = float(points.std(axis=0).max())
        points = points / self.unit_
        self._find_exemplars(points)
        svm = LinearSVC(C=self.C, class_weight=self.class_weight, dual=False, random_state=seed)
        with as_input_errors():
            svm.fit(self._describe(points), self.classes_[codes])
        self.coef_, self.intercept_ = svm.coef_, svm.intercept_
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        points = self._scaled(X) @ self.components_.T
        margins = self._describe(points / self.unit_) @ self.coef_.T + self.intercept_
        return margins[:, 0] if len(self.classes_) == 2 else margins

    def _select(self, points: np.ndarray, codes: np.ndarray, seed: int) -> np.ndarray:
        # No component lowers the criterion, so when all may be picked there is nothing to search.
        if check_count("max_selected", self.max_selected) >= points.shape[1]:
            return np.arange(points.shape[1])
        space = Subset(points.shape[1], max_size=self.max_selected)
        criterion = FisherCriterion(points, codes)
        return search_within(self, maximize, criterion, space, seed, vectorized=True).best

    def _find_exemplars(self, points: np.ndarray) -> None:
        clustering = MarkovClustering(
            self.inflation, n_neighbors=self.n_neighbors, cluster=self.cluster
        )
        self.cluster_labels_ = clustering.fit_predict(points)
        self.exemplar_indices_ = find_exemplars(points, self.cluster_labels_)[:MAX_EXEMPLARS]
        self.exemplars_ = points[self.exemplar_indices_]
        self.gamma_ = 1 / float(points.var(axis=0).sum())
        wanted = len(self.classes_) if self.n_groups is None else self.n_groups
        self.exemplar_groups_ = np.arange(len(self.exemplars_))
        if check_count("n_groups", wanted) < len(self.exemplars_):
            unlike = 1 - np.exp(-self.gamma_ * pdist(self.exemplars_, "sqeuclidean"))
            self.exemplar_groups_ = cut_tree(linkage(unlike, "average"), wanted)[:, 0]

    def _describe(self, points: np.ndarray) -> np.ndarray:
        likeness = np.exp(-self.gamma_ * cdist(points, self.exemplars_, "sqeuclidean"))
        members = np.eye(self.exemplar_groups_.max() + 1)[self.exemplar_groups_]
        return np.hstack([points, likeness, likeness @ (members / members.sum(axis=0))])


def find_exemplars(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The row that affinity propagation would pick as each cluster's one exemplar.

    It maximises the summed similarity (negative squared distance) to the others, and so is the
    member nearest to the cluster's mean: no messages need passing.
    """
    sizes = np.bincount(labels)
    centres = np.zeros((len(sizes), points.shape[1]))
    np.add.at(centres, labels, points / sizes[labels, None])
    order = np.lexsort((((points - centres[labels]) ** 2).sum(axis=1), labels))
    return order[np.cumsum(sizes) - sizes]
