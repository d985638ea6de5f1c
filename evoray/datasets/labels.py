"""Giving samples their classes and groups, from columns, sample sheets and CLS files."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset, class_columns, how_to_label
from evoray.datasets.files import as_text, name_of, read_bytes
from evoray.datasets.formats import cls
from evoray.datasets.names import (
    LABEL,
    find_name,
    listed,
    loosened,
    matching,
    simplified,
    stems,
    text_index,
)
from evoray.datasets.request import Request
from evoray.datasets.sheets import read_sheet, split_sheet_name, with_header_as_row
from evoray.datasets.tables.matrices import ROW_NUMBER
from evoray.errors import InputError

# Fewer than for values: "none", "null" and "-" are classes in real studies.
PLACEHOLDER = (
    r"|na|n/a|n\.a\.|nan|<na>|#n/a|\?|'?--+|\[(discrepancy|completed|pending)\]"
    r"|[\[(<]?(unknown|missing|unspecified|not[ _](available|applicable|reported|evaluated"
    r"|specified|determined|recorded|collected|provided|assessed))[\])>]?"
)
TCGA_PATIENT = r"TCGA[-.]\w+[-.]\w+"
# Sample types from 10 on are normal tissue, blood and controls.
TCGA_NORMAL = rf".*{TCGA_PATIENT}[-.][12]\d([A-Z].*|[-.].*)?"


def is_placeholder(values: pd.Series) -> np.ndarray:
    return matching(text_index(values).str.lower(), PLACEHOLDER)


def read_labels(source: Any) -> pd.DataFrame | list[str] | None:
    """A sheet to match by id, or labels in the order of the samples."""
    if source is None:
        return None
    if isinstance(source, str | Path):
        path = split_sheet_name(source)[0]
        raw = read_bytes(path)
        if cls.recognises(path, raw):
            return cls.read_cls(name_of(path), as_text(name_of(path), raw).decode())
        return read_sheet(source, raw)
    if isinstance(source, pd.DataFrame | pd.Series | dict):
        return read_sheet(source)
    return text_index(source).tolist()


def label_samples(
    data: Dataset,
    labels: pd.DataFrame | list[str] | None,
    request: Request,
    classes: str | Iterable[Any] | None,
    keep_unlabelled: bool,
) -> Dataset:
    """Set `y`, and keep the samples that are wanted and usable."""
    added = None
    if isinstance(labels, list):
        if len(labels) != len(data.X):
            raise InputError(f"{len(labels)} labels for the {len(data.X)} samples of {data.source}")
        added = pd.DataFrame({"label": labels}, data.X.index, dtype="str")
    data = _drop_unusable(data, request)
    if isinstance(labels, pd.DataFrame):
        added = _match_sheet(data, labels, request)
    if added is not None:
        own = data.sample_info.drop(columns=added.columns, errors="ignore")
        data = replace(data, y=None, sample_info=pd.concat([added.loc[own.index], own], axis=1))
    data = _choose_target(data, request, None if added is None else added.columns)
    return _keep_classes(data, classes, keep_unlabelled)


def _drop_unusable(data: Dataset, request: Request) -> Dataset:
    blank = data.X.iloc[:, 0].isna().to_numpy(copy=True)
    if blank.any():
        blank[blank] = data.X[blank].isna().all(axis=1)
    if blank.all():
        raise InputError(f"{data.source} holds no expression values: every cell is empty")
    if blank.any():
        data = data.noting(f"left out samples with no values: {listed(data.X.index[blank])}")
    kept = ~blank & ~request.exclusions.among(data.X.index)
    if not kept.any():
        raise InputError(f"`exclude=` leaves nothing of {data.source}")
    return data.subset(kept)


def _match_sheet(data: Dataset, sheet: pd.DataFrame, request: Request) -> pd.DataFrame:
    """The sheet's row for each sample, through the pair of id columns that share the most."""
    samples, info = data.X.index, data.sample_info
    own_ids = [samples, *(pd.Index(info[name]) for name in info if info[name].is_unique)]

    def shared(pair: tuple[pd.Index, int]) -> tuple[int, int]:
        ids, keys = pair[0], pd.Index(sheet.iloc[:, pair[1]])
        if 2 * keys.nunique() <= min(len(keys), len(ids)) and len(keys) > len(ids) / 2:
            return 0, 0  # Classes such as 1 and 2 are not ids, even where samples are numbered.
        return loosened(ids).isin(loosened(keys)).sum(), ids.isin(keys).sum()

    ids, key = max(product(own_ids, range(sheet.shape[1])), key=shared)
    if not shared((ids, key))[0]:
        ids, key = max(product([samples, *stems(samples)], range(sheet.shape[1])), key=shared)
    loose, exact = shared((ids, key))
    if samples.name == ROW_NUMBER and (not loose or (ids is samples and exact < len(samples))):
        return _match_in_order(data, sheet)
    if not loose:
        raise InputError(
            f"no column of the sample sheet ({listed(sheet.columns)}) holds the sample ids of "
            f"{data.source} ({listed(samples, 3)}); labels are matched by id, never by position"
        )
    if loosened(sheet.columns)[key] in loosened(ids):
        sheet = with_header_as_row(sheet)
    sheet = _without_lanes(sheet[sheet.iloc[:, key] != ""], key, request).drop_duplicates()
    written = keys = pd.Index(sheet.iloc[:, key])
    if loose > exact and loosened(ids).nunique() == ids.nunique():
        ids, keys = loosened(ids), loosened(keys)
    if (twice := keys.duplicated() & keys.isin(ids)).any():
        raise InputError(f"the sample sheet has differing rows for {listed(written[twice])}")
    absent, unused = ~ids.isin(keys), ~keys.isin(ids)
    if absent.any() and unused.any():
        raise InputError(
            f"the sample sheet has no row for {listed(samples[absent])}, but has "
            f"{listed(written[unused])}: correct the ids, or drop those samples with `exclude=`"
        )
    rest = sheet.drop(columns=sheet.columns[key]).set_axis(keys)[~unused]
    rows = rest.reindex(ids, fill_value="").set_axis(samples)
    # What a sheet of patients says is about their tumours.
    rows.loc[matching(samples, TCGA_NORMAL) & matching(ids, f"(?i:{TCGA_PATIENT})")] = ""
    return rows


def _without_lanes(sheet: pd.DataFrame, key: int, request: Request) -> pd.DataFrame:
    """A sequencing sheet has a row a lane: blank what differs between them and is not wanted."""
    if request.target is None or sheet.iloc[:, key].is_unique:
        return sheet
    varies = sheet.groupby(sheet.iloc[:, key].to_numpy()).nunique().max() > 1
    wanted = {find_name(sheet.columns, name) for name in (request.target, request.groups)} - {None}
    return sheet.assign(
        **{name: "" for at, name in enumerate(sheet) if varies[name] and at not in wanted}
    )


def _match_in_order(data: Dataset, sheet: pd.DataFrame) -> pd.DataFrame:
    """For data that have no ids."""
    samples, info = data.X.index, data.sample_info
    if len(sheet) + 1 == len(samples) and sheet.columns[-1] in set(sheet.iloc[:, -1]):
        sheet = with_header_as_row(sheet)
    in_order = (
        f"{data.source} has no sample ids, so its {len(samples)} samples are matched in order"
    )
    if len(sheet) != len(samples):
        raise InputError(f"{in_order}, but the sample sheet has {len(sheet)} rows")
    for name in sheet.columns.intersection(info.columns):
        if sheet[name].tolist() != info[name].tolist():
            raise InputError(f"{in_order}, but the sample sheet differs from it in {name!r}")
    return sheet.set_axis(samples)


def _choose_target(data: Dataset, request: Request, among: pd.Index | None) -> Dataset:
    """Set `y`. With no target named, only a column that leaves no doubt is taken.

    `among` are the columns that came as labels: one of them has to be chosen.
    """
    info, target = data.sample_info, request.target
    if target is not None:
        if (position := find_name(info.columns, target)) is None:
            holder = data.source if among is None else request.labels_name
            raise InputError(f"{holder} has no column {target!r}: {how_to_label(info)}")
        return replace(data, y=info.iloc[:, position])
    if data.y is not None:
        return data
    offered = info if among is None else info[among]
    named = offered.columns[matching(simplified(offered.columns), LABEL)]
    if len(named) > 1 and "label" in named:
        named = pd.Index(["label"])
    if len(named) == 1:
        return replace(data, y=info[named[0]])
    if among is None:
        return data
    candidates = list(among) if len(among) == 1 else class_columns(offered)
    candidates = [name for name in candidates if name != request.groups]
    if len(candidates) != 1:
        raise InputError(f"the sample sheet leaves the classes open: {how_to_label(offered)}")
    data = replace(data, y=info[candidates[0]])
    return data.noting(f"the classes come from {candidates[0]!r}") if len(among) > 1 else data


def _keep_classes(data: Dataset, classes: str | Iterable[Any] | None, unlabelled: bool) -> Dataset:
    """Tidy the labels, and keep the samples of the wanted classes."""
    if data.y is None and classes is None:
        return data
    y, notes = _tidy(data.require_labels())
    present = y.dropna().unique().tolist()
    if not present and classes is None:
        return replace(data, y=None)
    keep = y.notna() | unlabelled
    if classes is not None:
        keep = y.isin(_wanted_classes(classes, present))
    elif not keep.all():
        notes.append(f"left out {(~keep).sum()} samples with no label: {listed(y.index[~keep])}")
    return replace(data, y=y).noting(*notes).subset(keep.to_numpy())


def _wanted_classes(classes: str | Iterable[Any], present: list[str]) -> list[str]:
    if isinstance(classes, str):
        # A class may have a comma in its name.
        known = "|".join(map(re.escape, sorted(present, key=len, reverse=True)))
        classes = re.findall(rf"\s*({known}|[^,]+?)\s*(?:,|$)", classes)
    wanted = [str(name) for name in classes]
    if not wanted or (unknown := [name for name in wanted if name not in present]):
        named = listed(unknown) if wanted else "no class"
        raise InputError(f"`classes=` names {named}, but the classes are {listed(present, 20)}")
    return wanted


def _tidy(y: pd.Series) -> tuple[pd.Series, list[str]]:
    y = y.str.normalize("NFKC").str.replace(r"[\s\x00-\x1f]+", " ", regex=True)
    y = y.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    y = y.mask(is_placeholder(y))
    usual: dict[str, str] = {}
    labels = y.value_counts().index
    # Case tells genotypes such as Aa and AA apart, but not Tumor and tumor.
    respelled = {
        label: usual[key]
        for label, key in zip(labels, labels.str.lower().str.rstrip("."), strict=True)
        if len(key) > 2 and usual.setdefault(key, label) != label
    }
    notes = [f"the label {label!r} is read as {same!r}" for label, same in respelled.items()]
    return y.replace(respelled), notes


def find_groups(data: Dataset, groups: str) -> pd.Series:
    """Each sample's group, from a column or from a pattern in its id."""
    info, samples = data.sample_info, data.X.index
    if (position := find_name(info.columns, groups)) is not None:
        found = info.iloc[:, position]
        if (empty := is_placeholder(found)).any():
            raise InputError(f"the column {groups!r} gives no group for {listed(samples[empty])}")
        return found
    not_a_column = f"`groups=` {groups!r} is not a column ({listed(info.columns, 10) or 'none'})"
    try:
        pattern = re.compile(groups)
    except re.error as error:
        raise InputError(f"{not_a_column}, nor a regular expression: {error}") from error
    matches = [pattern.search(sample) for sample in samples]
    names = [match and match[1 if pattern.groups else 0] for match in matches]
    if unmatched := [sample for sample, name in zip(samples, names, strict=True) if not name]:
        raise InputError(f"{not_a_column}, and as a pattern it misses {listed(unmatched)}")
    return pd.Series(names, samples, dtype="str", name="group")
