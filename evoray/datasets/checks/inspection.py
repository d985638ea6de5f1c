"""What to know about a data set before trusting a model of it."""

from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.checks import similarity
from evoray.datasets.dataset import Dataset, class_columns, number_columns
from evoray.datasets.links import linked_sets

# An outlier is this many times farther from its neighbours than is usual, and this many
# robust standard deviations.
OUTLIER_RATIO, OUTLIER_SCORE = 1.5, 5
FEWEST_FOR_OUTLIERS = 6
GAPPY_SHARE = 0.2


def inspect(data: Dataset) -> dict[str, Any]:
    """Describe `data` as `evoray inspect` does.

    Returns:
        Its shape, orientation, scale, outcome and gaps, and its duplicate and outlying samples.
    """
    facts: dict[str, Any] = {"source": data.source, "kind": data.kind}
    describe = {"table": _table, "sequences": _sequences, "network": _network}[data.kind]
    facts |= describe(data)
    if data.kind != "network":
        info = data.sample_info
        facts["target"] = None if data.y is None else data.outcome_name
        facts |= _outcome(data)
        facts["groups"] = None if data.groups is None else data.groups.nunique()
        if data.cohorts is not None:
            facts["cohorts"] = data.cohorts.value_counts().to_dict()
        if data.clinical is not None:
            facts["clinical"] = [_variable(data.clinical[name]) for name in data.clinical]
        facts["numeric_columns"] = number_columns(info)
        facts["possible_targets"] = {
            name: info[name].value_counts().to_dict()
            for name in class_columns(info)
            if name not in (facts["target"], *data.outcome_columns)
        }
    return facts | {"notes": list(data.notes)}


def _outcome(data: Dataset) -> dict[str, Any]:
    if data.outcome in (None, "classes"):
        return {"classes": None if data.y is None else data.y.value_counts().to_dict()}
    y = data.y[data.labelled]
    if data.outcome == "numbers":
        return {"outcome": "numbers", "values": [float(y.min()), float(y.max())]}
    events, times = int(y["event"].sum()), [float(y["time"].min()), float(y["time"].max())]
    return {"outcome": "survival", "events": events, "censored": len(y) - events, "times": times}


def _variable(values: pd.Series) -> str:
    kind = "numbers" if values.dtype.kind == "f" else f"{values.nunique()} categories"
    gaps = int(values.isna().sum())
    return f"{values.name} ({kind}{f'; {gaps:,} missing' * bool(gaps)})"


def _table(data: Dataset) -> dict[str, Any]:
    values, samples = data.X.to_numpy(), data.X.index
    gaps = np.isnan(values)
    least, most = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    measured = ~np.isnan(least)
    gap_shares = (gaps.sum(axis=1) - (~measured).sum()) / measured.sum()
    duplicates, outliers = _odd_samples(values, samples)
    return {
        "samples": len(samples),
        "genes": values.shape[1],
        "genes_in": data.genes_in,
        "scale": data.scale,
        "range": [float(np.nanmin(least)), float(np.nanmax(most))],
        "gaps": int(gaps.sum()),
        "empty_genes": int((~measured).sum()),
        "constant_genes": int((least == most).sum()),
        "samples_with_many_gaps": samples[gap_shares > GAPPY_SHARE].tolist(),
        "duplicate_samples": duplicates,
        "outlying_samples": outliers,
    }


def _odd_samples(values: np.ndarray, samples: pd.Index) -> tuple[Any, Any]:
    """Sets of samples that are one, and the samples far from all others; None if too many."""
    if len(values) > similarity.MOST_COMPARED:
        return None, None
    telling = values[:, similarity.telling_genes(values)]
    rows = similarity.profiles(telling, telling)
    distances = similarity.nearest(rows, rows, min(4, len(rows)))[1]
    duplicates = _equal(similarity.replicate_sets(telling).tolist(), samples)
    if not duplicates and values.shape[1] >= similarity.FEWEST_GENES_TO_RANK:
        # So many copies that they are the usual distance.
        duplicates = _equal([row.tobytes() for row in telling], samples)
    if len(rows) < FEWEST_FOR_OUTLIERS:
        return duplicates, []
    apart = distances[:, 1:].mean(axis=1)
    usual = np.median(apart)
    deviation = 1.4826 * np.median(abs(apart - usual))
    limit = max(OUTLIER_RATIO * usual, usual + OUTLIER_SCORE * deviation, 1e-4)
    return duplicates, samples[apart > limit].tolist()


def _equal(keys: list[Any], samples: pd.Index) -> list[list[str]]:
    sets: dict[Any, list[str]] = {}
    for key, sample in zip(keys, samples.tolist(), strict=True):
        sets.setdefault(key, []).append(sample)
    return [members for members in sets.values() if len(members) > 1]


def _sequences(data: Dataset) -> dict[str, Any]:
    sequences = data.X["sequence"]
    lengths = sequences.str.len()
    return {
        "samples": len(sequences),
        "lengths": [int(lengths.min()), int(lengths.max())],
        "with_unusual_residues": int(sequences.str.contains("[BJOUXZ]").sum()),
        "duplicate_samples": _equal(sequences.tolist(), sequences.index),
    }


def _network(data: Dataset) -> dict[str, Any]:
    edges = data.X
    assert data.graph is not None
    component = linked_sets(len(data.nodes), *data.graph.tocoo().coords)
    return {
        "nodes": len(data.nodes),
        "edges": len(edges),
        "weights": [float(edges["weight"].min()), float(edges["weight"].max())],
        "loops": int((edges["source"] == edges["target"]).sum()),
        "components": int(component.max()) + 1,
        "largest_component": int(np.bincount(component).max()),
    }
