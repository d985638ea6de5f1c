"""Clinical variables, numbers or text with gaps, as standardised terms of a linear model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evoray.datasets.names import listed
from evoray.errors import InputError
from evoray.progress import log

MOST_LEVELS = 50
LARGEST = 1e150


@dataclass(frozen=True)
class ClinicalTerms:
    """A term for each number, and one for each level of a text but its commonest.

    Letter case is ignored. A gap, or a level that training lacked, counts as the training mean.
    """

    names: list[str]
    columns: np.ndarray
    """The variables' positions in X."""
    levels: list[list[str] | None]
    """For each variable, the commonest first; None for a number."""
    means: np.ndarray
    spreads: np.ndarray

    @classmethod
    def learn(cls, variables: pd.DataFrame, columns: np.ndarray) -> "ClinicalTerms":
        names = [str(name) for name in variables.columns]
        levels = [_levels(str(name), column) for name, column in variables.items()]
        coded = pd.DataFrame(_code(variables, names, levels))
        means, spreads = coded.mean().fillna(0).to_numpy(), coded.std(ddof=0).to_numpy()
        return cls(
            names, columns, levels, means, np.where(spreads > 1e-12 * abs(means), spreads, 1)
        )

    def values(self, variables: pd.DataFrame) -> np.ndarray:
        """(samples, terms), from the variables in their training order."""
        coded = _code(variables, self.names, self.levels)
        return np.nan_to_num((coded - self.means) / self.spreads)

    def table(self) -> pd.DataFrame:
        """A row for each term, whose value is (x - mean) / sd or ((x == level) - mean) / sd."""
        rows = [
            (name if level is None else f"{name}={level}", name, level)
            for name, levels in zip(self.names, self.levels, strict=True)
            for level in ([None] if levels is None else levels[1:])
        ]
        terms = pd.DataFrame(rows, columns=["term", "variable", "level"], dtype=object)
        return terms.assign(mean=self.means, sd=self.spreads)


def _levels(name: str, column: pd.Series) -> list[str] | None:
    text = _as_text(column)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        if not len(words := _words(column)):
            if _as_numbers(column).abs().max() > LARGEST:
                raise InputError(
                    f"clinical variable {name!r} is too large to square: is it a code for a gap?"
                )
            return None
        if column[_as_numbers(column).notna()].nunique() > max(10, 3 * words.nunique()):
            raise InputError(
                f"clinical variable {name!r} mixes numbers with {listed(words.unique())}: "
                "replace these with numbers, or leave them empty"
            )
    text = text.groupby(text.str.lower().to_numpy()).transform("first")
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > min(MOST_LEVELS, max(len(column) // 2, 5)):
        raise InputError(
            f"clinical variable {name!r} has {len(counts)} different values, such as "
            f"{listed(counts.index, 3)}: merge its levels, or leave it out if it is an id"
        )
    return counts.index.tolist()


def _code(variables: pd.DataFrame, names: list[str], levels: list[list[str] | None]) -> np.ndarray:
    terms = []
    for (_, column), name, known in zip(variables.items(), names, levels, strict=True):
        if known is None:
            if len(words := _words(column)):
                found = listed(words.unique())
                raise InputError(f"clinical variable {name!r} is a number, but holds {found}")
            terms.append(_as_numbers(column).to_numpy(float, na_value=np.nan)[:, None])
            continue
        text = _as_text(column)
        level = pd.Index(known, dtype="str").str.lower().get_indexer(text.str.lower())
        if len(new := text[(level < 0) & text.notna()]) > np.count_nonzero(level >= 0):
            log.warning(
                f"{name} was never {listed(new.unique())} in training: that counts as a gap"
            )
        terms.append(np.where(level[:, None] < 0, np.nan, level[:, None] == range(1, len(known))))
    return np.hstack(terms)


def _as_text(column: pd.Series) -> pd.Series:
    """Padding does not make another level, nor does the 0 in 2.0."""
    text = column.astype(object).astype("str").str.strip()
    return text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True).replace("", np.nan)


def _as_numbers(column: pd.Series) -> pd.Series:
    plain = column if column.dtype.kind in "fiub" else column.astype(object)
    numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def _words(column: pd.Series) -> pd.Series:
    """The values that are neither numbers nor gaps."""
    unread = column[_as_numbers(column).isna() & column.notna()]
    return _as_text(unread).dropna() if len(unread) else unread
