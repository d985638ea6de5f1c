"""How often `evaluate`'s interval holds the accuracy of the model fitted to all samples."""

import numpy as np

import evoray as er
from benchmarks.common import publish

STUDIES = 150
METHOD = f"""
{STUDIES} made-up studies a row, each of 60 samples by 500 genes, five of which shift between two
classes. The truth is the balanced accuracy, on 3,000 new samples, of a `PanelClassifier` (forward
selection only) fitted to all 60. Coverage is the share of 95% intervals that hold it.
"""


def draw(rng, samples, shift):
    y = np.arange(samples) % 2
    X = rng.normal(size=(samples, 500))
    X[:, :5] += shift * y[:, None]
    return X, y


def measure(shift):
    rng, model = np.random.default_rng(0), er.models.PanelClassifier(budget=1, cluster="inline")
    new, studies = draw(rng, 3000, shift), []
    for _ in range(STUDIES):
        X, y = draw(rng, 60, shift)
        table = er.evaluate(model, X, y, cluster="inline").table
        studies.append([*table.loc["balanced_accuracy"], model.fit(X, y).score(*new)])
    value, low, high, truth = np.transpose(studies)
    return {
        "Shift (standard deviations)": shift,
        "Mean truth": f"{truth.mean():.3f}",
        "Mean estimate": f"{value.mean():.3f}",
        "Coverage": f"{((low <= truth) & (truth <= high)).mean():.2f}",
    }


if __name__ == "__main__":
    publish("Honesty of cross-validated accuracy", METHOD, [measure(s) for s in (0, 0.8, 1.5)])
