"""How time grows when one side of the input grows tenfold, and how long starting takes."""

import subprocess
import sys
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.base import clone

import evoray as er
from benchmarks.common import best_time, publish

TABLE = {"samples": 100, "genes": 5000, "classes": 2}
SEARCH = {"dim": 20, "budget": 5000}
MODELS = [
    "PanelClassifier",
    "SearchSelector",
    "MRMR",
    "CFS",
    "PPCA",
    "WienerFilter",
    "EPNetClassifier",
    "ShrinkageAutoencoderClassifier",
    "ParallelXGBClassifier",
    "HybridSVMClassifier",
    "MarkovClustering",
]


def fitting(name, samples, genes, classes):
    rng, y = np.random.default_rng(0), np.arange(samples) % classes
    X = rng.normal(size=(samples, genes))
    X[:, :100] += rng.normal(size=(classes, 100))[y]
    model = getattr(er.models, name)()
    fixed = {"cluster": "inline", "random_state": 0}
    model.set_params(**{key: fixed[key] for key in fixed.keys() & model.get_params().keys()})
    return lambda: clone(model).fit(X, y)


def searching(name, dim, budget):
    def rastrigin(x):
        shifted = x - x[:, :1] / 10 - 1
        return (shifted**2 - 10 * np.cos(2 * np.pi * shifted)).sum(axis=1)

    space = er.Box([-5] * dim, 5)
    return lambda: er.minimize(rastrigin, space, name, budget, seed=0, vectorized=True).history


def clustering(nodes):
    rng = np.random.default_rng(0)
    starts = np.arange(nodes).repeat(8)
    ends = starts // 25 * 25 + rng.integers(25, size=len(starts))
    ends[::8] = rng.integers(nodes, size=nodes)
    graph = sparse.csr_array((np.ones(len(starts)), (starts, ends)), (nodes, nodes))
    model = er.models.MarkovClustering(affinity="precomputed", cluster="inline")
    return partial(model.fit, graph + graph.T)


def row(label, make, usual):
    make(**usual)()  # Compiles.
    seconds = best_time(make(**usual), 2)
    grown = {side: best_time(make(**usual | {side: 10 * size}), 1) for side, size in usual.items()}
    factors = {f"10x {side}": f"{spent / seconds:.1f}x" for side, spent in grown.items()}
    return {"What": f"`{label}`", "Usual size, s": f"{seconds:.3f}"} | factors


def start(label, *arguments):
    run = partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
    return {"A new process": f"`{label}`", "Seconds": f"{best_time(run, 5):.2f}"}


def main():
    searchers = [name for name in er.searchers.names() if name != "tpe"]
    with er.cluster.limit_threads(1):
        publish(
            "Growth and start-up",
            """One core, made-up data, default settings. A fit's usual size is 100 samples by 5,000
genes in 2 classes; a search's, 5,000 evaluations of a vectorised Rastrigin function in 20
dimensions, with its history table (100 evaluations for `tpe`); a graph's, 10,000 nodes. Each other
column makes one of these ten times larger and gives the factor by which the time grows.
Principal components and nearest neighbours of wide data are quadratic in the samples.""",
            [row(name, partial(fitting, name), TABLE) for name in MODELS],
            [
                *(row(name, partial(searching, name), SEARCH) for name in searchers),
                row("tpe", partial(searching, "tpe"), SEARCH | {"budget": 100}),
            ],
            [row("MarkovClustering", clustering, {"nodes": 10_000})],
            [
                start("import evoray", "-c", "import evoray"),
                start("evoray --help", "-m", "evoray", "--help"),
            ],
        )


if __name__ == "__main__":
    main()
