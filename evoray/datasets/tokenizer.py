"""Compiled kernels that cut lines of delimited text into cells and parse their numbers.

General CSV readers keep one object a column, which is slow for 50,000 columns, and they infer a
type for each. These kernels fill one matrix, and note how each cell was written.
"""

import numpy as np
from numba import njit

# How a cell was written. Flags, so that one OR sums up a row or a column.
EMPTY, GAP, WHOLE, POINT, COMMA, TEXT = 0, 1, 2, 4, 8, 16
POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS = 32, 64  # 1.234 and 1,234
NUMBER = WHOLE | POINT | COMMA | POINT_OR_THOUSANDS | COMMA_OR_THOUSANDS
UNCLOSED_QUOTE = -1

GAP_SPELLINGS = (
    *("na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none", "nil", "missing", "nd", "n.d."),
    *("?", ".", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "\N{NO-BREAK SPACE}", "\\n"),
    *("#n/a", "#na", "#nv", "#null!", "#num!", "#div/0!", "#value!"),
)
_GAP_CODES = np.array([int.from_bytes(gap.encode()) for gap in GAP_SPELLINGS], dtype=np.uint64)
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])

_LINE_FEED, _SPACE, _MINUS, _PLUS, _POINT, _COMMA, _ZERO, _E = b"\n -+.,0e"
_LOWER_CASE = 32
# Unsigned positions spare numba its check for negative indices.
_ONE, _TEN, _FULL = np.uint64(1), np.uint64(10), np.uint64(10**18)

# Nothing is allocated, so arrays need no reference counts, for which threads would contend.
kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)


@kernel
def most_delimiters(raw: np.ndarray, starts: np.ndarray, delimiter: int) -> int:
    most = 0
    for line in range(len(starts) - 1):
        count = np.uint32(0)
        for position in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
            count = np.uint32(count + (raw[position] == np.uint8(delimiter)))
        if count > most:
            most = int(count)
    return most


@kernel
def _skip_blanks(raw: np.ndarray, at: np.uint64, delimiter: int) -> np.uint64:
    while raw[at] <= _SPACE and raw[at] != delimiter and raw[at] != _LINE_FEED:
        at += _ONE
    return at


@kernel
def _scan_text(
    raw: np.ndarray, at: np.uint64, delimiter: int, quote: int, quoted: bool
) -> tuple[np.uint64, int]:
    """Where a cell that is no number ends, and whether it is empty, a gap or text."""
    code, length, inside = np.uint64(0), 0, quoted
    while raw[at] != _LINE_FEED and (inside or raw[at] != delimiter):
        byte = raw[at]
        if quoted and byte == quote:
            inside = not inside
        elif byte > _SPACE:
            code = code << np.uint64(8) | np.uint64(byte | _LOWER_CASE if 64 < byte < 91 else byte)
            length += 1
        at += _ONE
    if inside:
        return at, UNCLOSED_QUOTE
    if length <= 8:
        for gap in _GAP_CODES:
            if code == gap:
                return at, GAP
    return at, TEXT if length else EMPTY


@kernel
def parse_lines(
    raw: np.ndarray,
    starts: np.ndarray,
    delimiter: int,
    quote: int,
    values: np.ndarray,
    kinds: np.ndarray,
    ends: np.ndarray,
    widths: np.ndarray,
) -> None:
    """Fill one row of each matrix a line. `raw` ends with a line feed."""
    for row in range(len(widths)):
        at, column = np.uint64(starts[row]), np.uint64(0)
        while True:
            if raw[at] <= _SPACE:
                at = _skip_blanks(raw, at, delimiter)
            quoted = raw[at] == quote
            if quoted:
                at = _skip_blanks(raw, at + _ONE, np.int64(_LINE_FEED))
            first = at
            negative = raw[at] == _MINUS
            at += np.uint64(negative | (raw[at] == _PLUS))

            digits_start, mantissa, exponent, kind = at, np.uint64(0), 0, WHOLE
            while np.uint8(raw[at] - _ZERO) < 10:
                if mantissa < _FULL:
                    mantissa = mantissa * _TEN + np.uint64(raw[at] & 15)
                else:
                    exponent += 1
                at += _ONE
            digits = np.int64(at - digits_start)

            mark = raw[at]
            if mark == _POINT or (mark == _COMMA and (quoted or delimiter != _COMMA)):
                at += _ONE
                fraction_start = at
                while np.uint8(raw[at] - _ZERO) < 10:
                    if mantissa < _FULL:
                        mantissa = mantissa * _TEN + np.uint64(raw[at] & 15)
                        exponent -= 1
                    at += _ONE
                decimals = np.int64(at - fraction_start)
                if decimals == 3 and 0 < digits <= 3 and raw[digits_start] != _ZERO:
                    kind = POINT_OR_THOUSANDS if mark == _POINT else COMMA_OR_THOUSANDS
                else:
                    kind = POINT if mark == _POINT else COMMA
                digits += decimals

            if raw[at] | _LOWER_CASE == _E and digits:
                sign = -1 if raw[at + _ONE] == _MINUS else 1
                at += _ONE + np.uint64(sign < 0 or raw[at + _ONE] == _PLUS)
                power, digits = 0, 0
                while np.uint8(raw[at] - _ZERO) < 10 and digits < 4:
                    power, digits = power * 10 + (raw[at] & 15), digits + 1
                    at += _ONE
                exponent += sign * power
                kind = POINT if mark == _POINT else COMMA if kind != WHOLE else WHOLE

            if quoted:
                at = _skip_blanks(raw, at, np.int64(_LINE_FEED))
                digits *= raw[at] == quote
                at += np.uint64(raw[at] == quote)
            if raw[at] <= _SPACE:
                at = _skip_blanks(raw, at, delimiter)

            ended = (raw[at] == delimiter) | (raw[at] == _LINE_FEED)
            if digits and -308 <= exponent < 290 and ended:
                # Exact up to 15 digits and 10^22, and within two units in the last place beyond.
                scale = _POWERS[np.uint64(-exponent if exponent < 0 else exponent)]
                value = mantissa / scale if exponent < 0 else mantissa * scale
                values[row, column] = value * (1 - 2 * negative)
            else:
                at, kind = _scan_text(raw, first, delimiter, quote, quoted)
                values[row, column] = np.nan
            kinds[row, column], ends[row, column] = kind, at
            column += _ONE
            if raw[at] == _LINE_FEED:
                break
            at += _ONE
        widths[row] = UNCLOSED_QUOTE if kind == UNCLOSED_QUOTE else np.int64(column)
        for rest in range(np.int64(column), values.shape[1]):
            values[row, rest] = np.nan
