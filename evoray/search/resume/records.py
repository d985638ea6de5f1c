"""A search's journal records: how outcomes and events are written, and read back in blocks."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from evoray.search.answers.columns import Keys
from evoray.search.outcomes import DETAILS, OK, Outcomes
from evoray.search.resume import format_1
from evoray.storage.journal import Journal

if TYPE_CHECKING:
    from evoray.search.loop.engine import Engine

BLOCK_RECORDS = 256
SINGLES = "id", "status", "seconds", "finished", "violation"
NO_ROWS = np.empty(0)


def write_event(journal: Journal, event: str, **details: Any) -> None:
    journal.append(json.dumps({"event": event, **details}).encode(), b"")


def write_stop(journal: Journal, engine: "Engine", **details: Any) -> None:
    ending = {"evaluations": engine.history.evaluations, "confirmed_from": engine.confirmed_from}
    write_event(journal, "stop", reason=engine.stopped, **ending, **details)


def write_outcomes(journal: Journal, outcomes: Outcomes, points: np.ndarray, **marks: Any) -> None:
    status, times = outcomes.statuses.get, (outcomes.seconds, outcomes.finished)
    singles = np.array([(id, status(id, OK), *times, 0) for id in outcomes.ids])
    singles[:, -1] = outcomes.violation
    parts = [singles, outcomes.values, points, *([outcomes.numbers] if outcomes.keys else [])]
    header = _header(outcomes.worker, outcomes.values.shape[1], points.shape[1], *outcomes.keys)
    if outcomes.errors or outcomes.steps or outcomes.forecasts or marks:
        header = json.dumps(json.loads(header) | outcomes.details() | marks).encode()
    journal.append(header, np.concatenate(parts, axis=1).tobytes())


@lru_cache(maxsize=4096)
def _header(worker: str, values: int, dim: int, *named: str) -> bytes:
    fields = dict.fromkeys(SINGLES, 1) | {"values": values, "point": dim} | dict.fromkeys(named, 1)
    return json.dumps({"fields": fields, "worker": worker}).encode()


def row_type_of(header: dict[str, Any]) -> np.dtype:
    return _row_type(tuple(header["fields"].items()))


@lru_cache(maxsize=64)
def _row_type(fields: tuple[tuple[str, int], ...]) -> np.dtype:
    shapes = {name: (width,) if name in ("values", "point") else () for name, width in fields}
    return np.dtype([(name, float, shape) for name, shape in shapes.items()])


class Block(NamedTuple):
    """An event, or the outcomes of records that follow one another under one header."""

    header: dict[str, Any]
    rows: np.ndarray
    """With a named field for each part of an outcome, and its `point`."""

    def outcomes(self, first: int, positions: Sequence[int]) -> tuple[Outcomes, np.ndarray]:
        """Some rows, under the ids that count up from `first`, and their points."""
        rows = self.rows[positions]
        outcomes = self._outcomes(rows, np.arange(first, first + len(rows)))
        if DETAILS.keys() & self.header:
            stored = map(str, rows["id"].astype(int).tolist())
            outcomes.restore(self.header, dict(zip(stored, outcomes.ids, strict=True)))
        return outcomes, rows["point"]

    def as_stored(self) -> Outcomes:
        """All the rows, with their details under their own ids, which need not count up."""
        outcomes = self._outcomes(self.rows, self.rows["id"].astype(int))
        outcomes.restore(self.header)
        return outcomes

    def _outcomes(self, rows: np.ndarray, ids: np.ndarray) -> Outcomes:
        outcomes = Outcomes(int(ids[0]), rows["values"], rows["seconds"], rows["finished"])
        outcomes.violation, outcomes.worker = rows["violation"], self.header["worker"]
        outcomes.source = self.header.get("source", "")
        if keys := keys_of(rows):
            outcomes.keys = keys
            outcomes.numbers = rows.view(float).reshape(len(rows), -1)[:, -len(keys) :]
        if len(unusual := np.flatnonzero(rows["status"])):
            statuses = rows["status"][unusual].astype(int).tolist()
            outcomes.statuses = dict(zip(ids[unusual].tolist(), statuses, strict=True))
        return outcomes


def keys_of(rows: Any) -> Keys:
    """The constraints and metrics of a row, or of a block's rows."""
    return rows.dtype.names[len(SINGLES) + 2 :]


def blocks(journal: Journal, dim: int) -> Iterator[Block]:
    for text, records in groupby(journal.read(), key=itemgetter(0)):
        header = format_1.migrated(json.loads(text), dim)
        if "fields" not in header:
            yield from (Block(header, NO_ROWS) for _ in records)
            continue
        row_type = row_type_of(header)
        while bodies := [body for _, body in islice(records, BLOCK_RECORDS)]:
            yield Block(header, np.frombuffer(b"".join(bodies), row_type))


class Row(NamedTuple):
    """One journalled evaluation."""

    id: int
    block: Block
    position: int

    @property
    def record(self) -> np.void:
        return self.block.rows[self.position]


def joined(first: int, rows: Sequence[Row]) -> Iterator[tuple[Outcomes, np.ndarray]]:
    """The rows' outcomes, under the ids that count up from `first`, with their points."""
    for _, group in groupby(rows, key=lambda row: id(row.block)):
        alike = list(group)
        yield alike[0].block.outcomes(first, [row.position for row in alike])
        first += len(alike)
