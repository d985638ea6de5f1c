"""Delimited text as Cells."""

import codecs
import csv
import io
import mmap
import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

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
BYTES_A_THREAD, MOST_THREADS = 1 << 20, 8
PADDING = (b"  ", b"\t", b"\n ", b" \n", b" \r")
QUOTED = re.compile(rb'"[^"]*"')
STRAY_QUOTE = re.compile(rb'(?<![^\t\n])"(?:[^"\t\r\n]|"[^"\t\r\n]*")*+(?=[\t\r\n])')

Text = bytes | mmap.mmap


@dataclass
class TextCells(Cells):
    raw: np.ndarray
    waypoints: np.ndarray
    quote: str

    def _text(self, rows: np.ndarray, columns: np.ndarray) -> pd.Index:
        exists = columns < self.widths[rows]
        waypoint, skipped = np.divmod(columns * exists, tokenizer.WAYPOINT_EVERY)
        starts, stops = self.waypoints[rows, waypoint].astype(np.int64), np.empty_like(skipped)
        marks = ord(self.delimiter), ord(self.quote)
        tokenizer.locate_cells(self.raw, *marks, skipped, starts, stops)
        offsets = np.concatenate([[0], np.cumsum((stops - starts) * exists)])
        content = np.empty(offsets[-1], np.uint8)
        tokenizer.copy_cells(self.raw, starts, offsets, content)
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
    name: str, text: Text, delimiter: str | None = None, quote: str = '"', first_line: int = 1
) -> TextCells:
    """Cut UTF-8 text that ends with a line feed into cells."""
    delimiter = delimiter or find_delimiter(text)
    if delimiter == " " and (text[:1] == b" " or max(map(text.find, PADDING)) >= 0):
        text = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]{2,}|\t", b" ", text))
    cells = _parse(name, text, delimiter, quote, first_line)
    unclosed = np.flatnonzero(cells.widths == tokenizer.UNCLOSED_QUOTE)
    if len(unclosed) and delimiter == "\t":
        # Tab-separated files are often not quoted at all, and then every line is a whole row.
        literal = _parse(name, STRAY_QUOTE.sub(_quoted, text), delimiter, quote, first_line)
        widths = literal.widths[max(unclosed[0] - 1, 0) :][
            literal.kinds[max(unclosed[0] - 1, 0) :].any(axis=1)
        ]
        if widths.min() == widths.max() > 0:
            return literal
    if len(unclosed):
        text = _join_broken_cells(text, delimiter, quote, cells.line(unclosed[0]))
        cells = _parse(name, text, delimiter, quote, first_line)
    return cells


def _quoted(cell: re.Match[bytes]) -> bytes:
    return b'"' + cell[0].replace(b'"', b'""') + b'"'


def find_delimiter(text: Text) -> str:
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


def _parse(name: str, text: Text, delimiter: str, quote: str, first_line: int) -> TextCells:
    raw = np.frombuffer(text, np.uint8)
    threads = min(os.cpu_count() or 1, MOST_THREADS, 1 + len(raw) // BYTES_A_THREAD)
    cuts = [text.rfind(b"\n", 0, len(raw) * part // threads) + 1 for part in range(threads + 1)]
    if text[:3] == codecs.BOM_UTF8:
        cuts = [max(cut, 3) for cut in cuts]
    with ThreadPoolExecutor(threads) as pool:
        run: Any = pool.map if threads > 1 else map
        starts, most = zip(
            *run(partial(_survey, name, raw, delimiter), cuts, cuts[1:]), strict=True
        )
        first_rows = np.cumsum([0, *map(len, starts)])
        height, width = int(first_rows[-1]), max(most) + 1
        check_shape(name, height, width)
        if height * width > 16 * len(raw) + 1_000_000:
            raise InputError(f"{name} is not a table: one line has {width:,} cells, and most few")
        values = np.empty((height, width))
        waypoints = np.empty((height, 1 + width // tokenizer.WAYPOINT_EVERY), np.uint32)
        kinds, widths = np.zeros((height, width), np.uint8), np.empty(height, np.int64)

        def parse(part: int) -> None:
            rows = slice(first_rows[part], first_rows[part + 1])
            outputs = values[rows], kinds[rows], waypoints[rows], widths[rows]
            tokenizer.parse_lines(raw, starts[part], ord(delimiter), ord(quote), *outputs)

        list(run(parse, range(threads)))
    return TextCells(name, values, kinds, widths, delimiter, first_line, raw, waypoints, quote)


def _survey(
    name: str, raw: np.ndarray, delimiter: str, start: int, stop: int
) -> tuple[np.ndarray, int]:
    """Where the lines between two offsets start, and the most delimiters that one of them has."""
    lines = tokenizer.count_byte(raw, start, stop, ord("\n"))
    check_shape(name, lines, 1)
    starts = np.empty(lines, np.int64)
    return starts, tokenizer.find_lines(raw, start, stop, ord(delimiter), starts)


def _join_broken_cells(text: Text, delimiter: str, quote: str, place: str) -> bytes:
    """Put cells that hold line breaks on one line; empty lines keep the later lines' numbers."""
    joined = io.StringIO()
    writer = csv.writer(joined, delimiter=delimiter, quotechar=quote, lineterminator="\n")
    lines = io.StringIO(str(text, "utf-8-sig"), newline="")
    try:
        for row in csv.reader(lines, delimiter=delimiter, quotechar=quote, strict=True):
            writer.writerow(" ".join(cell.split()) for cell in row)
            joined.write("\n" * sum(cell.count("\n") for cell in row))
    except csv.Error as error:
        raise InputError(f"{place}: a quotation mark is never closed") from error
    return joined.getvalue().encode()
