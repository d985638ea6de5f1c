"""A whole SearchSelector.fit, by the candidate, against cross_val_score."""

import time

import numpy as np
from sklearn.model_selection import cross_val_score

from benchmarks.common import best_time, publish
from evoray.cluster import limit_threads
from evoray.models import SearchSelector

# Samples, features, classes, budget.
SHAPES = [(72, 7129, 2, 3000), (720, 20_000, 4, 3000), (2876, 170, 6, 120)]
SAMPLED = 12
METHOD = f"""
Time for each evaluated candidate of at most 20 features, 5 folds, one core, on made-up data. Ours
is a whole `SearchSelector.fit` (checks, ranking, search and history included; kernels already
compiled) divided by its evaluations. scikit-learn's is `cross_val_score` on {SAMPLED} of the same
candidates and folds. "Difference" is the largest gap between the two scores: liblinear stops
early, where our SVM is solved exactly.
"""


def measure(samples, features, classes, budget, fitness, regression=False):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(samples) % classes)
    X = rng.normal(size=(samples, features))
    X[:, :30] += 0.4 * rng.normal(size=(classes, 30))[y]
    y = X[:, :30].sum(axis=1) + rng.normal(size=samples) if regression else y
    selector = SearchSelector(fitness=fitness, budget=2, cluster="inline").fit(X[:, :30], y)
    selector.set_params(budget=budget)
    ours = best_time(lambda: selector.fit(X, y), 3 if samples < 100 else 1) / budget

    rows = np.linspace(0, budget - 1, SAMPLED).astype(int)
    folds = {"cv": selector.splits_, "scoring": "r2" if regression else "balanced_accuracy"}
    times, scores = [], []
    for subset in selector.subsets_[rows]:
        start = time.perf_counter()
        scores.append(cross_val_score(selector.estimator_, X[:, subset[subset >= 0]], y, **folds))
        times.append(time.perf_counter() - start)
    peer = np.median(times)
    return {
        "Data": f"{samples:,} x {features:,}, "
        + ("numbers" if regression else f"{classes} classes"),
        "Fitness": fitness,
        "Budget": budget,
        "evoray (ms)": f"{ours * 1e3:.3f}",
        "cross_val_score (ms)": f"{peer * 1e3:.1f}",
        "Speed-up": f"{peer / ours:.0f}x",
        "Difference": f"{abs(np.mean(scores, axis=1) - selector.scores_[rows]).max():.4f}",
    }


def main():
    with limit_threads(1):
        rows = [measure(*shape, name) for shape in SHAPES for name in ("ridge", "knn", "svm")]
        rows += [measure(*shape, "ridge", regression=True) for shape in SHAPES]
    publish("Wrapper feature selection", METHOD, rows)


if __name__ == "__main__":
    main()
