"""Made-up expression tables whose first genes tell the classes apart."""

import numpy as np
import pandas as pd


def planted(samples=60, genes=200, informative=5, classes=2, shift=2.0, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % classes
    X = rng.normal(size=(samples, genes))
    for gene in range(informative):
        X[:, gene] += shift * (y == (gene + 1) % classes)
    return X, y


def as_frame(X):
    return pd.DataFrame(
        X, [f"s{i}" for i in range(len(X))], [f"g{i}" for i in range(X.shape[1])]
    ).rename_axis("sample")


def patients(count=20, each=3, genes=300, seed=0):
    """Near-copies of each patient and no real signal: only a leak can score above chance."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(count), each)
    X = rng.normal(size=(count, genes))[groups] + 0.05 * rng.normal(size=(count * each, genes))
    return X, groups % 2, groups
