"""Finding one table's genes in another: by id and, where ids differ, by gene symbol."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evoray.datasets.dataset import Dataset
from evoray.datasets.names import listed, loosened, matching, text_index
from evoray.errors import InputError

SEPARATOR = r"\s*(?:///?|[;,|])\s*"
# Commas also stand in descriptions, which have spaces elsewhere too.
SYMBOL_LIST = r"[^\s;,|]+(\s*(///?|[;,|])\s*[^\s;,|]*)+"
NO_SYMBOL = r"|-+|\?|\.|#?n/?a|nan|null|none|ests?|unknown|unnamed|unmapped|control"
# TCGA writes TP53|7157, and DepMap TP53 (7157).
ENTREZ_SUFFIX = r"(\|\d+| \(\d+\))$"


@dataclass(frozen=True)
class GeneMatch:
    """`pairs` has a row for each `wanted` gene and `present` column that measures it."""

    count: int
    pairs: pd.DataFrame

    @property
    def found(self) -> np.ndarray:
        return np.bincount(self.pairs["wanted"], minlength=self.count) > 0

    @property
    def by_symbol(self) -> np.ndarray:
        return np.isin(np.arange(self.count), self.pairs["wanted"][self.pairs["by_symbol"]])

    @property
    def has_several(self) -> np.ndarray:
        return np.bincount(self.pairs["wanted"], minlength=self.count) > 1

    def most_variable(self, logs: np.ndarray) -> "GeneMatch":
        """With one probe for each gene. Probes that hardly vary measure mostly background."""
        probes = pd.DataFrame(logs[:, self.pairs["present"]], columns=self.pairs.index)
        variation = ((probes - probes.mean()) ** 2).sum()
        best = variation.groupby(self.pairs["wanted"]).idxmax()
        return GeneMatch(self.count, self.pairs.loc[best])

    def take(self, values: np.ndarray) -> np.ndarray:
        """A column for each wanted gene: the mean of its probes, or NaN if it has none."""
        empty = np.isnan(np.fmax.reduce(values, axis=0))
        pairs = self.pairs[~empty[self.pairs["present"]]]
        wanted, present = pairs["wanted"].to_numpy(), pairs["present"].to_numpy()
        taken = np.full((len(values), self.count), np.nan)
        taken[:, wanted] = values[:, present]
        for gene, probes in pairs[pairs["wanted"].duplicated(keep=False)].groupby("wanted"):
            taken[:, gene] = values[:, probes["present"]].mean(axis=1)
        return taken


def symbols_of(data: Dataset) -> pd.Series:
    """Each column's symbol or symbols, as written, by its id. An id may be its own symbol."""
    ids = text_index(data.X.columns)
    written = ids.where(~ids.isin(data.repeated_genes), ids.str.replace(r"\.\d+$", "", regex=True))
    names = pd.Series(data.gene_names, dtype="str").reindex(ids).array
    return pd.Series(np.where(pd.isna(names), written, names), ids, dtype="str")


def match_genes(wanted: pd.Series, present: pd.Series) -> GeneMatch:
    """Pair the genes of two results of `symbols_of`.

    A gene whose id is absent takes the probes that agree best on its symbols: for A, those for A
    alone before those for `A /// B`. A probe that is itself wanted stands in for no other.
    """
    position = _positions(text_index(wanted.index), text_index(present.index))
    position[_coincidences(wanted, present, position)] = -1
    found = np.flatnonzero(position >= 0)
    pairs = pd.DataFrame({"wanted": found, "present": position[found], "by_symbol": False})
    absent, spare = np.flatnonzero(position < 0), np.setdiff1d(np.arange(len(present)), position)
    if len(absent) and len(spare):
        shared = _each_symbol(wanted, absent).merge(_each_symbol(present, spare), on="symbol")
        links = shared.groupby(["row_x", "row_y", "count_x", "count_y"], as_index=False).size()
        overlap = links["size"] / (links["count_x"] + links["count_y"] - links["size"])
        best = links[overlap == overlap.groupby(links["row_x"]).transform("max")]
        others = {"wanted": best["row_x"], "present": best["row_y"], "by_symbol": True}
        pairs = pd.concat([pairs, pd.DataFrame(others)], ignore_index=True)
    return GeneMatch(len(wanted), pairs.astype({"wanted": int, "present": int, "by_symbol": bool}))


def _positions(wanted: pd.Index, present: pd.Index) -> np.ndarray:
    """Where each wanted id is, or -1. Ids that tools respelled match if they are unambiguous."""
    if not present.is_unique:
        raise InputError(f"several columns are named {listed(present[present.duplicated()])}")
    position = present.get_indexer(wanted)
    absent, spare = np.flatnonzero(position < 0), np.setdiff1d(np.arange(len(present)), position)
    if len(absent) and len(spare):
        keys, offered = loosened(wanted[absent]), loosened(present[spare])
        single = ~offered.duplicated(keep=False)
        found = offered[single].get_indexer(keys)
        matched = (found >= 0) & ~keys.duplicated(keep=False)
        position[absent[matched]] = spare[single][found[matched]]
    return position


def _coincidences(wanted: pd.Series, present: pd.Series, position: np.ndarray) -> np.ndarray:
    """Two platforms may both number their probes. Then the symbols of equal numbers disagree."""
    numbered = (position >= 0) & matching(text_index(wanted.index), r"\d+")
    ours, theirs = wanted[numbered], present.iloc[position[numbered]]
    named = (ours.array != ours.index) & (theirs.array != theirs.index)
    agree = loosened(text_index(ours[named])) == loosened(text_index(theirs[named]))
    return numbered & bool(2 * agree.sum() < len(agree))


def _each_symbol(symbols: pd.Series, rows: np.ndarray) -> pd.DataFrame:
    """A line for each symbol of each of `rows`, with the `count` of that row's symbols."""
    text = pd.Series(symbols.array[rows], rows).str.strip().replace(ENTREZ_SUFFIX, "", regex=True)
    several = matching(text_index(text), SYMBOL_LIST)
    single = pd.concat([text[~several], text[several].str.split(SEPARATOR, regex=True).explode()])
    single = single[~matching(text_index(single).str.lower(), NO_SYMBOL)]
    table = pd.DataFrame({"row": single.index, "symbol": loosened(text_index(single))})
    table = table.drop_duplicates()
    return table.assign(count=table.groupby("row")["row"].transform("size"))
