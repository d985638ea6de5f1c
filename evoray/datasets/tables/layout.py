"""Finding the header and the body among titles, comments, empty rows and footers."""

import re
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from evoray.datasets.names import ANY_ID, LABEL, SAMPLE_ID, listed, matching, simplified
from evoray.datasets.tables.cells import GAP, NUMBER, TEXT, WHOLE, Cells, block
from evoray.errors import InputError


@dataclass
class Layout:
    """A table within its cells. Without a header, columns are named 1, 2, 3 and so on."""

    cells: Cells
    rows: np.ndarray
    columns: np.ndarray
    names: pd.Index
    has_header: bool
    notes: list[str] = field(default_factory=list)

    @cached_property
    def kinds(self) -> np.ndarray:
        return block(self.cells.kinds, self.rows, self.columns)

    @cached_property
    def simple_names(self) -> pd.Index:
        return simplified(self.names)

    def column(self, position: int | np.integer) -> pd.Index:
        return self.cells.text(self.rows, self.columns[position])

    def as_text(self, positions: np.ndarray) -> pd.DataFrame:
        columns = {self.names[position]: self.column(position) for position in positions}
        return pd.DataFrame(columns, index=range(len(self.rows)))


def find_layout(cells: Cells, short_rows: bool = False, header: bool | None = None) -> Layout:
    """Locate the table. `short_rows` lets rows end early; `header` says whether there is one."""
    filled = _count_filled(cells.kinds)
    rows = _without_comments(cells, np.flatnonzero(filled))
    if not len(rows):
        raise InputError(f"{cells.name} is empty")
    long_rows = rows[filled[rows] > 1]
    usual = int(np.median(filled[long_rows])) if 2 * len(long_rows) > min(len(rows), 2) else 1
    rows = rows[_count_titles(cells, rows, filled, usual) :]
    rows = _from_real_header(cells, rows)
    notes = []
    if footer := _count_footers(cells, rows, filled, usual):
        notes.append(f"{cells.line(rows[-footer])} and what follows is a footer: left out")
        rows = rows[:-footer]

    rows = rows if header else _with_ids_first(cells, rows)
    everything = np.arange(cells.kinds.shape[1])
    has_header = _is_header(cells, rows) if header is None else header
    if has_header:
        names, body = cells.text(rows[0], everything), _without_repeats(cells, rows, filled)
        if not len(body):
            raise InputError(f"{cells.name} has a header and no rows below it")
        if _lacks_corner(cells, rows[0], body, filled):
            names = names[:-1].insert(0, "")
        rows = body
    used = np.bitwise_or.reduce(block(cells.kinds, rows, everything), axis=0) > 0
    if not has_header:
        if header is None:
            notes.append(f"{cells.name} has no header, so its columns are numbered")
        names = pd.Index(np.where(used, (everything + 1).astype(str), ""), dtype="str")
    columns = np.flatnonzero(used | (names != ""))
    layout = Layout(cells, rows, columns, names[columns], has_header, notes)
    _check_widths(layout, short_rows)
    return layout


def _count_filled(kinds: np.ndarray) -> np.ndarray:
    filled, has_empty = np.full(len(kinds), kinds.shape[1]), kinds.min(axis=1) == 0
    filled[has_empty] = np.count_nonzero(kinds[has_empty], axis=1)
    return filled


def _without_comments(cells: Cells, rows: np.ndarray) -> np.ndarray:
    """Drop lines that start with # and are narrower or wider than the table."""
    if not len(rows) or cells.widths.min() == cells.widths.max():
        return rows
    odd = rows[cells.widths[rows] != np.median(cells.widths[rows])]
    return np.setdiff1d(rows, odd[cells.text(odd, 0).str.startswith("#")], assume_unique=True)


def _from_real_header(cells: Cells, rows: np.ndarray) -> np.ndarray:
    """Of full lines that start with #, cBioPortal's describe the header below; QIIME's hold it."""
    firsts = cells.text(rows[:50], 0)
    count = int(np.argmin(firsts.str.startswith("#")))
    if not count:
        return rows
    top, below = cells.kinds[rows[count]], cells.kinds[rows[count + 1 : count + 50]]
    heads_numbers = (
        (top == TEXT) & (below & NUMBER).any(axis=0) & ~(below & TEXT).any(axis=0)
    ).any()
    names_ids = matching(simplified(firsts[: count + 1]), ANY_ID)
    other_names = simplified(cells.text(rows[count], np.flatnonzero(top)))
    names_any = names_ids[-1] or matching(other_names, "(sample|patient)id").any()
    if not (top & NUMBER).any() and (heads_numbers or names_any):
        return rows[count:]
    return np.r_[rows[np.argmax(names_ids[:count])], rows[count:]] if names_ids.any() else rows


def _with_ids_first(cells: Cells, rows: np.ndarray) -> np.ndarray:
    """Above genes in rows, the classes may stand over the sample ids, which are the header."""
    called_so = np.flatnonzero(matching(simplified(cells.text(rows[:6], 0)), f"{SAMPLE_ID}|id"))
    if not len(called_so) or not called_so[0]:
        return rows
    top, ids = (
        cells.text(row, np.flatnonzero(cells.kinds[row])) for row in rows[[0, called_so[0]]]
    )
    swap = ids.is_unique and not top.is_unique
    return np.r_[rows[called_so[0]], np.delete(rows, called_so[0])] if swap else rows


def _count_titles(cells: Cells, rows: np.ndarray, filled: np.ndarray, usual: int) -> int:
    blank_corner = (filled[rows] == usual - 1) & (cells.kinds[rows, 0] == 0)
    for count in np.flatnonzero((2 * filled[rows] > usual) | blank_corner)[:100]:
        row, below = rows[count], rows[min(count + 1, len(rows) - 1)]
        # In a narrow table, "Exported by:, Ada" fills over half of the columns.
        stands_apart = below > row + 1 or filled[row] < usual - 1
        # A row of headings over groups of columns has holes, and the header is below it.
        has_holes = not cells.kinds[row, 1 : cells.widths[row]].all()
        stands_apart |= has_holes and not _has_no_numbers(cells, rows[-1])
        if not (stands_apart and filled[row] < filled[below] and _has_no_numbers(cells, below)):
            return int(count)
    return 0


def _count_footers(cells: Cells, rows: np.ndarray, filled: np.ndarray, usual: int) -> int:
    """Sparse last rows count as footers if they follow an empty row, or hold words only."""
    last_full = np.flatnonzero(2 * filled[rows] > usual)[-1]
    for position in range(last_full + 1, min(len(rows), last_full + 100)):
        rest = rows[position:]
        apart = rest[0] > rows[position - 1] + 1
        no_id = re.search(r" |^\W*$", cells.text(rest[0], 0)[0])
        if (apart or no_id) and _has_no_numbers(cells, rest):
            return len(rest)
    return 0


def _has_no_numbers(cells: Cells, rows: int | np.ndarray) -> bool:
    return not (cells.kinds[rows] & NUMBER).any()


def _is_header(cells: Cells, rows: np.ndarray) -> bool:
    """Whether the first row holds names. Names may be numbers, as clone and Entrez ids are."""
    top = cells.kinds[rows[0]]
    if len(rows) < 2 or not (top & NUMBER).any():
        return bool((top & TEXT).any())
    below = np.bitwise_or.reduce(cells.kinds[rows[1:50]], axis=0)
    if ((top == TEXT) & (below & NUMBER > 0) & (below & TEXT == 0)).any() or not top[0]:
        return True
    if cells.widths[rows[0]] == cells.widths[rows[1]] - 1:
        return True
    numbers = cells.values[rows[0], top & NUMBER > 0]
    if len(np.unique(numbers)) <= 0.8 * len(numbers) or (top == GAP).any():
        return False
    counting = len(numbers) > 3 and bool((np.diff(numbers) == 1).all())
    words = np.flatnonzero(top == TEXT)[:5]
    if counting or matching(simplified(cells.text(rows[0], words)), f"{ANY_ID}|{LABEL}").any():
        return True
    # Whole numbers above decimals, under a word that does not recur as a label would.
    whole = (top[top & NUMBER > 0] == WHOLE).all()
    decimals = cells.kinds[rows[1:50]][:, top == WHOLE] & (NUMBER - WHOLE) > 0
    columns = (cells.text(rows[:1000], column) for column in words)
    recurs = any(column[0] in column[1:] for column in columns)
    return bool(whole and len(words) and len(numbers) > 3 and decimals.mean() > 0.7 and not recurs)


def _without_repeats(cells: Cells, rows: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """The rows below the header, without the copies of it that joining files leaves."""
    header, body = rows[0], rows[1:]
    named = np.flatnonzero(cells.kinds[header])
    copies = body[filled[body] == filled[header]]
    for column in named[[-1, len(named) // 2, 0]]:
        copies = copies[cells.kinds[copies, column] == cells.kinds[header, column]]
        copies = copies[cells.text(copies, column) == cells.text(header, column)[0]]
    names = cells.text(header, named) if len(copies) else None
    copies = [row for row in copies[:1000] if cells.text(row, named).equals(names)]
    return np.setdiff1d(body, copies, assume_unique=True)


def _lacks_corner(cells: Cells, header: int, body: np.ndarray, filled: np.ndarray) -> bool:
    """R writes no header cell above the row names."""
    width = cells.widths[header]
    wider = (cells.widths[body] == width + 1).all()
    return bool(filled[header] == width and wider and cells.kinds[body, width].any())


def _check_widths(layout: Layout, short_rows: bool) -> None:
    cells, rows = layout.cells, layout.rows
    if layout.names[-1] == "" and len(layout.names) > 1:
        row = rows[np.argmax(layout.kinds[:, -1] > 0)]
        raise InputError(
            f"{cells.line(row)}: {listed(cells.text(row, layout.columns[-1]))} lies beyond the "
            "header's last name; a cell that holds the delimiter needs quotation marks"
        )
    width = layout.columns[-1] + 1
    short = rows[cells.widths[rows] < width]
    if len(short) and not short_rows:
        raise InputError(
            f"{cells.line(short[0])} has {cells.widths[short[0]]:,} cells where the table has "
            f"{width:,}: the file is cut short, or is not a table"
        )
