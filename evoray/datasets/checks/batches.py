"""Batches that go with the classes, so that a model could score well by knowing the batch."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from evoray.datasets.dataset import Dataset
from evoray.datasets.labels import is_placeholder
from evoray.datasets.names import matching, simplified

BATCH = (
    ".*(batch|plate|flowcell|scandate|rundate).*|(seq|sequencing|source|study|collection)?"
    "(run|lane|chip|slide|site|cent(re|er)|hospital|lab|study|cohort|dataset|platform)(id|no|name)?"
)
LEVEL = 0.05
TELLING = 0.3
"""Batches tell a class if this share of its samples would have to move to match the others'."""
LARGEST_SHARE = 0.8
"""A batch with more of a class than this leaves too little to learn from when it is held out."""


def confounding_batches(data: Dataset) -> Iterator[pd.Series]:
    """The columns of batches whose classes differ by more than chance."""
    y = data.require_labels()
    info = data.sample_info.drop(columns=[y.name], errors="ignore")
    for name in info.columns[matching(simplified(info.columns), BATCH)]:
        batches = info[name].mask(is_placeholder(info[name]))
        if 2 <= batches.nunique() <= batches.count() / 2 and not (batches == y).all():
            counts = pd.crosstab(batches, y).to_numpy()
            expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
            freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
            if freedom and chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) < LEVEL:
                yield batches


def cannot_hold_out(batches: pd.Series, groups: pd.Series, y: pd.Series) -> pd.Index:
    """The classes that the batches give away, and that lie nearly whole in one of `groups`."""
    counts = pd.crosstab(batches.fillna(""), y)
    others = counts.rsub(counts.sum(axis=1), axis=0)
    distances = (counts / counts.sum() - others / others.sum()).abs().sum() / 2
    return distances.index[(distances >= TELLING) & lies_in_one(groups, y)]


def lies_in_one(groups: pd.Series, y: pd.Series) -> pd.Series:
    counts = pd.crosstab(groups, y)
    return (counts.max() > LARGEST_SHARE * counts.sum()) | (counts.sum() - counts.max() < 2)
