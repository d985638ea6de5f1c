"""How a column differs from the table's others: in the form of its name, or in its values."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from evoray.datasets.names import GENE_LIKE, matching
from evoray.datasets.scales import UNLOGGED, detect_scale

MOST_ODD = 200
"""More columns of a kind than this, or than half of all, are the table's own."""
ROWS_EXAMINED = 64
FEWEST_COLUMNS, FEWEST_ROWS, NARROW = 5, 8, 100
PEERS = 50
END_COLUMNS = 3
MIXED_UNITS = 8
"""In a narrow table, spreads that differ by this factor are in different units."""
# A spread, in robust standard deviations of its peers' logarithms and as a multiple of theirs.
FAR_SPREAD, FAR_FACTOR = 6, 2.5
SOME_SPREAD, SOME_FACTOR = 3.5, 1.8
SPARSE_FACTORS = 30, 10
SOME_INDEPENDENCE = 3
"""Of the samples' depth, in standard errors below the genes' correlation with it."""


class Oddities(NamedTuple):
    clear: np.ndarray
    """Enough to set a column aside."""
    some: np.ndarray
    """Enough if its other side, the name or the values, is odd too."""


def _few(found: np.ndarray, most: float = MOST_ODD) -> np.ndarray:
    return found & (found.sum() <= min(most, len(found) / 2))


def _are_accessions(names: pd.Index) -> np.ndarray:
    return matching(names, f"X?(?:{GENE_LIKE})|AFFX.*")


def odd_names(names: pd.Index, whole: bool) -> Oddities:
    """Names outside a table's series of ids, and words among gene symbols.

    In a table of `whole` numbers, ages and days look like the rest, so names count for more.
    """
    numbered = matching(names, r".*\d.*")
    accession = _are_accessions(names)
    if accession.sum() >= 0.99 * numbered.sum() > PEERS:
        return Oddities(_few(~numbered & ~accession), _few(~accession))
    shapes = names[numbered].str.replace(r"\d+", "0", regex=True).factorize()[0]
    serial = matching(names, r".*\d{4}.*")
    serial[numbered] |= np.bincount(shapes)[shapes] >= max(len(names) / 20, 3)
    if serial.sum() >= 0.9 * numbered.sum() and _few(~serial).any():
        return Oddities(
            ~numbered & whole & (names != "unnamed"), ~numbered | _few(~serial, PEERS / 5)
        )
    words = ~numbered & ~matching(names, r"[A-Z][-A-Z@]*|[A-Z][a-z]{1,7}")
    phrases = words & matching(names, r"[a-z][^-]*|.*[ _.(][a-z]{2}.*") & (names != "unnamed")
    rare = words.sum() <= len(names) / 50
    # Tables are joined side by side, so an abbreviation at either end is in doubt too.
    at_an_end = np.minimum(np.arange(len(names)), np.arange(len(names))[::-1]) < END_COLUMNS
    return Oddities(_few(phrases) & rare, _few(words, PEERS) | (at_an_end & ~numbered))


def odd_values(matrix: np.ndarray, codes: np.ndarray | None, names: pd.Index) -> Oddities:
    """`codes` are the samples' classes, so that a strong marker does not look odd."""
    # An accession vouches for a column however high it lies, and a number in a name a little.
    probes, caution = _are_accessions(names), 1 + matching(names, r".*\d.*")
    rows = np.linspace(0, len(matrix) - 1, min(len(matrix), ROWS_EXAMINED)).astype(int)
    values, nothing = matrix[rows], np.zeros(matrix.shape[1], bool)
    if values.shape[1] < FEWEST_COLUMNS:
        return Oddities(nothing, nothing)
    values = np.where(np.isnan(values), _quantile(values, 0.5), values)
    measured = ~np.isnan(values[0])
    values[:, ~measured] = 0
    rounding = _odd_rounding(values)
    if len(values) < FEWEST_ROWS or ((values == values.round()).all() and values.max() < 10):
        return rounding  # Too few samples, or codes, which have no spread to speak of.
    if not values.min() and not np.median(values):
        # Where most values are zero, only a column's top says anything.
        tops = values.max(axis=0)
        clear, some = (_above_gap(tops, factor) & ~probes for factor in SPARSE_FACTORS)
        return Oddities(rounding.clear | clear, rounding.some | some)
    classes = np.zeros(len(rows), int) if codes is None else codes[rows]
    comparable, ignores_depth = _comparable(values)
    levels, spreads = _levels_and_spreads(comparable, classes)
    spread, level = _odd_spreads(levels, spreads, caution), _odd_levels(levels, spreads, measured)
    clear = rounding.clear | ((spread.clear | level.clear) & ~probes)
    rest = spreads[~clear & (spreads > 0)]
    low, high = np.quantile(rest, [0.1, 0.9]) if len(rest) else (0, 0)
    if len(clear) < NARROW and (len(rest) < 2 * FEWEST_COLUMNS or high > MIXED_UNITS * low):
        clear = nothing
    return Oddities(_few(clear), rounding.some | spread.some | level.some | ignores_depth)


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """By column, passing over gaps; far quicker than `nanquantile` on a wide table."""
    places = (np.count_nonzero(~np.isnan(values), axis=0) - 1) * share
    return np.take_along_axis(np.sort(values, axis=0), places.round().astype(int)[None], 0)[0]


def _odd_rounding(values: np.ndarray) -> Oddities:
    """Whole or rounded numbers among finer ones, and decimals among whole numbers."""
    telling = values != np.fmin.reduce(values, axis=0)  # Floors and zeros are round by nature.
    counts, found = telling.sum(axis=0), np.zeros(values.shape[1], bool)
    decimals = _few((values != values.round()).any(axis=0))
    for places in range(3):
        shifted = values * 10**places
        finer = abs(shifted - shifted.round()) > 3e-7 * abs(shifted)  # Single precision passes.
        finer_counts = (finer & telling).sum(axis=0)
        if np.count_nonzero(finer_counts) <= np.count_nonzero(counts) / 2:
            break
        # A fixed number of digits leaves large values without decimals.
        reach = 10 ** np.ceil(np.log10(abs(values).max(where=finer, initial=0)))
        coarse = (finer_counts == 0) & (telling & (abs(values) < reach)).any(axis=0)
        others = finer_counts > 0
        chance = np.quantile(1 - finer_counts[others] / counts[others], 0.99)
        found |= _few(coarse & (max(chance, 0.1) ** counts * len(counts) < 0.01))
    return Oddities(
        found | _few(decimals, len(decimals) / 20 if decimals.sum() <= 20 else 0), found | decimals
    )


def _comparable(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Logged if most columns need it, less each sample's depth; and which columns ignore that."""
    order = np.argsort(abs(values).max(axis=0))
    ignores_depth = np.zeros(len(order), bool)
    if detect_scale(values[:, order[: len(order) * 9 // 10]]) not in UNLOGGED:
        return values, ignores_depth
    logged = np.log2(values.clip(0) + np.quantile(values[values > 0][::7], 0.25))
    strong = order[len(order) // 2 :]
    centred = logged[:, strong] - logged[:, strong].mean(axis=0)
    depth = np.median(centred, axis=1)
    lengths = np.linalg.norm(centred, axis=0) * np.linalg.norm(depth)
    following = np.arctanh(depth @ centred / (1.001 * lengths + 1e-12))
    usual, error = np.median(following), len(values) ** -0.5
    ignores_depth[strong] = following < min(usual - SOME_INDEPENDENCE * error, 2 * error)
    return logged - depth[:, None], ignores_depth


def _levels_and_spreads(values: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each class's medians, and the range about them less its widest gaps.

    Those gaps are an outlier's, or lie between classes that nobody has named.
    """
    kinds, classes = np.unique(classes, return_inverse=True)
    if len(kinds) > len(classes) / 3:
        kinds, classes = kinds[:1], 0 * classes
    levels = np.array([_quantile(values[classes == kind], 0.5) for kind in range(len(kinds))])
    gaps = np.sort(np.diff(np.sort(values - levels[classes], axis=0), axis=0), axis=0)
    return levels, gaps[: -max(len(gaps) // 12, 2)].sum(axis=0) / 4


def _odd_spreads(levels: np.ndarray, spreads: np.ndarray, caution: np.ndarray) -> Oddities:
    """Beside columns of a like level, since faint genes vary otherwise than strong ones."""
    clear, some = np.zeros((2, len(spreads)), bool)
    varying = np.flatnonzero(spreads > 0)
    by_level = varying[np.argsort(levels.mean(axis=0)[varying])]
    for peers in np.array_split(by_level, np.clip(len(varying) // PEERS, 1, 10)):
        if len(peers) >= FEWEST_COLUMNS:
            logs = np.log(spreads[peers] / np.median(spreads[peers]))
            deviation = 1.4826 * np.median(abs(logs))
            some[peers] = np.maximum(logs, -logs / 2) > max(
                SOME_SPREAD * deviation, np.log(SOME_FACTOR)
            )
            clear[peers] = logs > max(FAR_SPREAD * deviation, np.log(FAR_FACTOR))
    # A gene at the end of a long tail has others close behind it.
    return Oddities(clear & (spreads > caution * FAR_FACTOR * spreads[~clear].max()), some)


def _odd_levels(levels: np.ndarray, spreads: np.ndarray, measured: np.ndarray) -> Oddities:
    """Beyond the other columns in every class."""
    low, middle, high = np.quantile(levels[:, measured], [0.25, 0.5, 0.75])
    unit = max(high - low, float(np.median(spreads[measured])))
    beyond = np.maximum(levels.min(axis=0) - middle, middle - levels.max(axis=0)) * measured
    sizes = beyond.clip(0) + unit
    return Oddities(_above_gap(sizes, FAR_FACTOR + 1), _above_gap(sizes, SOME_FACTOR))


def _above_gap(sizes: np.ndarray, factor: float) -> np.ndarray:
    """The few largest, if the next is smaller by `factor`."""
    ranked = np.sort(sizes[sizes > 0])[::-1]
    ranked = ranked[: min(MOST_ODD, len(ranked) // 2) + 1]
    gaps = np.flatnonzero(ranked[:-1] > factor * ranked[1:])
    return sizes >= (ranked[gaps[-1]] if len(gaps) else np.inf)
