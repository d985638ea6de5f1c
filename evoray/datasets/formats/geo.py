"""GEO series matrix files: metadata lines, then a table of probes by samples."""

import csv
import re
from collections import defaultdict
from itertools import chain, count

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.request import Request
from evoray.datasets.tables.delimited import read_cells
from evoray.datasets.tables.layout import find_layout
from evoray.datasets.tables.matrices import build_table
from evoray.datasets.tables.numerals import read_numbers
from evoray.errors import InputError

BEGIN, END = b"!series_matrix_table_begin", b"!series_matrix_table_end"
KEPT_FIELDS = ("title", "source_name_ch1", "source_name_ch2", "description")
"""Other fields are kept if they differ between samples."""
OUTSIDE_BRACKETS = r"(?![^()\[\]]*[)\]].*:)"
"""As in the key `relapse (0: no; 1: yes)`."""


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
    # A line that starts no field goes on with a quoted cell.
    lines = re.split(r'\n(?="?!)', metadata.replace("\r", ""))
    lines = [line.strip().replace("\n", " ") for line in lines if re.match('"?!Sample_', line)]
    rows = [next(csv.reader([line], delimiter="\t")) for line in lines]
    order = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), samples.tolist())
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for field, *entries in rows:
        field = field.removeprefix("!Sample_").strip()
        is_keyed = field.startswith("characteristics")
        varies = len(set(entries) - {""}) > 1 and field != "geo_accession"
        if not (is_keyed or varies or field in KEPT_FIELDS):
            continue
        for sample, entry in zip(map(str.strip, order), entries, strict=False):
            for key, value in _characteristics(field, entry) if is_keyed else [(field, entry)]:
                names = chain([key], (f"{key}.{number}" for number in count(1)))
                columns[next(n for n in names if sample not in columns[n])][sample] = value.strip()
    return pd.DataFrame(columns, dtype="str").reindex(np.asarray(samples)).fillna("")


def _characteristics(field: str, entry: str) -> list[tuple[str, str]]:
    """`tissue: lung`; older series put several such pairs in a cell, or give no key."""
    channel = " (ch2)" if field.endswith("ch2") else ""
    parts = [part for part in re.split(f";{OUTSIDE_BRACKETS}", entry) if part.strip()]
    pairs = [re.split(f":{OUTSIDE_BRACKETS}", part, maxsplit=1) for part in parts]
    if any(len(pair) < 2 for pair in pairs):
        pairs = [re.split(f":{OUTSIDE_BRACKETS}", entry, maxsplit=1)]
    return [
        (pair[0].strip() + channel, pair[1]) if len(pair) > 1 else (field, pair[0])
        for pair in pairs
        if pair[0].strip()
    ]
