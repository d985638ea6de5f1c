"""The papers' own recipes beside our defaults, and how much the defaults vary by seed."""

import numpy as np
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import evoray as er
from benchmarks.common import publish
from benchmarks.problems.public_data import read

SEEDS = range(5)
PAPER_EPNET = {"searcher": "paper", "fitness": "untrained", "restarts": 100, "momentum": 0}


def row(name, models, train, test):
    predictions = [model.fit(train.X, train.y).predict(test.X) for model in models]

    def scores(metric):
        values = [100 * metric(test.y, predicted) for predicted in predictions]
        spread = f" ({min(values):.1f} to {max(values):.1f})" if len(values) > 1 else ""
        return f"{np.mean(values):.1f}{spread}"

    return {
        "Model": name,
        "Accuracy, %": scores(accuracy_score),
        "Balanced accuracy, %": scores(balanced_accuracy_score),
    }


def golub_rows():
    sets = [read(f"golub_{part}") for part in ("train", "test")]
    for name, settings in ("defaults", {}), ("the paper's recipe", PAPER_EPNET | {"n_networks": 1}):
        models = [
            er.models.EPNetClassifier(**settings, random_state=seed, cluster="inline")
            for seed in SEEDS
        ]
        yield row(f"EPNet, {name}", models, *sets)


def memtype_rows():
    sets = [read(f"memtype_{part}") for part in ("train", "test")]
    models = [er.models.MembraneClassifier(random_state=seed) for seed in SEEDS]
    yield row("Membrane, defaults", models, *sets)
    for selector in None, "mrmr", "cfs":
        for classifier in "knn", "svm":
            model = er.models.MembraneClassifier("pseaac", selector, classifier)
            yield row(f"PseAAC, {selector or 'no selector'}, {classifier}", [model], *sets)


if __name__ == "__main__":
    publish(
        "The papers' recipes beside the defaults",
        "Each model is fitted on the published training set and scored on the independent one: "
        "Golub's 38 and 34 samples, then MemType-2L's 3,249 and 4,333 proteins. Models that draw "
        f"random numbers show the mean and range over {len(SEEDS)} seeds.",
        list(golub_rows()),
        list(memtype_rows()),
    )
