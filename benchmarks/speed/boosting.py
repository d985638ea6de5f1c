"""The whole parallel XGBoost method beside one default XGBoost fit."""

import multiprocessing
import resource
import time

import numpy as np
import xgboost
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline

from benchmarks.common import publish
from evoray.models import ParallelXGBClassifier

METHOD = """
`ParallelXGBClassifier()` (scaling, screening, ranking and six levels) beside one
`XGBClassifier()`, each on one core in a process of its own. The fair peer is XGBoost on 500 genes
screened by a t-test, as ours are; beside XGBoost on all genes, the gain is mostly the screening's.
The data are made up, in the shapes of the paper's GSE30219 and GSE74706, with 100 genes shifted by
1.5 standard deviations in the rare class. Memory is the process's peak, data and imports included.
Balanced accuracy is measured on 200 new samples.
"""
SHAPES = [(307, 14, 54_675), (36, 18, 34_182)]
MODELS = {
    "XGBoost, screened": lambda: make_pipeline(SelectKBest(k=500), xgboost.XGBClassifier(n_jobs=1)),
    "XGBoost, all genes": lambda: xgboost.XGBClassifier(n_jobs=1),
    "evoray": lambda: ParallelXGBClassifier(cluster="inline"),
}


def cohort(seed, samples, rare, genes):
    values = np.random.default_rng(seed).normal(8, 1, (samples, genes))
    values[:rare, :: genes // 100 + 1] += 1.5
    return values, (np.arange(samples) < rare).astype(int)


def measure(name, shape):
    values, labels = cohort(0, *shape)
    start = time.perf_counter()
    model = MODELS[name]().fit(values, labels)
    seconds = time.perf_counter() - start
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    values, labels = cohort(1, 200, 100, shape[2])
    return seconds, gigabytes, balanced_accuracy_score(labels, model.predict(values))


def main():
    rows = []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for shape in SHAPES:
            results = {name: pool.apply(measure, (name, shape)) for name in MODELS}
            rows += [
                {
                    "Samples x genes": f"{shape[0]} x {shape[2]:,}",
                    "Model": name,
                    "Fit": f"{seconds:.2f} s",
                    "Speed": f"{results['XGBoost, screened'][0] / seconds:.2g}x",
                    "Memory": f"{gigabytes:.2f} GB",
                    "Balanced accuracy": f"{accuracy:.3f}",
                }
                for name, (seconds, gigabytes, accuracy) in results.items()
            ]
    publish("Parallel XGBoost", METHOD, rows)


if __name__ == "__main__":
    main()
