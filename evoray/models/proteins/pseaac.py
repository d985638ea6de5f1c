"""Chou's pseudo amino acid composition."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evoray.compiled import kernel
from evoray.errors import InputError, check_between, check_choice, check_count
from evoray.models.base import parameters_as_fields
from evoray.models.proteins.residues import PROPERTIES, PROPERTY_NAMES, RESIDUES, UNKNOWN
from evoray.models.proteins.sequences import Encoded, SequenceTransformer

MAX_LAGS = 1000
SMALLEST_DENOMINATOR = 0.01


@parameters_as_fields
class PseAAC(SequenceTransformer):
    """Chou's pseudo amino acid composition of protein sequences.

    It joins residue frequencies f and sequence-order terms tau as `[f, w tau] / (1 + w sum tau)`.
    Type 2 terms can be negative. Where that takes the denominator under 0.01, which would blow the
    vector up or flip its sign, `1 + w sum |tau|` is used instead. Unknown residues keep their place
    in the sequence and are left out of every mean.

    Args:
        kind: Type 2 has a term for each lag and property, the mean of `h(R_i) h(R_i+lag)`. Type 1
            has a term for each lag, the mean squared difference over all the properties.
        lags: Terms are computed for lags 1 to this. A lag that a sequence is too short for gives 0.
        weight: The weight w.
        properties: Names from hydrophobicity, hydrophilicity, mass, pK1, pK2, pI and hydropathy,
            each standardised over the 20 residues. By default the first six for type 2, and the
            first three for type 1.

    Examples:
        >>> PseAAC().transform(["MKTAYIAKQRQISFVKSHFSRQLEERLGLIEVQ"]).shape
        (1, 170)
    """

    kind: int = 2
    lags: int = 25
    weight: float = 0.5
    properties: Sequence[str] | None = None

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_choice("kind", self.kind, (1, 2))
        check_count("lags", self.lags, 0, MAX_LAGS)
        check_between("weight", self.weight, 0, 1e6)
        properties = self._property_names()
        terms = properties if self.kind == 2 else ["difference"]
        lagged = [f"{term}_lag{lag}" for lag in range(1, self.lags + 1) for term in terms]
        return np.array([*RESIDUES, *lagged], dtype=object)

    def _property_names(self) -> list[str]:
        if self.properties is None:
            return list(PROPERTY_NAMES[: 6 if self.kind == 2 else 3])
        if not len(self.properties) or not set(self.properties) <= set(PROPERTY_NAMES):
            raise InputError(
                f"properties must be a list of names from {', '.join(PROPERTY_NAMES)}, "
                f"not {self.properties!r}"
            )
        return list(self.properties)

    def _describe(self, proteins: Encoded) -> np.ndarray:
        h = np.array([PROPERTIES[name] for name in self._property_names()])
        h = (h - h.mean(axis=1, keepdims=True)) / h.std(axis=1, keepdims=True)
        known = np.ones(UNKNOWN)
        if self.kind == 2:
            left = right = np.vstack([h, known])
        else:  # (a - b)^2 = a^2 + b^2 - 2ab
            squares = (h**2).sum(axis=0)
            left = np.vstack([squares, known, -2 * h, known])
            right = np.vstack([known, squares, h, known])
        sums = np.zeros((len(proteins.starts), self.lags, len(left)))
        left, right = (np.pad(table, ((0, 0), (0, 1))) for table in (left, right))
        _lagged_products(proteins.codes, proteins.starts, proteins.stops, left, right, sums)
        tau = sums[:, :, :-1] / np.maximum(sums[:, :, -1:], 1)
        terms = self.weight * (tau.reshape(len(tau), -1) if self.kind == 2 else tau.sum(2) / len(h))
        denominator = 1 + terms.sum(axis=1)
        unsafe = denominator < SMALLEST_DENOMINATOR
        denominator[unsafe] = 1 + np.abs(terms[unsafe]).sum(axis=1)
        frequencies = proteins.composition(proteins.starts, proteins.stops)
        return np.hstack([frequencies, terms]) / denominator[:, None]


@kernel(nogil=True, fastmath=True)
def _lagged_products(
    codes: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    sums: np.ndarray,
) -> None:
    """sums[s, k - 1, m] = the sum over i of left[m, R_i] right[m, R_i+k] in sequence s."""
    for s in range(len(starts)):
        residues = codes[starts[s] : stops[s]]
        first, second = np.empty(len(residues)), np.empty(len(residues))
        for m in range(len(left)):
            for i in range(len(residues)):
                first[i], second[i] = left[m, residues[i]], right[m, residues[i]]
            for k in range(sums.shape[1]):
                later, total = second[k + 1 :], 0.0
                for i in range(len(later)):
                    total += first[i] * later[i]
                sums[s, k, m] = total
