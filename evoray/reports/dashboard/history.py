"""A search's history for the page: a page of rows, all of them as CSV, or one evaluation."""

from collections.abc import Iterator, Mapping
from numbers import Real
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evoray.errors import InputError
from evoray.search.query.columns import HistoryColumns, as_text
from evoray.search.query.selection import matching, ranked
from evoray.storage.spreadsheets import to_csv

PAGE_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 50, 30, 200
MOST_DETAILS, MOST_REPORTS, CSV_CELLS = 2000, 500, 100_000


class Query(NamedTuple):
    conditions: Mapping[str, str]
    sort: str | None
    descending: bool

    def ids(self, columns: HistoryColumns, found: np.ndarray, first: int, count: int) -> np.ndarray:
        """Some of the matches, in order."""
        keys = columns[self.sort or columns.id].numbers[found]
        return columns.result.ids[found[ranked(keys, first, count, self.descending)]]


def page(columns: HistoryColumns, query: Query, number: int, find: str) -> dict[str, Any]:
    """A page beyond the last is the last."""
    found = matching(columns, query.conditions)
    pages = max(-(-len(found) // PAGE_ROWS), 1)
    number = min(max(number, 1), pages)
    ids = query.ids(columns, found, (number - 1) * PAGE_ROWS, PAGE_ROWS)
    place = {"matches": len(found), "page": number, "pages": pages}
    return place | _table(columns, ids, find, {*query.conditions, query.sort or ""})


def csv_pieces(columns: HistoryColumns, query: Query, lock: Lock) -> Iterator[str]:
    """Every match. Each piece takes the run's lock, so that the page goes on meanwhile."""
    found = matching(columns, query.conditions)
    ids, size = query.ids(columns, found, 0, len(found)), 1 + CSV_CELLS // len(columns.parameters)

    def piece(first: int) -> str:
        with lock:
            rows = columns.rows(ids[first : first + size])
        text = to_csv(rows.set_index(columns.id))
        return text.removeprefix(to_csv(rows[:0].set_index(columns.id))) if first else text

    return map(piece, range(0, len(ids) or 1, size))


def _table(columns: HistoryColumns, ids: np.ndarray, find: str, used: set[str]) -> dict[str, Any]:
    """Of many columns it has the first whose names hold `find`, and those that are `used`."""
    main = [columns.id, "status", *columns.result.objectives]
    others = [name for name in columns.outcomes if name not in (*main, "error")]
    shown, hidden = list(main), 0
    for group in columns.parameters, others:
        named = [name for name in group if find.casefold() in name.casefold()]
        wanted = used.union(named[:MOST_COLUMNS])
        shown += [name for name in group if name in wanted]
        hidden += sum(name not in wanted for name in group)
    shown += [columns.seconds, columns.worker, *["error"] * bool(columns.result.failures)]
    rows, result = columns.rows(ids), columns.result
    cells = rows[shown].itertuples(index=False)
    return {
        "columns": shown,
        "hidden": hidden,
        "statuses": columns.statuses,
        "ids": ids,
        "rows": [[_cell(cell, MOST_CHARACTERS) for cell in row] for row in cells],
        "infeasible": ids[rows["violation"] > 0] if "violation" in columns.outcomes else [],
        "total": len(result.ids),
    }


def details(columns: HistoryColumns, evaluation: int) -> dict[str, Any]:
    """Everything that the journal holds of one evaluation."""
    ids = columns.result.ids
    if (
        not len(ids)
        or not 0 <= evaluation <= ids[-1]
        or ids[ids.searchsorted(evaluation)] != evaluation
    ):
        raise InputError(f"This run has no finished evaluation {evaluation}.")
    row = columns.rows(np.array([evaluation])).astype(object).iloc[0]

    def pairs(names: list[str]) -> list[tuple[str, Any]]:
        cells = ((name, _cell(row[name])) for name in names[:MOST_DETAILS])
        return [pair for pair in cells if pair[1] is not None]

    reports = columns.reports_of(evaluation)
    return {
        "id": evaluation,
        "status": row["status"],
        "infeasible": "violation" in columns.outcomes and row["violation"] > 0,
        "error": row["error"],
        "seconds": row[columns.seconds],
        "worker": row[columns.worker],
        "outcomes": pairs([name for name in columns.outcomes if name not in ("status", "error")]),
        "parameters": pairs(columns.parameters),
        "more_parameters": max(len(columns.parameters) - MOST_DETAILS, 0),
        "reports": reports[::-1][:: 1 + len(reports) // MOST_REPORTS][::-1],
    }


def _cell(value: Any, most: int | None = None) -> Any:
    if value is None or value is pd.NA:
        return None
    if isinstance(value, Real) and not isinstance(value, bool):
        return None if value != value else value
    text = as_text(value)
    return text[:most] + "…" if most and len(text) > most else text
