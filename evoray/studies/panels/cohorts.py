"""Several cohorts as one data set to train on."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.checks.batches import BATCH
from evoray.datasets.checks.covariates import covariate_columns
from evoray.datasets.dataset import Dataset
from evoray.datasets.names import PATIENT_ID, listed, made_distinct, matching, simplified
from evoray.datasets.reading import read
from evoray.datasets.shared_genes import keep_shared
from evoray.datasets.symbols import match_genes, symbols_of
from evoray.errors import InputError
from evoray.studies.validation.prediction.alignment import FEWEST_SAMPLES
from evoray.studies.validation.prediction.training_record import logged


def combine_cohorts(
    cohorts: Iterable[Dataset] | Mapping[str, Dataset], align: bool = True
) -> Dataset:
    """Join data sets into one, with the genes of the first that all have, by id or by symbol.

    Args:
        cohorts: The data sets.
        align: Log each as its scale needs, and then apply `align_cohorts`.
    """
    parts = list(cohorts.values() if isinstance(cohorts, Mapping) else cohorts)
    _check_alike(parts, align)
    names = [*map(str, cohorts)] if isinstance(cohorts, Mapping) else _names(parts)
    first, kept = parts[0], [*parts[0].X.columns[covariate_columns(parts[0].X)]]
    for other in parts[1:]:
        first = keep_shared(first, other, read, kept)
    tables = []
    for part in parts:
        match = match_genes(symbols_of(first), symbols_of(part))
        if not align and match.by_symbol.any():
            raise InputError(
                f"{part.source} has other probes than {first.source}: use `align=True`"
            )
        values = logged(part)[0] if align else part.X.to_numpy()
        tables.append(match.most_variable(values).take(values))

    cohort_of = np.repeat(names, [len(part.X) for part in parts])
    own_ids = pd.Series(np.concatenate([part.X.index for part in parts]), dtype="str")
    ids = pd.Index(own_ids if own_ids.is_unique else cohort_of + ":" + own_ids, name="sample")
    X = pd.DataFrame(np.vstack(tables), ids, first.X.columns, copy=False)
    X.attrs = first.X.attrs

    def joined(field: str) -> Any:
        values = [getattr(part, field) for part in parts]
        return None if values[0] is None else pd.concat(values).set_axis(ids)

    cohort = pd.Series(cohort_of, ids, dtype="str", name="file")
    if first.cohorts is not None:
        cohort += ":" + joined("cohorts")
    info = pd.concat([part.sample_info.reindex(part.X.index) for part in parts]).set_axis(ids)
    info = (
        info.fillna("") if own_ids.is_unique else info.fillna("").assign(subject_id=own_ids.array)
    )
    groups, notes = joined("groups"), [note for part in (first, *parts[1:]) for note in part.notes]
    for name in info.columns[matching(simplified(info.columns), f"{PATIENT_ID}|{BATCH}")]:
        info[name] = _told_apart(info[name], cohort_of, notes)
    data = replace(
        first,
        X=X,
        y=np.concatenate([part.y for part in parts])
        if first.outcome == "survival"
        else joined("y"),
        groups=None if groups is None else _told_apart(groups, cohort_of, notes),
        scale="logged" if align else first.scale,
        source=", ".join(part.source for part in parts),
        sample_info=info,
        notes=tuple(dict.fromkeys(notes)),
        question=max(part.question for part in parts),
        clinical=joined("clinical"),
        cohorts=cohort,
    )
    return align_cohorts(data) if align else data


def align_cohorts(data: Dataset) -> Dataset:
    """Return `data` with each gene, on a log scale, at the first cohort's mean and spread.

    The outcomes are not used. It assumes that the cohorts have a similar mix of outcomes.
    """
    if data.cohorts is None:
        raise InputError("`align=True` needs several files, or a column in `cohorts=`")
    sizes = data.cohorts.value_counts()
    if len(small := sizes.index[sizes < FEWEST_SAMPLES]):
        raise InputError(
            f"aligning takes each gene's mean and spread from {FEWEST_SAMPLES} or more samples of "
            f"a cohort, and {listed(small)} has fewer: use `align=False`, or leave it out"
        )
    values, cohort_of = logged(data)[0], data.cohorts.factorize()[0]
    by_cohort = pd.DataFrame(values, copy=False).groupby(cohort_of)
    means, spreads = by_cohort.mean(), by_cohort.std()
    spreads = spreads.where(spreads > 1e-9)
    # A gene that the first cohort lacks, or has constant, goes by the next.
    level, spread = (table.bfill().to_numpy()[0] for table in (means, spreads))
    aligned = (
        level + (values - means.to_numpy()[cohort_of]) * spread / spreads.to_numpy()[cohort_of]
    )
    kept = covariate_columns(data.X)
    aligned[:, kept] = data.X.iloc[:, kept]
    X = pd.DataFrame(aligned, data.X.index, data.X.columns, copy=False)
    X.attrs = data.X.attrs
    return replace(data, X=X, scale="other" if data.scale == "other" else "logged").noting(
        f"in each cohort, each gene was given the mean and spread that it has in "
        f"{data.cohorts.iloc[0]!r}, which assumes a like mix of outcomes (`align=False` does not)"
    )


def _check_alike(parts: list[Dataset], align: bool) -> None:
    if len(parts) < 2 or not all(getattr(part, "kind", None) == "table" for part in parts):
        raise InputError("cohorts to combine are two or more tables, from `er.datasets.read`")
    for part in parts:
        part.require_labels()
    aspects = {
        "kind of outcome (see `outcome=`)": lambda part: part.outcome,
        "scale (see `align=True`)": lambda part: align or part.scale,
        "having groups": lambda part: part.groups is not None,
        "having cohorts": lambda part: part.cohorts is not None,
        "clinical variables": lambda part: [] if part.clinical is None else sorted(part.clinical),
    }
    for name, aspect in aspects.items():
        if other := next((part for part in parts if aspect(part) != aspect(parts[0])), None):
            raise InputError(
                f"{parts[0].source} and {other.source} differ in {name}: "
                f"{aspect(parts[0])} and {aspect(other)}"
            )


def _names(parts: list[Dataset]) -> list[str]:
    stems = [part.source.split(".")[0] or "cohort" for part in parts]
    return made_distinct(pd.Index(stems, dtype="str")).tolist()


def _told_apart(ids: pd.Series, cohort_of: np.ndarray, notes: list[str]) -> pd.Series:
    """An id in two cohorts is one patient's, unless most recur: then each has its own numbering."""
    sets = [set(part) - {""} for _, part in ids.groupby(cohort_of)]
    counts = Counter(each for members in sets for each in members)
    if all(2 * sum(counts[each] > 1 for each in members) <= len(members) for members in sets):
        return ids
    notes.append(
        f"most ids such as {listed(ids, 2)} recur between files, and are taken to be unrelated"
    )
    return (cohort_of + ":" + ids).where(ids != "", "").rename(ids.name)
