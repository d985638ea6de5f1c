"""A quick first cut from all genes to those that set some class apart."""

import numpy as np

from evoray.errors import check_count


def screen_genes(standardised: np.ndarray, codes: np.ndarray, count: int | None) -> np.ndarray:
    """The columns of `strongest_genes`, in order of position."""
    return np.sort(strongest_genes(standardised, codes, count))


def strongest_genes(standardised: np.ndarray, codes: np.ndarray, count: int | None) -> np.ndarray:
    """The columns of up to `count` genes, strongest first; None gives all that vary, unranked.

    Classes take turns to pick by their own t statistic against the rest, so that one very distinct
    class cannot take every place. With two classes this is the F-test's order. Floats in place of
    class indices rank the genes by their correlation with them.
    """
    # The first sample settles nearly every column.
    varying = standardised[0] != 0
    varying[~varying] = standardised[:, ~varying].any(axis=0)
    varying = np.flatnonzero(varying)
    if count is None:
        return varying
    check_count("prefilter", count)
    members = codes[None] if codes.dtype.kind == "f" else np.eye(codes.max() + 1)[:, codes]
    return varying[in_turns(np.abs(members @ standardised)[:, varying], count)]


def in_turns(strengths: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` columns. Each row in turn takes its strongest, or the first of equals."""
    ranks = []
    for row in strengths:
        least = np.partition(row, -count)[-count] if count < len(row) else -np.inf
        best = np.flatnonzero(row >= least)
        ranks.append(best[np.argsort(-row[best], kind="stable")[:count]])
    turns = np.ravel(ranks, order="F")
    return turns[np.sort(np.unique(turns, return_index=True)[1])[:count]]
