"""Samples that are not independent: one patient's, or one specimen measured again."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evoray.datasets import similarity
from evoray.datasets.dataset import Dataset
from evoray.datasets.labels import NO_LABEL
from evoray.datasets.names import PATIENT_ID, listed, matching, simplified

# Looser than for calling two samples duplicates: keeping strangers together does no harm.
# Among a few samples, strangers too stand in pairs.
RELATED_STEP, FEWEST_FOR_RELATED_STEP = 0.7, 20
FEWEST_GROUPS = 3


def group_related(data: Dataset) -> Dataset:
    """`data` with groups for cross-validation, if it has none and some samples belong together.

    A model that has seen a sample's twin recognises it, and so scores well on pure noise.
    """
    if data.groups is not None:
        return data
    y, samples = data.require_labels().to_numpy(), data.X.index
    found = {"are alike enough to be replicates": _look_alikes(data)}
    if (patients := _patients(data)) is not None:
        found[f"share a value of {patients.name!r}"] = patients.factorize()[0]

    groups = pd.Series(np.arange(len(samples)), samples, name="group")
    for reason, codes in found.items():
        joined = _joined(groups, codes)
        units = joined.groupby(y).nunique()
        crowded = units.index[(units < FEWEST_GROUPS) & (units < groups.groupby(y).nunique())]
        if len(crowded):
            data = data.noting(
                f"samples of {listed(crowded)} {reason}, in too few sets to test one set on the "
                "others: the accuracy may not hold for new subjects"
            )
            codes = np.where(np.isin(y, crowded), -1, codes)
            joined = _joined(groups, codes)
        if joined.nunique() < groups.nunique():
            tied = samples[pd.Index(codes).duplicated(keep=False) & (codes >= 0)]
            data = data.noting(
                f"{len(tied):,} samples {reason}, so each set of them stays in one fold "
                f"(--groups overrules this): {listed(tied, 4)}"
            )
        groups = joined
    return data if groups.is_unique else replace(data, groups=groups.astype("str"))


def _look_alikes(data: Dataset) -> np.ndarray:
    if data.kind == "sequences":
        return data.X["sequence"].factorize()[0]
    if len(data.X) > similarity.MOST_COMPARED:
        return np.arange(len(data.X))
    step = RELATED_STEP if len(data.X) >= FEWEST_FOR_RELATED_STEP else similarity.DUPLICATE_STEP
    return similarity.replicate_sets(data.X.to_numpy(), step)


def _patients(data: Dataset) -> pd.Series | None:
    info = data.sample_info.drop(columns=[data.require_labels().name], errors="ignore")
    for name in info.columns[matching(simplified(info.columns), PATIENT_ID)]:
        patients = info[name].mask(info[name].str.lower().isin(NO_LABEL))
        if FEWEST_GROUPS <= patients.nunique() < patients.count():
            return patients
    return None


def _joined(groups: pd.Series, codes: np.ndarray) -> pd.Series:
    """`groups`, merged wherever samples share a code; -1 is shared with none."""
    count, coded = len(groups), codes >= 0
    merged = similarity.linked_sets(2 * count, groups.to_numpy()[coded], count + codes[coded])
    return pd.Series(merged[groups].astype(int), groups.index, name=groups.name)
