import numpy as np


def genes(seed=0, samples=60, classes=3):
    y = np.arange(samples) % classes
    X = np.random.default_rng(seed).normal(size=(samples, 100))
    return X + 2 * (np.arange(100) % 5 == y[:, None]), y
