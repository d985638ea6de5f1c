"""A journal's outcomes in a few large arrays, for readers that do not replay their order."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from evoray.search.outcomes import DETAILS
from evoray.search.resume import format_1
from evoray.search.resume.records import NO_ROWS, Block, row_type_of
from evoray.storage.frames import Records

COUNTERS = b'{"event": "ask"', b'{"event": "handed out"'
"""Events that may come with every evaluation, and of which only the latest says anything."""


class Bundle(NamedTuple):
    """An event, or the rows that have the same fields between two events, from any worker."""

    block: Block
    workers: list[str]
    worker_of: np.ndarray


def bundles(records: Records, dim: int) -> Iterator[Bundle]:
    is_needed = np.ones(len(records.ends), bool)
    for beginning in COUNTERS:
        is_needed[records.beginning_with(beginning)[:-1]] = False
    records = records.only(is_needed)
    texts, codes = records.distinct_headers()
    headers = [format_1.migrated(each, dim) for each in json.loads(b"[%b]" % b",".join(texts))]
    kinds: dict[Any, int] = {}
    kind_of = np.array([kinds.setdefault(_kind(each), len(kinds)) for each in headers])[codes]
    alone = np.flatnonzero(kind_of == kinds.get(None, -1)).tolist()
    first = 0
    for stop in [*alone, len(codes)]:
        between = kind_of[first:stop]
        firsts = np.sort(np.unique(between, return_index=True)[1])
        groups = [first + np.flatnonzero(between == kind) for kind in between[firsts]]
        # A candidate is proposed before it has an outcome.
        groups.sort(key=lambda group: "event" not in headers[codes[group[0]]])
        for group in groups + [np.array([stop])] * (stop < len(codes)):
            yield _bundle(records.only(group), headers, codes[group])
        first = stop + 1


def _kind(header: dict[str, Any]) -> Any:
    """Records of one kind can be joined. None is for those whose place in the journal matters."""
    event = header.get("event")
    return (
        None
        if "restart" in header or event not in (None, "proposed")
        else (event, row_type_of(header))
    )


def _bundle(records: Records, headers: list[dict[str, Any]], codes: np.ndarray) -> Bundle:
    if "fields" not in (header := headers[codes[0]]):
        return Bundle(Block(header, NO_ROWS), [], codes[:0])
    rows, counts = records.rows(row_type_of(header))
    used, firsts, positions = np.unique(codes, return_index=True, return_inverse=True)
    details: dict[str, dict[str, Any]] = defaultdict(dict)
    workers: dict[str, int] = {}
    worker_of = np.empty(len(used), np.intp)
    for position in firsts.argsort().tolist():
        own = headers[used[position]]
        worker_of[position] = workers.setdefault(own["worker"], len(workers))
        for name in DETAILS.keys() & own:
            details[name] |= own[name]
    return Bundle(Block(header | details, rows), list(workers), worker_of[positions].repeat(counts))
