"""Markov clustering beside the `mcl` program (Debian: apt-get install mcl)."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import evoray as er
from benchmarks.common import DATA, best_time, publish
from evoray.models.clustering.neighbours import neighbour_graph

METHOD = """
Inflation 2, one core each, defaults otherwise. `mcl` is timed as a program, so its time includes
reading the edge list. Beside it stand `MarkovClustering.fit`, the same with `er.datasets.read`,
and the whole `evoray discover` command, which also starts Python; kernels are already compiled.
The adjusted Rand index (ARI) compares the two clusterings.
"""


def random_edges(rng, sources, targets):
    ends = np.unique(np.sort(np.column_stack([sources, targets])[sources != targets]), axis=0)
    names = rng.permutation(ends.max() + 1)[ends]
    return names[:, 0], names[:, 1], rng.uniform(0.3, 1, len(ends))


def planted(rng, nodes=20_000, size=40):
    inside = rng.integers(nodes, size=nodes * 11)
    partners = inside // size * size + rng.integers(size, size=len(inside))
    sources, targets = rng.integers(nodes, size=(2, int(nodes * 2.2)))
    return random_edges(rng, np.r_[inside, sources], np.r_[partners, targets])


def hubs(rng, nodes=10_000):
    pull = (np.arange(nodes) + 5.0) ** -0.7
    return random_edges(rng, *rng.choice(nodes, (2, nodes * 4), p=pull / pull.sum()))


def nearest_neighbours(rng):
    points, _ = make_blobs(8000, 10, centers=25, random_state=int(rng.integers(1000)))
    graph = neighbour_graph(points, 15).tocoo()
    return graph.row, graph.col, graph.data


def measure(name, path):
    start = time.perf_counter()
    lines = subprocess.check_output(["mcl", path, "--abc", "-V", "all", "-o", "-"], text=True)
    peer = time.perf_counter() - start
    theirs = {node: n for n, line in enumerate(lines.splitlines()) for node in line.split()}

    model = er.models.MarkovClustering(affinity="precomputed", cluster="inline")
    network = er.datasets.read(path)
    fit = best_time(lambda: model.fit(network.graph))
    both = fit + best_time(lambda: er.datasets.read(path))
    command = [sys.executable, "-m", "evoray", "discover", path, "--cluster", "inline"]
    whole = best_time(lambda: subprocess.check_output(command), 1)
    agreement = adjusted_rand_score([theirs[node] for node in network.nodes], model.labels_)
    return {
        "Graph": name,
        "Nodes": f"{len(network.nodes):,}",
        "Edges": f"{network.graph.nnz // 2:,}",
        "`mcl`": f"{peer:.2f} s",
        "Fit": f"{fit:.3f} s ({peer / fit:.1f}x)",
        "Read and fit": f"{both:.3f} s ({peer / both:.1f}x)",
        "Command": f"{whole:.2f} s ({peer / whole:.2g}x)",
        "ARI": f"{agreement:.4f}",
        "Clusters (`mcl`)": f"{model.n_clusters_:,} ({len(lines.splitlines()):,})",
    }


def main():
    rng, rows = np.random.default_rng(7), []
    made = {"Planted groups": planted, "Hubs": hubs, "Nearest neighbours": nearest_neighbours}
    with tempfile.TemporaryDirectory() as folder:
        for name, make in made.items():
            sources, targets, weights = make(rng)
            edges = pd.DataFrame({"source": sources, "target": targets}).map("n{}".format)
            path = Path(folder) / "edges.txt"
            edges.assign(weight=weights.round(4)).to_csv(path, sep="\t", header=False, index=False)
            rows.append(measure(name, path))
    rows.append(measure("Yeast, Collins", DATA / "formats/collins2007.txt"))
    rows.append(measure("Yeast, Krogan", DATA / "formats/krogan2006_core.txt"))
    publish("Markov clustering", METHOD, rows)


if __name__ == "__main__":
    main()
