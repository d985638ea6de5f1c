"""GEO series matrix files: metadata lines, then a table of probes by samples."""

import csv
import re

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.delimited import read_cells
from evoray.datasets.layout import find_layout
from evoray.datasets.matrices import build_table
from evoray.datasets.numerals import read_numbers
from evoray.datasets.request import Request
from evoray.errors import InputError

BEGIN, END = b"!series_matrix_table_begin", b"!series_matrix_table_end"
KEPT_FIELDS = ("title", "source_name_ch1", "source_name_ch2", "description")


def recognises(text: bytes) -> bool:
    return bool(re.match(rb'\s*"?!(Series_|Sample_|series_matrix)', text[:4096]))


def read(text: bytes, request: Request) -> Dataset:
    name = request.name
    begin, end = text.find(BEGIN), text.rfind(END)
    if not 0 <= begin < end:
        raise InputError(f"{name} is cut short: it lacks {(BEGIN if begin < 0 else END).decode()}")
    start = text.index(b"\n", begin) + 1
    table = text[start : text.rfind(b"\n", 0, end) + 1]
    if not re.search(rb"\S[^\n]*\n\s*\S", table[:10_000_000]):
        raise InputError(
            f"{name} holds no expression values. For sequencing studies GEO keeps them in the "
            "series' supplementary files: download the table of counts and read that"
        )
    cells = read_cells(name, table, "\t", first_line=text.count(b"\n", 0, start) + 1)
    layout = find_layout(cells, header=True)
    probes, samples = layout.column(0), layout.names[1:]
    kept = ~request.exclusions.among(probes)
    values = read_numbers(cells, layout.rows[kept], layout.columns[1:], request.decimal or ".")
    info = _sample_info(text[:begin].decode(), samples)
    return build_table(request, values.T, samples, probes[kept], "rows", info)


def _sample_info(metadata: str, samples: pd.Index) -> pd.DataFrame:
    """A column a characteristic. Each cell carries its own key, since rows need not line up."""
    lines = [line for line in metadata.split("\n") if line.lstrip('"').startswith("!Sample_")]
    rows = [next(csv.reader([line.replace("\r", "")], delimiter="\t")) for line in lines]
    order = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), samples.tolist())
    columns: dict[str, dict[str, str]] = {}
    for field, *entries in rows:
        field = field.removeprefix("!Sample_").strip()
        for sample, entry in zip(order, entries, strict=False):
            if field.startswith("characteristics"):
                for key, value in _characteristics(field, entry):
                    columns.setdefault(key, {}).setdefault(sample.strip(), value)
            elif field in KEPT_FIELDS:
                columns.setdefault(field, {}).setdefault(sample.strip(), entry.strip())
    return pd.DataFrame(columns, dtype="str").reindex(np.asarray(samples)).fillna("")


def _characteristics(field: str, entry: str) -> list[tuple[str, str]]:
    """`tissue: lung`; older series put several such pairs in a cell, or give no key."""
    channel = " (ch2)" if field.endswith("ch2") else ""
    parts = entry.split(";")
    pairs = [part.partition(":") for part in (parts if all(":" in p for p in parts) else [entry])]
    return [
        (key.strip() + channel, value.strip()) if colon else (field, key.strip())
        for key, colon, value in pairs
        if key.strip()
    ]
