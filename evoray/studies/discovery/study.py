"""Markov clustering of a data set's samples, or of a network's nodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from evoray.cluster import limit_threads
from evoray.datasets.dataset import Dataset
from evoray.errors import InputError
from evoray.models.clustering.graph_clusters import check_inflation, cluster_graph
from evoray.progress import progress_bar
from evoray.storage import fingerprint
from evoray.storage.folder import open_run
from evoray.studies.discovery.agreement import (
    chance_agreement,
    complex_agreement,
    complex_members,
    label_agreement,
)
from evoray.studies.discovery.result import Discovery

VARIABLE_GENES = 1000
COMPONENTS = 20


def discover(
    data: Dataset,
    inflation: float = 2.0,
    n_neighbors: int | None = None,
    *,
    complexes: Sequence[Sequence[str]] | None = None,
    seed: int = 0,
    cluster: str = "auto",
    run_dir: Any = None,
) -> Discovery:
    """Find clusters by Markov clustering, as `evoray discover` does.

    A network is clustered as it is. Samples are joined to their nearest neighbours in the first 20
    principal components of the 1,000 most variable genes, or for sequences, of their PseAAC.

    Args:
        data: A table, sequences or a network. Labels are used only to score the clusters.
        inflation: Higher values give finer clusters.
        n_neighbors: How many samples each is joined to, as in `MarkovClustering`.
        complexes: Known groups of names to score the clusters against.
        seed: Shuffles the labels for the chance level. It does not affect the clusters.
        cluster: Where work runs, as in `minimize`. The default moves to Ray once that pays.
        run_dir: A folder that keeps the result.
    """
    if not isinstance(data, Dataset):
        raise InputError("discover needs a Dataset; for an array, use er.models.MarkovClustering")
    if data.kind == "network" and n_neighbors is not None:
        raise InputError(f"{data.source} is a network, so there are no neighbours to choose")
    names = [str(name) for name in (data.nodes if data.kind == "network" else data.X.index)]
    # Checked now, since a refused call must leave no run folder behind.
    check_inflation(inflation)
    if complexes is not None:
        complex_members(names, complexes)
    graph, coordinates = data.graph, None
    if data.kind != "network":
        graph, coordinates = _sample_graph(data, n_neighbors)
    labels = _known_labels(data, names, complexes)

    def settings() -> dict[str, Any]:
        return {
            "data": fingerprint(data.X, data.scale),
            "labels": fingerprint(labels, complexes),
            "inflation": inflation,
            "neighbours": n_neighbors,
            "seed": seed,
        }

    with open_run(run_dir, Discovery.kind, settings) as run:
        with progress_bar(0, "rounds", None, "discover") as stage:
            clusters, rounds = cluster_graph(
                graph, inflation, cluster=cluster, after_round=stage.update
            )
        scores = {} if complexes is None else complex_agreement(clusters, names, complexes)
        chance: dict[str, float] = {}
        if labels is not None:
            codes = pd.factorize(np.array(labels, dtype=object))[0]
            known = codes >= 0
            scores = label_agreement(clusters[known], codes[known]) | scores
            chance = chance_agreement(clusters[known], codes[known], seed)
        unit = "node" if data.kind == "network" else "sample"
        found = names, clusters, labels, coordinates, inflation, rounds, scores, chance
        result = Discovery(data.source, unit, *found)
        if run is not None:
            result.store(run)
    return result


def _sample_graph(data: Dataset, n_neighbors: int | None) -> tuple[Any, np.ndarray]:
    # Imported here because a network needs no scikit-learn, which takes a second to load.
    from evoray import models
    from evoray.models.clustering.components import principal_axes
    from evoray.models.clustering.neighbours import neighbour_graph
    from evoray.models.preprocessing.expression import fit_scaler

    if data.kind == "sequences":
        values = fit_scaler(models.PseAAC().fit_transform(data.X), "other")[1]
    else:
        scaler, values = fit_scaler(data.X, data.scale or "auto")
        spreads = scaler.spreads()
        genes = np.argsort(-scaler.std_ * scaler.varying_, kind="stable")[:VARIABLE_GENES]
        values = values[:, genes] * spreads[genes]
    if not values.any():
        raise InputError(f"the samples of {data.source} are all alike, so there are no clusters")
    with limit_threads(1):
        points = values @ principal_axes(values, COMPONENTS).T
    return neighbour_graph(points, n_neighbors), np.pad(points, ((0, 0), (0, 1)))[:, :2]


def _known_labels(
    data: Dataset, names: list[str], complexes: Sequence[Sequence[str]] | None
) -> list[str | None] | None:
    """The data's labels, or else each member's largest complex."""
    label_of: dict[str, str] = {}
    if data.y is not None:
        label_of = {
            str(name): str(label) for name, label in data.require_classes().dropna().items()
        }
    elif complexes is not None:
        by_size = sorted(enumerate(complexes, 1), key=lambda each: len(each[1]))
        label_of = {name: f"complex {line}" for line, members in by_size for name in members}
    labels = [label_of.get(name) for name in names]
    return labels if any(label is not None for label in labels) else None
