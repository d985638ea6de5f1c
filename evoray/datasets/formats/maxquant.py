"""MaxQuant's proteinGroups table, in which a few of many columns are the samples' intensities."""

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import matching
from evoray.datasets.request import Request
from evoray.datasets.tables.layout import Layout
from evoray.datasets.tables.matrices import build_table
from evoray.datasets.tables.numerals import read_numbers

# Best first. R writes dots for the spaces.
QUANTITIES = "LFQ.intensity.", "Reporter.intensity.corrected.", "Intensity.", "iBAQ."


def recognises(layout: Layout) -> bool:
    has_ids = matching(layout.simple_names, "(majority)?proteinids").any()
    return bool(has_ids and _sample_columns(layout.names)[0].any())


def _sample_columns(names: pd.Index) -> tuple[np.ndarray, int]:
    """Which columns hold the best quantity on offer, and the length of their prefix."""
    found = [(matching(names, f"(?i:{prefix}.+)"), len(prefix)) for prefix in QUANTITIES]
    return next((each for each in found if each[0].any()), found[0])


def read(layout: Layout, request: Request) -> Dataset:
    def columns(pattern: str) -> list[pd.Index]:
        return [layout.column(at) for at in np.flatnonzero(matching(layout.simple_names, pattern))]

    proteins, symbols = columns("(majority)?proteinids")[0], columns("genenames")
    spurious = matching(proteins, "(REV|CON)__.*")
    for marks in columns("reverse|decoy|(potential)?contaminant"):
        spurious |= marks == "+"
    quantified, prefix = _sample_columns(layout.names)
    values = read_numbers(
        layout.cells, layout.rows[~spurious], layout.columns[quantified], request.decimal
    )
    return build_table(
        request,
        np.where(values == 0, np.nan, values).T,
        layout.names[quantified].str[prefix:],
        proteins[~spurious],
        "rows",
        symbols=symbols[0][~spurious] if symbols else None,
        notes=[
            *layout.notes,
            f"the samples are MaxQuant's {layout.names[quantified][0][: prefix - 1]} columns, in "
            f"which 0 is a gap; left out {spurious.sum():,} decoys and contaminants",
        ],
    )
