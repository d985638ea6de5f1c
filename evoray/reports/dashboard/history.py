"""A search's history for the page: one page of rows, or one evaluation."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evoray.errors import InputError
from evoray.search.query.columns import HistoryColumns, as_text
from evoray.search.query.selection import matching, ranked

PAGE_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 50, 30, 200
MOST_DETAILS, MOST_REPORTS = 2000, 500


def selected(
    columns: HistoryColumns,
    conditions: Mapping[str, str],
    sort: str | None,
    descending: bool,
    page: int,
) -> tuple[np.ndarray, dict[str, int]]:
    """The ids on a page, and its place among the matches. A page beyond the last is the last."""
    found = matching(columns, conditions)
    pages = max(-(-len(found) // PAGE_ROWS), 1)
    page = min(max(page, 1), pages)
    keys = columns[sort or columns.id].numbers[found]
    rows = found[ranked(keys, (page - 1) * PAGE_ROWS, PAGE_ROWS, descending)]
    return columns.result.ids[rows], {"matches": len(found), "page": page, "pages": pages}


def table(columns: HistoryColumns, ids: np.ndarray, find: str, used: set[str]) -> dict[str, Any]:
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
