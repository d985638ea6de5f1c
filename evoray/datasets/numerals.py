"""The numbers in a block of cells, whichever way its decimals and thousands are marked."""

import numpy as np
import pandas as pd

from evoray.datasets.cells import Cells, block
from evoray.datasets.names import matching
from evoray.datasets.tokenizer import (
    COMMA,
    COMMA_OR_THOUSANDS,
    POINT,
    POINT_OR_THOUSANDS,
    TEXT,
    WHOLE,
)
from evoray.errors import InputError

SURE = {".": POINT, ",": COMMA}
OPEN = {".": POINT_OR_THOUSANDS, ",": COMMA_OR_THOUSANDS}
OTHER = {".": ",", ",": "."}
SPACERS = " '\u2019\u00a0\u202f\u2009"
MINUS = "\N{MINUS SIGN}"
SIGN = f"[-+{MINUS}]?"
PATTERNS = {
    mark: rf"{SIGN}(\d+|\d{{1,3}}([{SPACERS}{other}]\d{{3}})+)([{mark}]\d+)?([eE]{SIGN}\d+)?"
    for mark, other in OTHER.items()
}


def look_like_numbers(text: pd.Index) -> np.ndarray:
    """Whether each text is meant as a number, even if as one that cannot be used, like `<0.1`."""
    number = f"({PATTERNS['.']}|{PATTERNS[',']}|[-+]?(?i:inf))"
    return matching(text, rf"[<>=~(]*\s*{number}\s*[%*)]*")


def read_numbers(
    cells: Cells, rows: np.ndarray, columns: np.ndarray, decimal: str | None
) -> np.ndarray:
    """The block as floats, with NaN for a gap. Anything else in it is an error."""
    values, kinds = block(cells.values, rows, columns), block(cells.kinds, rows, columns)
    written = int(np.bitwise_or.reduce(kinds, axis=None))
    if decimal != "," and not written & (TEXT | SURE[","] | OPEN[","]) and written & POINT:
        return values

    def text_of(flags: int) -> tuple[np.ndarray, np.ndarray, pd.Index]:
        row, column = np.nonzero(kinds & flags) if written & flags else np.empty((2, 0), int)
        return row, column, cells.text(rows[row], columns[column])

    def refuse(row: int, column: int, why: str) -> InputError:
        text = cells.text(rows[row], columns[column])[0][:40]
        return InputError(f"{cells.line(rows[row])}, column {columns[column] + 1}: {text!r} {why}")

    row, column, text = text_of(TEXT)
    fits = {mark: matching(text, PATTERNS[mark]) for mark in ".,"}
    if (unfit := np.flatnonzero(~fits["."] & ~fits[","])).size:
        why = "is not a number: correct it, empty it, or drop its row or column with --exclude"
        raise refuse(row[unfit[0]], column[unfit[0]], why)

    sure = [m for m in ".," if written & SURE[m] or (fits[m] & ~fits[OTHER[m]]).any()]
    mark = decimal or (sure[0] if sure else _likely_mark(written, cells.delimiter))
    if mark is None:
        row, column, _ = text_of(OPEN["."] | OPEN[","])
        why = "may have decimals or thousands: give the decimal mark, --decimal . or --decimal ,"
        raise refuse(row[0], column[0], why)

    row, column, text = text_of(TEXT | SURE[OTHER[mark]] | OPEN[OTHER[mark]])
    if not len(text):
        return values
    if (unfit := np.flatnonzero(~matching(text, PATTERNS[mark]))).size:
        raise refuse(row[unfit[0]], column[unfit[0]], f"does not use the decimal mark {mark!r}")
    digits = text.str.replace(f"[{SPACERS}{OTHER[mark]}]", "", regex=True)
    numbers = digits.str.replace(mark, ".").str.replace(MINUS, "-").astype(float).to_numpy()
    if (unfit := np.flatnonzero(np.isinf(numbers))).size:
        raise refuse(row[unfit[0]], column[unfit[0]], "is too large")
    values[row, column] = numbers
    return values


def _likely_mark(written: int, delimiter: str) -> str | None:
    """The decimal mark where every mark has three digits after it, or None if it may be either."""
    point, comma = bool(written & OPEN["."]), bool(written & OPEN[","])
    if not comma and (not point or delimiter in ("", ",", " ")):
        return "."
    # Grouped thousands stand among whole numbers under 1,000; three fixed decimals do not.
    if written & WHOLE or (point and comma):
        return None
    if comma:
        return "," if delimiter == ";" else None
    return "."
