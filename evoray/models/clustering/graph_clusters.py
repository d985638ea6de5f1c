"""Markov clustering of a graph: rounds until the flow settles, then clusters read from it."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from evoray.cluster.actors import ActorGroup, cluster_cpus
from evoray.cluster.placement import wants_ray
from evoray.datasets.links import linked_sets
from evoray.errors import InputError, check_between, check_count
from evoray.models.clustering.blocks import ColumnBlock
from evoray.models.clustering.flow import Flow, first_flow, side_by_side
from evoray.progress import log

SETTLED = 1e-4
MAX_NODES = 10_000_000
MAX_BLOCKS = 64
SECONDS_PER_PRODUCT = 1e-9


class Clusters(NamedTuple):
    labels: np.ndarray  # one a node; cluster 0 is the largest
    rounds: int


def cluster_graph(
    graph: Any,
    inflation: float = 2.0,
    pruning: float = 1e-4,
    max_entries: int = 1000,
    max_iter: int = 100,
    cluster: str = "auto",
    after_round: Callable[[], None] = lambda: None,
) -> Clusters:
    """Cluster a square matrix of edge weights; see `MarkovClustering` for the settings."""
    check_inflation(inflation)
    check_between("pruning", pruning, 1e-9, 0.1)
    check_count("max_entries", max_entries)
    check_count("max_iter", max_iter)
    matrix = first_flow(_undirected(graph))
    block = partial(ColumnBlock, inflation=inflation, pruning=pruning, max_entries=max_entries)
    matrix, rounds = _settle(matrix, block, max_iter, cluster, after_round)
    if matrix.chaos > SETTLED:
        log.warning(f"the flow is unsettled after {max_iter} rounds: raise max_iter or inflation")
    return Clusters(_read_clusters(matrix), rounds)


def check_inflation(inflation: float) -> None:
    check_between("inflation", inflation, 1.01, 30)


def _settle(
    matrix: Flow,
    block: Callable[..., ColumnBlock],
    max_iter: int,
    cluster: str,
    after_round: Callable[[], None],
) -> tuple[Flow, int]:
    nodes, rounds = len(matrix.sizes), 0
    block = partial(block, nodes=nodes)
    with ExitStack() as groups:
        group = groups.enter_context(ActorGroup([partial(block, 0, nodes)], "inline"))
        while matrix.chaos > SETTLED and rounds < max_iter:
            seconds = len(matrix.rows) ** 2 / nodes * SECONDS_PER_PRODUCT
            if not group.on_ray and wants_ray(cluster, seconds, actors=True):
                edges = _block_edges(matrix, min(cluster_cpus(cluster), MAX_BLOCKS))
                makers = [partial(block, first, last) for first, last in pairwise(edges)]
                group = groups.enter_context(ActorGroup(makers, cluster, seconds))
            matrix = side_by_side(group.call("advance", matrix))
            rounds += 1
            after_round()
    return matrix, rounds


def _undirected(graph: Any) -> sparse.csr_array:
    nodes = graph.shape[0]
    if graph.shape != (nodes, nodes) or nodes == 0:
        raise InputError(f"a graph must be a square matrix of edge weights, not {graph.shape}")
    if nodes > MAX_NODES:
        raise InputError(f"the graph has {nodes:,} nodes; the limit is {MAX_NODES:,}")
    graph = sparse.csr_array(graph, dtype=np.float64, copy=True)
    graph.sum_duplicates()
    if not np.isfinite(graph.data).all():
        raise InputError("the graph has edge weights that are missing or infinite")
    if (graph.data < 0).any():
        raise InputError(
            "Negative values in data: edge weights must be similarities of zero or more"
        )
    return graph.maximum(graph.T)


def _block_edges(matrix: Flow, blocks: int) -> list[int]:
    """Where to divide the columns so that blocks hold about as many entries."""
    shares = np.linspace(0, len(matrix.rows), blocks + 1)
    return np.unique(np.searchsorted(matrix.starts, shares)).tolist()


def _read_clusters(matrix: Flow) -> np.ndarray:
    """Attractors that feed each other form a cluster; any other node joins one attractor's.

    A node between two clusters may flow to both, and must not make them one.
    """
    nodes = len(matrix.sizes)
    columns, rows = np.repeat(np.arange(nodes), matrix.sizes), matrix.rows.astype(np.intp)
    strong = matrix.flows > matrix.peaks[columns] / 2
    attracts = np.zeros(nodes, bool)
    attracts[columns[strong & (rows == columns)]] = True
    shared = strong & attracts[columns] & attracts[rows]
    leaders = rows[matrix.starts[:-1]]
    ends = np.r_[np.arange(nodes), columns[shared]], np.r_[leaders, rows[shared]]
    labels = linked_sets(nodes, *ends)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
