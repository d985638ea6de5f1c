"""GenePattern's GCT files, versions 1.2 and 1.3."""

import re

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.request import Request
from evoray.datasets.tables.delimited import read_cells
from evoray.datasets.tables.matrices import build_table, pick_gene_names
from evoray.datasets.tables.numerals import read_numbers
from evoray.errors import InputError


def recognises(text: bytes) -> bool:
    return bool(re.match(rb'\s*"?#1[.,][23]\b', text[:4096]))


def read(text: bytes, request: Request) -> Dataset:
    name = request.name
    cells = read_cells(name, text)
    rows = np.flatnonzero(cells.kinds.any(axis=1))
    sizes = cells.values[rows[1], cells.kinds[rows[1]] > 0] if len(rows) > 2 else np.empty(0)
    if len(sizes) not in (2, 4) or not (sizes >= 0).all():
        raise InputError(f"{name}: a GCT file's second line gives its numbers of rows and columns")
    genes, samples, gene_fields, sample_fields = (*map(int, sizes), 1, 0)[:4]

    header, about, body = rows[2], rows[3 : 3 + sample_fields], rows[3 + sample_fields :]
    width = np.flatnonzero(cells.kinds[header])[-1] + 1
    if (len(body), width - 1 - gene_fields) != (genes, samples):
        raise InputError(
            f"{name} announces {genes:,} genes and {samples:,} samples, "
            f"but has {len(body):,} and {width - 1 - gene_fields:,}"
        )
    if len(uneven := cells.uneven(body, width)):
        raise InputError(f"{cells.line(uneven[0])} does not have the header's {width:,} cells")

    columns = np.arange(1 + gene_fields, width)
    body = body[~request.exclusions.among(cells.text(body, 0))]
    field = pick_gene_names(cells.text(header, np.arange(1, 1 + gene_fields)))
    info = pd.DataFrame({cells.text(row, 0)[0]: cells.text(row, columns) for row in about})
    return build_table(
        request,
        read_numbers(cells, body, columns, request.decimal).T,
        cells.text(header, columns),
        cells.text(body, 0),
        "rows",
        info.replace("-666", ""),  # The Broad Institute's spelling of a gap in annotations.
        symbols=None if field is None else cells.text(body, 1 + field),
    )
