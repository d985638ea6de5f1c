"""Delimited text as Cells."""

import csv
import io
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evoray.datasets.limits import MAX_LINE_BYTES, check_shape
from evoray.datasets.tables.cells import EMPTY, Cells
from evoray.datasets.tables.numerals import parse_cells, translated
from evoray.errors import InputError

DELIMITERS = "\t;,| "
LINES_EXAMINED = 100
LINE_END = "\0"
"""Follows each line as a cell of its own."""
BLOCK = 1 << 20
SPACES = b" \t\v\f\x1c\x1d\x1e\x1f"
PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r")
QUOTED = re.compile(rb'"[^"]*"')
STRAY_QUOTE = re.compile(rb'(?<![^\t\n])"(?:[^"\t\r\n]|"[^"\t\r\n]*")*+(?=[\t\r\n])')


@dataclass
class TextCells(Cells):
    blocks: list[pa.Array]
    """Every cell's text, line after line."""

    def _text(self, rows: np.ndarray, columns: np.ndarray) -> pd.Index:
        line_starts = np.cumsum(self.widths + 1) - self.widths - 1
        places = line_starts[rows] + np.minimum(columns, self.widths[rows])
        # A chunked array's own `take` would first copy all of the text.
        order, starts = places.argsort(), np.cumsum([0, *map(len, self.blocks)])
        wanted = np.split(places[order], np.searchsorted(places[order], starts[1:-1]))
        parts = [
            b.take(at - start) for b, at, start in zip(self.blocks, wanted, starts, strict=False)
        ]
        text = pc.utf8_trim(pa.concat_arrays(parts).take(order.argsort()), LINE_END)
        return pd.Index(pd.array(text, dtype="str"))


def read_cells(
    name: str, text: bytes, delimiter: str | None = None, quote: str = '"', first_line: int = 1
) -> TextCells:
    """Cut UTF-8 text that ends with a line feed into cells."""
    delimiter = delimiter or find_delimiter(text)
    if delimiter == " " and (text[:1] == b" " or max(map(text.find, PADDING)) >= 0):
        text = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]{2,}|\t", b" ", text))
    if quote.encode() in text and f" {quote}".encode() in text:
        text = re.sub(f"(?<![^{delimiter}\n]) +(?={quote})".encode(), b"", text)
    parse = partial(_parse, name, delimiter, quote, first_line)
    with suppress(pa.ArrowInvalid):
        return parse(text)
    if delimiter == "\t" and (stray := STRAY_QUOTE.search(text)):
        # Tab-separated files are often not quoted at all, and then every line is a whole row.
        with suppress(pa.ArrowInvalid):
            literal = parse(STRAY_QUOTE.sub(_quoted, text))
            rows = slice(max(text.count(b"\n", 0, stray.start()) - 1, 0), None)
            if not np.ptp(literal.widths[rows][literal.kinds[rows].any(axis=1)]):
                return literal
    try:
        return parse(_join_broken_cells(name, delimiter, quote, first_line, text))
    except pa.ArrowInvalid as error:
        raise InputError(f"{name} is not a table: {error}") from error


def _quoted(cell: re.Match[bytes]) -> bytes:
    return b'"' + cell[0].replace(b'"', b'""') + b'"'


def find_delimiter(text: bytes) -> str:
    """The delimiter that cuts the most lines into the same number of cells."""
    lines: list[bytes] = []
    start = 0
    for _ in range(100 * LINES_EXAMINED):
        enough = len(lines) >= (LINES_EXAMINED if start < 100_000 else 12)
        if enough or not (stop := text.find(b"\n", start) + 1):
            break
        line, start = text[start:stop], stop
        if line.strip() and not line.startswith((b"#", b"!", b"^")):
            lines.append(QUOTED.sub(b"x", line) if b'"' in line else line)

    def agreeing(delimiter: str) -> int:
        counts = Counter(line.count(delimiter.encode()) for line in lines)
        counts.pop(0, None)
        # R leaves the first cell out of a header.
        return max((counts[n] + (n - 1 in counts) for n in counts), default=0)

    scores = {delimiter: agreeing(delimiter) for delimiter in DELIMITERS[:-1]}
    best = max(scores, key=scores.__getitem__)
    if 2 * scores[best] > len(lines) or not any(b" " in line.strip() for line in lines):
        return best
    lines = [b" ".join(line.split()) for line in lines]
    return " " if agreeing(" ") > scores[best] else best


def _parse(name: str, delimiter: str, quote: str, first_line: int, text: bytes) -> TextCells:
    """Raises ArrowInvalid if a quoted cell runs on past the end of its line."""
    check_shape(name, lines := text.count(b"\n"), text.count(delimiter.encode()) // lines)
    cuts = sorted({0, len(text), *(text.find(b"\n", at) + 1 for at in range(0, len(text), BLOCK))})
    parse = partial(_parse_block, name, delimiter, quote)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        blocks = list(pool.map(lambda start, stop: parse(text[start:stop]), cuts, cuts[1:]))
    widths = np.concatenate([block.widths for block in blocks])
    check_shape(name, len(widths), width := int(widths.max()))
    if len(widths) * width > 16 * len(text) + 1_000_000:
        raise InputError(f"{name} is not a table: one line has {width:,} cells, and most few")
    values, kinds = np.empty((len(widths), width + 1)), np.zeros((len(widths), width + 1), np.uint8)
    texts, row = [block.text for block in blocks], len(widths)
    while blocks:  # Each is freed once it is copied.
        block = blocks.pop()
        rows, present = (
            slice(row - len(block.widths), row),
            np.arange(width + 1) <= block.widths[:, None],
        )
        values[rows], row = np.nan, rows.start
        values[rows][present], kinds[rows][present] = block.values, block.kinds
    return TextCells(name, values[:, :-1], kinds[:, :-1], widths, delimiter, first_line, texts)


class _Block(NamedTuple):
    """Some lines' cells in one row."""

    text: pa.Array
    values: np.ndarray
    kinds: np.ndarray
    widths: np.ndarray


def _parse_block(name: str, delimiter: str, quote: str, lines: bytes) -> _Block:
    # Arrow keeps one object a column, which is slow for 50,000. So all cells become one column.
    marked = lines.replace(b"\n", f"\n{LINE_END}\n".encode())
    column = marked.translate(bytes.maketrans(f"{delimiter}\r".encode(), b"\n\f"))
    if len(column) > MAX_LINE_BYTES:
        raise InputError(f"{name} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes")
    table = pyarrow.csv.read_csv(
        pa.BufferReader(column),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(column), column_names=["cell"]),
        pyarrow.csv.ParseOptions(delimiter=delimiter, quote_char=quote, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types={"cell": pa.string()}, check_utf8=False),
    )
    text = table["cell"].combine_chunks()
    text = translated(text, b"\n", delimiter.encode()) if quote.encode() in lines else text
    if quote.encode() in lines or not lines.isascii() or any(space in column for space in SPACES):
        text = pc.utf8_trim_whitespace(text)
    ends = np.flatnonzero(pc.equal(text, LINE_END))
    if len(ends) != (len(marked) - len(lines)) // 2:
        raise pa.ArrowInvalid("a quotation mark is never closed")
    values, kinds = parse_cells(text)
    kinds[ends] = EMPTY
    return _Block(text, values, kinds, np.diff(ends, prepend=-1) - 1)


def _join_broken_cells(name: str, delimiter: str, quote: str, line: int, text: bytes) -> bytes:
    """Put cells that hold line breaks on one line; empty lines keep the later lines' numbers."""
    joined = io.StringIO()
    writer = csv.writer(joined, delimiter=delimiter, quotechar=quote, lineterminator="\n")
    lines = io.StringIO(text.decode(), newline="")
    try:
        for row in csv.reader(lines, delimiter=delimiter, quotechar=quote, strict=True):
            writer.writerow(" ".join(cell.split()) for cell in row)
            joined.write("\n" * sum(cell.count("\n") for cell in row))
    except csv.Error as error:
        line += joined.getvalue().count("\n")
        raise InputError(f"{name}, line {line}: a quotation mark is never closed") from error
    return joined.getvalue().encode()
