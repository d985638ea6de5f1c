"""`read`: a file or an accession in, a Dataset out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd
import pyarrow as pa

from evoray.datasets import downloads
from evoray.datasets.annotations import read_annotation
from evoray.datasets.checks.covariates import KEPT, set_covariates_aside
from evoray.datasets.dataset import Dataset
from evoray.datasets.files import as_text, name_of, read_bytes
from evoray.datasets.formats import arff, cls, edges, fasta, frames, gct, geo, h5ad, maxquant
from evoray.datasets.labels.clinical import add_clinical
from evoray.datasets.labels.groups import find_cohorts, find_groups
from evoray.datasets.labels.labelling import label_samples
from evoray.datasets.labels.sample_sheet import read_labels
from evoray.datasets.names import listed
from evoray.datasets.request import Exclusions, Request
from evoray.datasets.scales import SCALES, detect_scale
from evoray.datasets.shared_genes import keep_shared
from evoray.datasets.sheets import read_names, split_sheet_name, typed_cells
from evoray.datasets.tables.delimited import read_cells
from evoray.datasets.tables.expression import read_table
from evoray.datasets.tables.layout import find_layout
from evoray.errors import InputError, check_choice

TEXT_FORMATS = {"geo": geo, "gct": gct, "arff": arff, "fasta": fasta}
FORMATS = ("table", "edges", *TEXT_FORMATS)


def read(
    path: str | Path | pd.DataFrame,
    labels: Any = None,
    target: str | int | None = None,
    *,
    outcome: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_values: str | int | None = None,
    clinical: str | Path | Iterable[str] | None = None,
    cohorts: str | None = None,
    groups: str | None = None,
    classes: str | Iterable[Any] | None = None,
    scale: str | None = None,
    genes_in: str | None = None,
    annotation: Any = None,
    shared_with: Any = None,
    shared_annotation: Any = None,
    exclude: str | Path | Iterable[str] | None = None,
    keep: str | Path | Iterable[str] | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    format: str | None = None,
    known_genes: Sequence[str] = (),
    known_outcome: Sequence[str] = (),
    known_clinical: Sequence[str] = (),
    keep_unlabelled: bool = False,
) -> Dataset:
    """Read an expression table, protein sequences or a network.

    Args:
        path: A file or fsspec URL, `GSE19161`, `openml:1104`, or a DataFrame.
        labels: A sample sheet (a file, DataFrame or Series), matched by sample id; or a CLS
            file or a list, in the order of the samples.
        target: The column or GEO characteristic that holds the classes, or the numbers to predict.
        outcome: "classes" or "numbers", for a `target` that could be either.
        time: For survival, the column of the follow-up time.
        event: For survival, the column that says how follow-up ended.
        event_values: The codes of `event` that mean an event, where that is not plain.
        clinical: Columns of the table or the sheet, numbers or text, that a panel always uses.
        cohorts: The column of each sample's batch or cohort. Studies leave out one at a time.
        groups: A column, or a regular expression that finds the patient in each sample id.
        classes: Keep only these classes.
        scale: "counts", "intensities", "proportions", "logged" or "other". Detected if not given.
        genes_in: "rows" or "columns". Detected if the table leaves no doubt.
        annotation: A table of probes and gene names, for `gene_names`.
        shared_with: Keep only the genes that this also has, by id or symbol: a second cohort,
            a platform's annotation, or a list of genes.
        shared_annotation: The annotation of that second cohort.
        exclude: Probes, columns or samples to drop: a file or names, with `*` for anything.
        keep: Numeric columns that models may use like genes, but do not log or normalise.
        sheet: The sheet of a workbook, or the layer of an h5ad file.
        decimal: "." or ",", for numbers such as 1,234 that could mean either.
        format: The file's format, as in `--format`. Detected from the content if not given.
        known_genes: Genes that the table should hold, which show its orientation and are kept.
        known_outcome: A model's target, or its time and event: the outcome, if none is named.
        known_clinical: A model's clinical variables, which are then not read as genes.
        keep_unlabelled: Keep samples that have no label, with NaN in `y`.
    """
    check_choice("`format=`", format, (None, *FORMATS))
    scale = scale and check_choice("scale", scale, SCALES)
    name, excluded = "the table", read_names(exclude)
    if not isinstance(path, pd.DataFrame):
        name = name_of(path)
        if download := downloads.fetch(str(path)):
            path, excluded = download.path, excluded + download.ignored
            target = (
                download.target if (target, time) == (None, None) and labels is None else target
            )
        path, named_sheet = split_sheet_name(path)
        sheet = sheet or named_sheet
    given, kept = read_labels(labels), read_names(keep)
    request = Request(
        name,
        None if target is None else str(target),
        groups,
        genes_in,
        decimal,
        sheet,
        Exclusions(excluded),
        known_genes,
        known_samples=given.to_numpy().ravel() if isinstance(given, pd.DataFrame) else (),
        sample_count=len(given) if isinstance(given, list) else None,
        labels_name=name_of(labels) if isinstance(labels, str | Path) else "the sample sheet",
        outcome=outcome,
        time=time,
        event=event,
        event_values=None if event_values is None else str(event_values),
        clinical=read_names(clinical),
        cohorts=cohorts,
        known_outcome=known_outcome,
        known_clinical=known_clinical,
    )
    try:
        data = _read_source(path, format, request)
    except MemoryError:
        raise InputError(f"{name} does not fit in this machine's memory") from None
    pa.default_memory_pool().release_unused()  # Arrow would keep twice the table's size.

    if data.kind != "network":
        data = label_samples(data, given, request, classes, keep_unlabelled)
    elif any(option is not None for option in (given, classes, *request.columns)):
        raise InputError(f"{name} is a network, which has no labels, classes or groups")
    if annotation is not None:
        data = _annotate(data, annotation, request)
    data = add_clinical(data, request)
    if cohorts is not None:
        data = replace(data, cohorts=find_cohorts(data, cohorts))
    if data.kind != "network" and len(excluded):
        dropped = request.exclusions.among(data.sample_info.columns)
        data = replace(data, sample_info=data.sample_info.loc[:, ~dropped])
    if exclude is not None and not request.exclusions.met:
        raise InputError(f"`exclude=` is no file, or names nothing in {name}: {listed(excluded)}")
    if absent := [column for column in kept if column not in data.X]:
        raise InputError(f"`keep=` names {listed(absent)}: not among the measurements of {name}")
    if data.kind == "table":
        data = set_covariates_aside(data, [*known_genes, *kept])
        genes = data.X.drop(columns=kept) if 0 < len(kept) < data.X.shape[1] else data.X
        data = replace(data, scale=scale or detect_scale(genes))
        data.X.attrs |= {KEPT: kept} if kept else {}
    if shared_with is not None or shared_annotation is not None:
        other = shared_annotation if shared_with is None else shared_with
        data = keep_shared(data, other, partial(read, annotation=shared_annotation), kept)
    if groups is not None:
        data = replace(data, groups=find_groups(data, groups))
    return data


def _read_source(path: str | pd.DataFrame, format: str | None, request: Request) -> Dataset:
    name = request.name
    if isinstance(path, pd.DataFrame):
        cells = frames.frame_cells(name, path)
    elif h5ad.recognises(path):
        return h5ad.read(path, request)
    elif typed := typed_cells(name, raw := read_bytes(path), request.sheet, "`sheet=NAME`"):
        cells = typed
    elif reader := _text_format(name, raw := as_text(name, raw), format):
        return reader.read(raw, request)
    else:
        cells = read_cells(name, raw)
    if format == "edges" or (format is None and edges.recognises(cells, request)):
        return edges.read_edges(cells, request)
    layout = find_layout(cells)
    return (maxquant.read if maxquant.recognises(layout) else read_table)(layout, request)


def _text_format(name: str, text: bytes, format: str | None) -> ModuleType | None:
    """The reader for a text, or None for a delimited table."""
    if format is not None:
        return TEXT_FORMATS.get(format)
    _refuse_lookalikes(name, text)
    return next((reader for reader in TEXT_FORMATS.values() if reader.recognises(text)), None)


def _refuse_lookalikes(name: str, text: bytes) -> None:
    if cls.recognises(name, text):
        raise InputError(f"{name} holds labels: give it as `labels=`, and its GCT file as the data")
    start = text[:200].lstrip().lower()
    if start.startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{name} is a web page or XML, not data: was its download refused?")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer: fetch the file with git lfs pull")
    if start.startswith((b"^database", b"^series", b"^dataset")):
        raise InputError(f"{name} is a GEO SOFT file: use the series matrix file instead")


def _annotate(data: Dataset, annotation: Any, request: Request) -> Dataset:
    names = read_annotation(annotation, data.X.columns)
    dropped = pd.Index(list(names))[request.exclusions.among(pd.Index(list(names.values())))]
    X = data.X.drop(columns=dropped) if len(dropped) else data.X
    return replace(data, X=X, gene_names=data.gene_names | names)
