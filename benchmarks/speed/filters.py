"""mRMR and CFS beside fast-select, and PseAAC beside propy3."""

import json
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import evoray as er
from benchmarks.common import best_time, publish, run_peer
from benchmarks.problems.public_data import read

SAMPLE_LENGTH = 100  # propy3 takes seconds a protein, so it is given one


def peer(task, **inputs):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input.json"
        path.write_text(json.dumps(inputs))
        return run_peer("filters", "filters_peer.py", task, path)


def row(task, seconds, name, peer_seconds, agreement):
    return {
        "Task": task,
        "evoray": f"{seconds * 1000:,.1f} ms",
        "Peer": f"{name} {peer_seconds:,.2f} s",
        "Times faster": f"{peer_seconds / seconds:,.0f}",
        "Results": agreement,
    }


def selection_rows():
    golub = read("golub")
    values, y = golub.X.to_numpy(), (golub.y == "AML").to_numpy()
    z = (values - values.mean(axis=0)) / values.std(axis=0)
    states, y = np.ascontiguousarray(np.digitize(z, [-0.5, 0.5])), y.astype(int)
    for genes in 500, states.shape[1]:
        X = states[:, :genes].copy()
        found = peer("select", X=X.tolist(), y=y.tolist())
        for name, model in {"mRMR, 50": er.models.MRMR(50), "CFS": er.models.CFS(bins=3)}.items():
            theirs = found[type(model).__name__]
            assert model.fit(X, y).selected_.tolist() == theirs["selected"], name
            seconds = best_time(lambda model=model, X=X: model.fit(X, y), 7)
            task = f"{name} of {genes:,} genes"
            yield row(task, seconds, "fast-select", theirs["seconds"], "the same genes")


def pseaac_rows():
    sequences = read("memtype_train").X["sequence"].tolist()
    sample = [min(sequences, key=lambda sequence: abs(len(sequence) - SAMPLE_LENGTH))]
    found = peer("pseaac", sequences=sample)
    models = {
        "1": er.models.PseAAC(kind=1, weight=0.05),
        "2": er.models.PseAAC(properties=["hydrophobicity", "hydrophilicity"]),
    }
    for kind, model in models.items():
        ours = model.set_output(transform="pandas").transform(sample)
        ours = ours[[*found["residues"], *ours.columns[20:]]].to_numpy()
        difference = np.abs(ours - np.array(found[kind]["percent"]) / 100).max()
        assert difference < 2e-3, difference  # propy3 rounds every step to three decimals
        seconds = best_time(lambda model=model: model.transform(sample), 7)
        task = f"PseAAC type {kind}, 25 lags, one protein of {len(sample[0])} residues"
        yield row(task, seconds, "propy3", found[kind]["seconds"], f"within {difference:.0e}")
    seconds = best_time(lambda: models["2"].transform(sequences))
    scaled = found["2"]["seconds"] * sum(map(len, sequences)) / sum(map(len, sample))
    task = f"PseAAC type 2, 25 lags, {len(sequences):,} proteins"
    yield row(task, seconds, "propy3 about", scaled, "peer extrapolated by residues")


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = [*selection_rows(), *pseaac_rows()]
    publish(
        "Filters and protein descriptors",
        "One core each, compilation excluded. The filters run on Golub's 72 samples, cut into "
        "three states beforehand so that both sides see the same data. propy3's type 2 takes two "
        "properties, so ours is given the same two; it rounds each step to three decimals.",
        rows,
    )
