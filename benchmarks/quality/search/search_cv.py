"""EvoSearchCV beside RandomizedSearchCV and sklearn-genetic-opt's GASearchCV."""

import json
import tempfile
import warnings
from functools import partial

import numpy as np
from scipy.stats import loguniform
from sklearn.model_selection import RandomizedSearchCV
from sklearn.svm import SVC

from benchmarks.common import publish, run_peer
from benchmarks.quality.search.tuning import tables
from evoray.models import EvoSearchCV

RANGES = {"C": (1e-3, 1e4), "gamma": (1e-6, 1e2)}
CANDIDATES, SEEDS = 40, 5


def best_scores(make, data, candidates):
    space = {name: loguniform(*ends) for name, ends in RANGES.items()}
    search = partial(make, SVC(max_iter=2000), space, n_iter=candidates, cv=3, refit=False)
    return [
        [search(random_state=seed).fit(X, y).best_score_ for seed in range(SEEDS)]
        for X, y in data.values()
    ]


def main():
    warnings.simplefilter("ignore")
    data = {name: (X, y) for name, X, y in tables()}
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *map(np.column_stack, data.values()))
        settings = json.dumps([RANGES, CANDIDATES, SEEDS])
        genetic = run_peer("genetic", "genetic_search.py", file.name, settings)
    ours = partial(EvoSearchCV, cluster="inline")
    found = {
        ("EvoSearchCV", CANDIDATES // 2): best_scores(ours, data, CANDIDATES // 2),
        ("EvoSearchCV", CANDIDATES): best_scores(ours, data, CANDIDATES),
        ("RandomizedSearchCV", CANDIDATES): best_scores(RandomizedSearchCV, data, CANDIDATES),
        ("GASearchCV", CANDIDATES): genetic,
    }
    rows = []
    for (name, candidates), scores in found.items():
        means = dict(zip(data, np.mean(scores, axis=1), strict=True)) | {"mean": np.mean(scores)}
        cells = {table: f"{100 * score:.2f}" for table, score in means.items()}
        rows.append({"Search": name, "Candidates": candidates} | cells)
    publish(
        "EvoSearchCV",
        f"The best 3-fold accuracy found for an RBF SVM's C and gamma, mean of {SEEDS} seeds. "
        "This is the search's own score, not accuracy on new samples. GASearchCV has a population "
        "of 10, and its repeated candidates are not counted.",
        rows,
    )


if __name__ == "__main__":
    main()
