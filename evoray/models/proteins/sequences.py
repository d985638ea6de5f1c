"""Checking protein sequences and turning them into arrays of residue codes."""

import string
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from evoray.errors import InputError
from evoray.models.proteins.residues import RESIDUES, UNKNOWN

BATCH = 1000  # sequences encoded at once, which bounds working memory
_INVALID = 255
_CODES = {residue: code for code, residue in enumerate(RESIDUES)}
_CODES |= {"U": _CODES["C"], "O": _CODES["K"]} | dict.fromkeys("XBZJ", UNKNOWN)
_TRANSLATION = bytes(_CODES.get(chr(byte).upper(), _INVALID) for byte in range(256))
_IGNORED = (string.whitespace + "*-.").encode()  # stop signs and alignment gaps


def as_sequences(X: Any) -> np.ndarray:
    """One string a protein, from a list, a Series or a table of one column."""
    sequences = np.asarray(X, dtype=object)
    if sequences.ndim == 2 and sequences.shape[1] == 1:
        sequences = sequences[:, 0]
    if sequences.ndim != 1 or not len(sequences):
        given = f"one {type(X).__name__}" if sequences.ndim == 0 else f"shape {sequences.shape}"
        raise InputError(f"expected a list or one column of protein sequences, not {given}")
    for number, sequence in enumerate(sequences, 1):
        if not isinstance(sequence, str):
            raise InputError(f"sequence {number} must be text, not {sequence!r:.40}")
    return sequences


@dataclass(frozen=True)
class Encoded:
    """Sequences end to end: number i is `codes[starts[i]:stops[i]]`."""

    codes: np.ndarray
    starts: np.ndarray
    stops: np.ndarray

    def composition(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The share of each residue in one stretch a sequence, clipped to that sequence."""
        starts, stops = self.clip(starts), self.clip(stops)
        lengths = stops - starts
        positions = np.arange(lengths.sum()) + np.repeat(stops - lengths.cumsum(), lengths)
        width = UNKNOWN + 1
        cells = np.repeat(np.arange(len(starts)) * width, lengths) + self.codes[positions]
        counts = np.bincount(cells, minlength=len(starts) * width).reshape(-1, width)[:, :UNKNOWN]
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def clip(self, positions: np.ndarray) -> np.ndarray:
        return np.clip(positions, self.starts, self.stops)


def encode(sequences: np.ndarray, first_number: int = 1) -> Encoded:
    parts = []
    for number, sequence in enumerate(sequences, first_number):
        part = sequence.encode("ascii", "replace").translate(_TRANSLATION, _IGNORED)
        if _INVALID in part:
            kept = (letter for letter in sequence if letter not in _IGNORED.decode())
            letter = next(letter for letter in kept if letter not in string.ascii_letters)
            raise InputError(f"sequence {number} holds {letter!r}, which is not an amino acid")
        if part.count(UNKNOWN) == len(part):
            raise InputError(f"sequence {number} has no known residue")
        parts.append(part)
    lengths = np.array([len(part) for part in parts], dtype=np.int64)
    stops, codes = lengths.cumsum(), b"".join(parts)
    # A, C, G, T and N are amino acids too, so DNA would be described without complaint.
    if len(codes) >= 100 and _is_nucleotides(codes):
        raise InputError("the sequences look like nucleotides: translate them to protein first")
    return Encoded(np.frombuffer(codes, np.uint8), stops - lengths, stops)


def _is_nucleotides(codes: bytes) -> bool:
    others = codes.translate(None, b"ACGTUN".translate(_TRANSLATION))
    return len(others) < 0.01 * len(codes) and all(_CODES[base] in codes for base in "ACG")


class SequenceInputMixin:
    """Tells scikit-learn that the input is a list of strings."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class SequenceTransformer(SequenceInputMixin, TransformerMixin, BaseEstimator, ABC):
    """A transformer that learns nothing: subclasses write `_describe`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.get_feature_names_out()  # checks the settings
        as_sequences(X)
        return self

    def transform(self, X: Any) -> np.ndarray:
        sequences = as_sequences(X)
        result = np.empty((len(sequences), len(self.get_feature_names_out())))
        for start in range(0, len(sequences), BATCH):
            batch = slice(start, start + BATCH)
            result[batch] = self._describe(encode(sequences[batch], start + 1))
        return result

    @abstractmethod
    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray: ...

    @abstractmethod
    def _describe(self, proteins: Encoded) -> np.ndarray: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
