"""CSV files in which a user's text stays text."""

import re
from typing import Any

import numpy as np
import pandas as pd

# Spreadsheets evaluate a cell that starts like this; a signed number is harmless.
_FORMULA = re.compile(r"(?![+-]\d*\.?\d+([eE][+-]?\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")  # noqa: RUF001


def to_csv(frame: pd.DataFrame) -> str:
    """CSV at full precision. Text that a spreadsheet would run gets a leading apostrophe.

    The index is written only if it has a name.
    """
    table = flatten(frame).rename(columns=_inert)
    for position, numeric in enumerate(numeric_columns(table)):
        if not numeric:
            table.isetitem(position, table.iloc[:, position].map(_inert, na_action="ignore"))
    return table.to_csv(index=False, lineterminator="\n")


def flatten(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with a named index moved into its columns."""
    named = any(name is not None for name in frame.index.names)
    return frame.reset_index(drop=not named, allow_duplicates=True)


def numeric_columns(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def _inert(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, int | float | np.number):
        return value
    text = str(value)
    # A lone carriage return is not quoted by the CSV writer, and would start a new row.
    return ("'" + text if _FORMULA.match(text) else text).replace("\r", " ")
