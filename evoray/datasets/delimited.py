"""Delimited text as Cells."""

import csv
import io
import itertools
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evoray.datasets import tokenizer
from evoray.datasets.cells import Cells
from evoray.datasets.limits import check_shape
from evoray.errors import InputError

DELIMITERS = "\t;,| "
LINES_EXAMINED = 100
BYTES_A_THREAD = 1 << 21
QUOTED = re.compile(rb'"[^"]*"')


@dataclass
class TextCells(Cells):
    raw: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    quote: str

    def _text(self, rows: np.ndarray, columns: np.ndarray) -> pd.Index:
        first = np.where(columns > 0, self.ends[rows, columns - 1] + 1, self.starts[rows])
        lengths = np.where(columns < self.widths[rows], self.ends[rows, columns] - first, 0)
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        content = self.raw[np.repeat(first - offsets[:-1], lengths) + np.arange(offsets[-1])]
        text = pa.LargeStringArray.from_buffers(len(rows), *map(pa.py_buffer, (offsets, content)))
        text = pc.utf8_trim_whitespace(text)
        if (content == ord(self.quote)).any():
            quoted = pc.and_(pc.starts_with(text, self.quote), pc.ends_with(text, self.quote))
            inner = pc.replace_substring(
                pc.utf8_slice_codeunits(text, 1, -1), self.quote * 2, self.quote
            )
            text = pc.if_else(quoted, pc.utf8_trim_whitespace(inner), text)
        return pd.Index(pd.array(text, dtype="str"))


def read_cells(
    name: str, text: bytes, delimiter: str | None = None, quote: str = '"', first_line: int = 1
) -> TextCells:
    """Cut UTF-8 text that ends with a line feed into cells."""
    delimiter = delimiter or find_delimiter(text)
    if delimiter == " ":
        text = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]{2,}|\t", b" ", text))
    cells = _parse(name, text, delimiter, quote, first_line)
    unclosed = np.flatnonzero(cells.widths == tokenizer.UNCLOSED_QUOTE)
    if len(unclosed):
        text = _join_broken_cells(text, delimiter, quote, cells.line(unclosed[0]))
        cells = _parse(name, text, delimiter, quote, first_line)
    return cells


def find_delimiter(text: bytes) -> str:
    """The delimiter that cuts the most lines into the same number of cells."""
    head = io.BytesIO(text)
    lines: list[bytes] = []
    while len(lines) < LINES_EXAMINED and (len(lines) < 12 or head.tell() < 100_000):
        if not (line := head.readline()):
            break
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


def _parse(name: str, text: bytes, delimiter: str, quote: str, first_line: int) -> TextCells:
    raw = np.frombuffer(text, np.uint8)
    starts = _line_starts(name, raw)
    height, width = len(starts) - 1, tokenizer.most_delimiters(raw, starts, ord(delimiter)) + 1
    check_shape(name, height, width)
    if height * width > 16 * len(raw) + 1_000_000:
        raise InputError(f"{name} is not a table: one line has {width:,} cells, and most have few")
    values, ends = np.empty((height, width)), np.zeros((height, width), np.uint32)
    kinds, widths = np.zeros((height, width), np.uint8), np.empty(height, np.int64)

    def parse(span: tuple[int, int]) -> None:
        rows = slice(*span)
        outputs = values[rows], kinds[rows], ends[rows], widths[rows]
        tokenizer.parse_lines(raw, starts[rows], ord(delimiter), ord(quote), *outputs)

    threads = min(os.cpu_count() or 1, 8, 1 + len(raw) // BYTES_A_THREAD)
    spans = itertools.pairwise(height * part // threads for part in range(threads + 1))
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(parse, spans))
    return TextCells(name, values, kinds, widths, delimiter, first_line, raw, starts, ends, quote)


def _line_starts(name: str, raw: np.ndarray) -> np.ndarray:
    starts, lines, step = [np.zeros(1, np.int64)], 0, 1 << 18
    for offset in range(0, len(raw), step):
        starts.append(np.flatnonzero(raw[offset : offset + step] == ord("\n")) + (offset + 1))
        lines += len(starts[-1])
        check_shape(name, lines, 1)
    return np.concatenate(starts)


def _join_broken_cells(text: bytes, delimiter: str, quote: str, place: str) -> bytes:
    """Put cells that hold line breaks on one line; empty lines keep the later lines' numbers."""
    joined = io.StringIO()
    writer = csv.writer(joined, delimiter=delimiter, quotechar=quote, lineterminator="\n")
    lines = io.StringIO(text.decode(), newline="")
    try:
        for row in csv.reader(lines, delimiter=delimiter, quotechar=quote, strict=True):
            writer.writerow(" ".join(cell.split()) for cell in row)
            joined.write("\n" * sum(cell.count("\n") for cell in row))
    except csv.Error as error:
        raise InputError(f"{place}: a quotation mark is never closed") from error
    return joined.getvalue().encode()
