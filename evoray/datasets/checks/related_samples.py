"""Samples that are not independent: one patient's, one specimen's, or one batch's."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evoray.datasets.checks import similarity
from evoray.datasets.checks.association import differs_between, outcome_levels
from evoray.datasets.checks.batches import cannot_hold_out, confounding_batches, lies_in_one
from evoray.datasets.dataset import Dataset
from evoray.datasets.labels.columns import is_placeholder
from evoray.datasets.links import linked_sets
from evoray.datasets.names import PATIENT_ID, SAMPLE_ID, listed, matching, simplified
from evoray.errors import InputError

# Looser than for calling two samples duplicates: keeping strangers together does no harm.
# Among a few samples, strangers too stand in pairs.
RELATED_STEP, FEWEST_FOR_RELATED_STEP = 0.7, 20
FEWEST_GROUPS = 3
MOST_A_PATIENT, MOST_ID_PARTS = 10, 12
ALIKE_LEVEL = 0.01


def group_related(data: Dataset) -> Dataset:
    """`data` with the groups that cross-validation must keep whole, if there are any.

    A model that has seen a sample's twin, or its batch, recognises it, and so scores well on noise.
    """
    if data.groups is None:
        data = group_by_subject(data)
    elif data.groups.is_unique and data.groups.name not in data.sample_info:
        return data  # The user has said that every sample stands alone.
    for batches in confounding_batches(data):
        data = _group_by_batch(data, batches)
    return data


def group_by_subject(data: Dataset) -> Dataset:
    y, samples = outcome_levels(data).to_numpy(), data.X.index
    groups = _alone(samples)
    found = {"are alike enough to be replicates": _look_alikes(data)}
    if (patients := _patients(data)) is not None:
        groups = _joined(groups, patients.factorize()[0])
        data = _noting_sets(data, f"share a value of {patients.name!r}", patients.factorize()[0])
    elif (stems := _shared_stems(data)) is not None:
        found["have ids that seem to name one patient"] = stems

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
            data = _noting_sets(data, reason, codes)
        groups = joined
    return data if groups.is_unique else replace(data, groups=groups.astype("str"))


def _group_by_batch(data: Dataset, batches: pd.Series) -> Dataset:
    y, name = outcome_levels(data), batches.name
    outcomes = "classes" if data.outcome == "classes" else "outcomes"
    own = _alone(y.index) if data.groups is None else data.groups
    groups = _joined(pd.Series(own.factorize()[0], y.index, name="group"), batches.factorize()[0])
    if len(given_away := cannot_hold_out(batches, groups, y)):
        commonest = batches[y == given_away[0]].value_counts()
        raise InputError(
            f"the batches in {name!r} go with the {outcomes}: {commonest.iloc[0]} of the "
            f"{commonest.sum()} samples of {given_away[0]!r} are in batch {commonest.index[0]!r}. "
            "Whole batches cannot be held out, so an accuracy might measure the batch alone. Add "
            f"samples from other batches or, if it has no effect, overrule with `exclude={name!r}`"
        )
    if lies_in_one(groups, y).any():
        return data
    return replace(data, groups=groups.astype("str")).noting(
        f"the {outcomes} differ between the batches in {name!r}, so whole batches are held out "
        f"(`exclude={name!r}` overrules this)"
    )


def _alone(samples: pd.Index) -> pd.Series:
    return pd.Series(np.arange(len(samples)), samples, name="group")


def _noting_sets(data: Dataset, reason: str, codes: np.ndarray) -> Dataset:
    tied = data.X.index[pd.Index(codes).duplicated(keep=False) & (codes >= 0)]
    return data.noting(
        f"{len(tied):,} samples {reason}, so each set of them stays in one fold "
        f"(`groups=` overrules this): {listed(tied, 4)}"
    )


def _look_alikes(data: Dataset) -> np.ndarray:
    if data.kind == "sequences":
        return data.X["sequence"].factorize()[0]
    if len(data.X) > similarity.MOST_COMPARED:
        return np.arange(len(data.X))
    step = RELATED_STEP if len(data.X) >= FEWEST_FOR_RELATED_STEP else similarity.DUPLICATE_STEP
    return similarity.replicate_sets(data.X.to_numpy(), step)


def _patients(data: Dataset) -> pd.Series | None:
    info = data.sample_info.drop(
        columns=[outcome_levels(data).name, *data.outcome_columns], errors="ignore"
    )
    for name in info.columns[matching(simplified(info.columns), PATIENT_ID)]:
        patients = info[name].mask(is_placeholder(info[name]))
        if FEWEST_GROUPS <= patients.nunique() < patients.count():
            return patients
    return None


def _shared_stems(data: Dataset) -> np.ndarray | None:
    """The coarsest part of the ids that makes small sets whose members have like outcomes.

    Only such sets flatter a model: a tumour beside the same patient's normal tissue does not.
    """
    if data.kind != "table":
        return None
    info, y = data.sample_info, outcome_levels(data).factorize()[0]
    titles = info.columns[matching(simplified(info.columns), f"title|{SAMPLE_ID}")]
    chance = _pairs(y) / _pairs(0 * y)
    fitting = [
        codes
        for ids in (data.X.index, *(info[name] for name in titles))
        for codes in _stems(list(map(str, ids)))
        if max(2 * FEWEST_GROUPS, len(y) / MOST_A_PATIENT) <= codes.max() + 1 < len(y)
        and np.bincount(codes).max() <= 3 * max(np.median(np.bincount(codes)), 2)
        and (
            _pairs(codes * (y.max() + 1) + y) >= (1 + chance) / 2 * _pairs(codes)
            or (data.outcome != "classes" and differs_between(data, codes) < ALIKE_LEVEL)
        )
    ]
    return min(fitting, key=np.max, default=None)


def _stems(ids: list[str]) -> Iterator[np.ndarray]:
    """The sets that a beginning or an end of the ids makes, if it holds a number."""
    parts = [re.findall(r"\d+|[^\W\d_]+", each) for each in ids]
    for count in range(1, min(max(map(len, parts)), MOST_ID_PARTS)):
        for cut in slice(count), slice(-count), slice(count, None):
            stems = [" ".join(each[cut]) for each in parts]
            named = [s if re.search(r"\d", s) else f"#{i}" for i, s in enumerate(stems)]
            yield pd.Index(named).factorize()[0]


def _pairs(codes: np.ndarray) -> float:
    sizes = np.unique(codes, return_counts=True)[1]
    return float(sizes @ (sizes - 1))


def _joined(groups: pd.Series, codes: np.ndarray) -> pd.Series:
    """`groups`, merged wherever samples share a code; -1 is shared with none."""
    count, coded = len(groups), codes >= 0
    merged = linked_sets(2 * count, groups.to_numpy()[coded], count + codes[coded])
    return pd.Series(merged[groups].astype(int), groups.index, name=groups.name)
