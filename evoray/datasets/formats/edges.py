"""Edge lists as sparse graphs, and reference complexes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.files import read_text
from evoray.datasets.names import listed, matching, simplified
from evoray.datasets.request import Request
from evoray.datasets.tables.cells import NUMBER, TEXT, WHOLE, Cells
from evoray.datasets.tables.layout import Layout, find_layout
from evoray.datasets.tables.numerals import read_numbers
from evoray.errors import InputError

NODE = (
    "source|target|from|to|src|dst|bait|prey|query|subject|[qs]seqid"
    "|(node|protein|gene|interactor|officialsymbolinteractor|vertex|id)[12ab]"
)
SIMILARITY = "weights?|(combined|bit)?score|confidence|probability|strength|similarity"
SIGNIFICANCE = "(adj)?[epq]val(ue)?s?|expect|padj|fdr"
DISTANCE = "(euclidean|genetic)?dist(ance)?s?|dissimilarity|divergence|cost|rmsd"
WEIGHT = f"{SIMILARITY}|{SIGNIFICANCE}|{DISTANCE}"
SMALLEST_E_VALUE = 1e-200
ROWS_EXAMINED = 5000


def recognises(cells: Cells, request: Request) -> bool:
    """Whether the cells are pairs of nodes: by the header, or because the names recur."""
    if request.genes_in or request.names_outcome or not 2 <= cells.kinds.shape[1] <= 40:
        return False
    rows = np.flatnonzero(cells.kinds[:, 1])
    if not len(rows):
        return False
    for row in rows[:5]:
        names = simplified(cells.text(row, np.flatnonzero(cells.kinds[row])))
        if matching(names, NODE).sum() == 2 and (len(names) <= 3 or matching(names, WEIGHT).any()):
            # With numbers below them, gene1 and gene2 may be a table's first two genes.
            ends = np.flatnonzero(cells.kinds[row])[matching(names, NODE)]
            numbered = matching(names, f"{NODE}|{WEIGHT}").all() and "gene1" not in names
            return bool(
                np.isin(
                    cells.kinds[rows[len(rows) // 2], ends], (TEXT, WHOLE) if numbered else TEXT
                ).all()
            )
    rows = rows[:: 1 + len(rows) // ROWS_EXAMINED]
    kinds = cells.kinds[rows]
    if np.median(np.count_nonzero(kinds, axis=1)) > 3:
        return False
    if np.isin(kinds[:, :2], (WHOLE, TEXT)).mean() < 0.9:
        return False
    # Under a header, an id and whole numbers are a table of counts.
    if (kinds[1:, 1] == WHOLE).all() and (kinds[0, 1] == TEXT or _has_header(cells, rows)):
        return False
    return bool(set(cells.text(rows, 0).tolist()) & set(cells.text(rows, 1).tolist()))


def _has_header(cells: Cells, rows: np.ndarray) -> bool:
    top, last = cells.kinds[rows[0]], cells.kinds[rows[-1]]
    names = simplified(cells.text(rows[0], np.flatnonzero(top)))
    if matching(names, NODE).sum() >= 2:
        return True
    # Text above the weights is a header, unless it is a faulty weight between real nodes.
    word_above_numbers = ((top == TEXT) & (last & NUMBER > 0)).any()
    some = rows[1:ROWS_EXAMINED, None]
    return bool(word_above_numbers and cells.text(rows[0], 0)[0] not in cells.text(some, [0, 1]))


def read_edges(cells: Cells, request: Request) -> Dataset:
    """An undirected graph. An edge that is listed twice, either way round, keeps its top weight."""
    from scipy.sparse import csr_array

    layout = find_layout(cells, short_rows=True, header=False)
    if len(layout.columns) < 2:
        raise InputError(f"{cells.name} has one column, and an edge needs two nodes")
    if _has_header(cells, layout.rows):
        layout = find_layout(cells, short_rows=True, header=True)
    ends, weight_column = _find_columns(layout)
    source, target = (layout.column(position) for position in ends)
    weights = np.ones(len(source))
    if weight_column is not None:
        column = layout.columns[[weight_column]]
        weights = read_numbers(cells, layout.rows, column, request.decimal)[:, 0]
    for faulty, fault in [
        ((source == "") | (target == ""), "an edge needs two nodes"),
        (np.isnan(weights), "the edge has no weight, though others have"),
        (weights < 0, "a weight cannot be negative"),
    ]:
        if faulty.any():
            raise InputError(f"{cells.line(layout.rows[faulty.argmax()])}: {fault}")
    if weight_column is not None:
        weights = _as_similarities(weights, layout, weight_column)
    kept = ~request.exclusions.among(source) & ~request.exclusions.among(target)
    source, target, weights = source[kept], target[kept], weights[kept]
    if not len(source):
        raise InputError(f"`exclude=` leaves nothing of {cells.name}")

    codes, nodes = source.append(target).factorize(sort=True)
    low, high = np.minimum(*codes.reshape(2, -1)), np.maximum(*codes.reshape(2, -1))
    pairs, pair_of_edge = np.unique(low * len(nodes) + high, return_inverse=True)
    top = np.zeros(len(pairs))
    np.maximum.at(top, pair_of_edge, weights)
    low, high = np.divmod(pairs, len(nodes))
    half = csr_array((top, (low.astype(np.int32), high.astype(np.int32))), (len(nodes),) * 2)
    if repeats := len(weights) - len(pairs):
        layout.notes.append(f"{repeats:,} edges are listed again, and count once")
    return Dataset(
        pd.DataFrame({"source": nodes[low], "target": nodes[high], "weight": top}),
        kind="network",
        source=request.name,
        graph=half.maximum(half.T).tocsr(),
        nodes=nodes.tolist(),
        notes=tuple(layout.notes),
    )


def _as_similarities(weights: np.ndarray, layout: Layout, column: int) -> np.ndarray:
    """Where smaller means closer, the weights are turned round."""
    name, positive = layout.simple_names[[column]], weights[weights > 0]
    # No measure of likeness spans so many orders of magnitude.
    tiny = len(positive) and positive.min() < 1e-12 * positive.max() and positive.max() <= 10
    if matching(name, SIGNIFICANCE)[0] or (tiny and not matching(name, WEIGHT)[0]):
        layout.notes.append("the weights are E-values or p-values, and are used as -log10 of them")
        return -np.log10(weights.clip(SMALLEST_E_VALUE, 0.999))
    if matching(name, DISTANCE)[0]:
        layout.notes.append("the weights are distances, and are used as exp(-distance / mean)")
        return np.exp(-weights / (weights.mean() or 1))
    return weights


def _find_columns(layout: Layout) -> tuple[list[int], int | None]:
    """The positions of the two node columns and of the weights."""
    count = len(layout.names)
    ends = np.flatnonzero(matching(layout.simple_names, NODE)).tolist()[:2]
    named = (np.flatnonzero(matching(layout.simple_names, kind)) for kind in (SIMILARITY, WEIGHT))
    weights = next((found.tolist() for found in named if len(found)), [])
    if len(ends) < 2:
        if count not in (2, 3):
            raise InputError(
                f"{layout.cells.name} has the columns {listed(layout.names)}; an edge list has two "
                "nodes and perhaps a weight, or a header with source, target and weight"
            )
        # Cytoscape's SIF puts the kind of interaction between the nodes.
        if count == 3 and (layout.kinds[:, 2] == TEXT).mean() > 0.5 and not layout.has_header:
            in_middle = layout.column(1).nunique() <= layout.column(2).nunique()
            return [0, 2 if in_middle else 1], None
        ends = [0, 1]
    rest = [position for position in range(count) if position not in ends]
    if not weights and len(rest) == 1 and (layout.kinds[:, rest[0]] & NUMBER).any():
        weights = rest
    return ends, weights[-1] if weights else None


def read_complexes(path: str | Path) -> list[list[str]]:
    """Sets of node names, one set a line."""
    lines = [line for line in read_text(path).splitlines() if not line.startswith("#")]
    return [names for line in lines if (names := re.findall(r'[^\s,;"]+', line))]
