"""Compiled kernels that cut lines of delimited text into cells and parse their numbers.

General CSV readers keep one object a column, which is slow for 50,000 columns, and they infer a
type for each. These kernels fill one matrix, and note how each cell was written.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from evoray import compiled

# How a cell was written. Flags, so that one OR sums up a row or a column.
EMPTY, GAP, WHOLE, POINT, COMMA, TEXT = 0, 1, 2, 4, 8, 16
POINT_OR_THOUSANDS, COMMA_OR_THOUSANDS = 32, 64  # 1.234 and 1,234
NUMBER = WHOLE | POINT | COMMA | POINT_OR_THOUSANDS | COMMA_OR_THOUSANDS
UNCLOSED_QUOTE = -1
# Where every cell starts would take half as much memory again as the values.
WAYPOINT_EVERY = 8

GAP_SPELLINGS = (
    *("na", "n/a", "n.a.", "nan", "-nan", "<na>", "null", "none", "nil", "missing", "nd", "n.d."),
    *("?", ".", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", "\N{NO-BREAK SPACE}", "\\n"),
    *("#n/a", "#na", "#nv", "#null!", "#num!", "#div/0!", "#value!"),
)
_GAP_CODES = np.array([int.from_bytes(gap.encode()) for gap in GAP_SPELLINGS], dtype=np.uint64)
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])

_LINE_FEED, _SPACE, _MINUS, _PLUS, _POINT, _COMMA, _E = b"\n -+.,e"
_LOWER_CASE, _STRIDE = 32, 64
# Unsigned positions spare numba its check for negative indices.
_ONE, _TEN, _ZERO, _FULL = map(np.uint64, (1, 10, ord("0"), 10**18))


def kernel(function: Callable[..., Any]) -> Any:
    # Nothing is allocated, so arrays need no reference counts, for which threads would contend.
    dispatcher = compiled.kernel(nogil=True, error_model="numpy", _nrt=False)(function)
    # Before it loads a cached kernel, numba imports all that it can compile, SciPy included.
    # These kernels call none of it, and the wait is longer than parsing 100 MB.
    with suppress(AttributeError):
        cache = dispatcher._cache
        cache.load_overload = cache._load_overload
    return dispatcher


@kernel
def count_byte(raw: np.ndarray, start: int, stop: int, byte: int) -> int:
    count = np.uint32(0)
    for at in range(np.uint64(start), np.uint64(stop)):
        count = np.uint32(count + (raw[at] == np.uint8(byte)))
    return int(np.int64(count))


@kernel
def find_lines(raw: np.ndarray, at: int, stop: int, delimiter: int, starts: np.ndarray) -> int:
    """Fill `starts` from `at` on, and return the most delimiters in a line."""
    most = 0
    for line in range(len(starts)):
        starts[line] = at
        # Counting uses vector instructions, so it crosses a long line faster than searching.
        while at + _STRIDE < stop and not count_byte(raw, at, at + _STRIDE, np.int64(_LINE_FEED)):
            at += _STRIDE
        while raw[at] != _LINE_FEED:
            at += 1
        at += 1
        most = max(most, count_byte(raw, starts[line], at, delimiter))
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
def _read_digits(raw: np.ndarray, at: np.uint64, number: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Append the digits from `at` on to `number`, which wraps round past 19 of them."""
    digit = np.uint64(raw[at]) - _ZERO
    while digit < _TEN:
        number = number * _TEN + digit
        at += _ONE
        digit = np.uint64(raw[at]) - _ZERO
    return at, number


@kernel
def _leading_digits(raw: np.ndarray, start: np.uint64, stop: np.uint64) -> tuple[np.uint64, int]:
    """As many digits of a long number as 64 bits hold, and how many are left off."""
    number, left_off = np.uint64(0), 0
    for at in range(start, stop):
        digit = np.uint64(raw[at]) - _ZERO
        if digit < _TEN and number < _FULL:
            number = number * _TEN + digit
        elif digit < _TEN:
            left_off += 1
    return number, left_off


@kernel
def parse_lines(
    raw: np.ndarray,
    starts: np.ndarray,
    delimiter: int,
    quote: int,
    values: np.ndarray,
    kinds: np.ndarray,
    waypoints: np.ndarray,
    widths: np.ndarray,
) -> None:
    """Fill one row of each matrix a line. `raw` ends with a line feed."""
    for row in range(len(widths)):
        row_values, row_kinds, row_waypoints = values[row], kinds[row], waypoints[row]
        at, column = np.uint64(starts[row]), np.uint64(0)
        while True:
            if not column % np.uint64(WAYPOINT_EVERY):
                row_waypoints[column // np.uint64(WAYPOINT_EVERY)] = at
            first, quoted, negative = at, False, False
            if raw[at] < _ZERO:
                at = _skip_blanks(raw, at, delimiter)
                quoted = raw[at] == quote
                if quoted:
                    at = _skip_blanks(raw, at + _ONE, np.int64(_LINE_FEED))
                first, negative = at, raw[at] == _MINUS
                at += np.uint64(negative | (raw[at] == _PLUS))

            start = at
            at, mantissa = _read_digits(raw, at, np.uint64(0))
            digits, exponent, kind, mark = int(np.int64(at - start)), 0, WHOLE, raw[at]
            if mark == _POINT or (mark == _COMMA and (quoted or delimiter != _COMMA)):
                at, mantissa = _read_digits(raw, at + _ONE, mantissa)
                decimals = int(np.int64(at - start)) - digits - 1
                kind = POINT if mark == _POINT else COMMA
                if decimals == 3 and 0 < digits <= 3 and raw[start] != _ZERO:
                    kind = POINT_OR_THOUSANDS if mark == _POINT else COMMA_OR_THOUSANDS
                digits, exponent = digits + decimals, -decimals

            if raw[at] == delimiter and 0 < digits < 19 and not quoted:
                # Nearly every cell. Exact up to 15 digits, and off by a last bit at most beyond.
                value = np.int64(mantissa) / _POWERS[np.uint64(-exponent)]
                row_values[column] = -value if negative else value
                row_kinds[column] = kind
                at, column = at + _ONE, column + _ONE
                continue

            if digits > 19:
                mantissa, left_off = _leading_digits(raw, start, at)
                exponent += left_off
            if raw[at] | _LOWER_CASE == _E and digits:
                sign = -1 if raw[at + _ONE] == _MINUS else 1
                start = at + _ONE + np.uint64(sign < 0 or raw[at + _ONE] == _PLUS)
                at, power = _read_digits(raw, start, np.uint64(0))
                digits = digits if 0 < np.int64(at - start) < 4 else 0
                exponent += sign * int(np.int64(power))
                kind = POINT if mark == _POINT else COMMA if kind != WHOLE else WHOLE
            if quoted:
                at = _skip_blanks(raw, at, np.int64(_LINE_FEED))
                digits *= raw[at] == quote
                at += np.uint64(raw[at] == quote)
            at = _skip_blanks(raw, at, delimiter)

            ended = (raw[at] == delimiter) | (raw[at] == _LINE_FEED)
            if digits and -308 <= exponent < 289 and ended:
                scale = _POWERS[np.uint64(-exponent if exponent < 0 else exponent)]
                value = mantissa / scale if exponent < 0 else mantissa * scale
                row_values[column] = -value if negative else value
            else:
                at, kind = _scan_text(raw, first, delimiter, quote, quoted)
                row_values[column] = np.nan
            row_kinds[column] = kind
            column += _ONE
            if raw[at] == _LINE_FEED:
                break
            at += _ONE
        widths[row] = UNCLOSED_QUOTE if kind == UNCLOSED_QUOTE else np.int64(column)
        for rest in range(np.int64(column), len(row_values)):
            row_values[rest] = np.nan


@kernel
def locate_cells(
    raw: np.ndarray,
    delimiter: int,
    quote: int,
    skipped: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
) -> None:
    """Move each of `starts` on by `skipped` cells, and fill `stops` with where that cell ends."""
    for cell in range(len(starts)):
        at = np.uint64(starts[cell])
        for _ in range(skipped[cell] + 1):
            starts[cell] = at = _skip_blanks(raw, at, delimiter)
            quoted = inside = raw[at] == quote
            at += np.uint64(quoted)
            while raw[at] != _LINE_FEED and (inside or raw[at] != delimiter):
                inside ^= quoted and raw[at] == quote
                at += _ONE
            stops[cell] = at
            at += np.uint64(raw[at] != _LINE_FEED)


@kernel
def copy_cells(raw: np.ndarray, starts: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for cell in range(len(starts)):
        for step in range(offsets[cell + 1] - offsets[cell]):
            out[np.uint64(offsets[cell] + step)] = raw[np.uint64(starts[cell] + step)]
