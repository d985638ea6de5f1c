"""Features that tell how a protein sits in a membrane."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d

from evoray.errors import check_count
from evoray.models.base import parameters_as_fields
from evoray.models.proteins.residues import PROPERTIES, RESIDUES, UNKNOWN
from evoray.models.proteins.sequences import Encoded, SequenceTransformer, encode

Columns = Iterator[tuple[str, np.ndarray]]

HELIX_THRESHOLDS = (1.0, 1.6, 2.0)  # mean hydropathy; 1.6 is Kyte and Doolittle's
LEADER = 35  # signal peptides end within about this many residues
FLANK = 15
_HYDROPATHY = np.append(np.rint(PROPERTIES["hydropathy"] * 10), 0).astype(np.int64)


def _among(letters: str) -> np.ndarray:
    return np.array([residue in letters for residue in RESIDUES] + [False])


@parameters_as_fields
class ProteinFeatures(SequenceTransformer):
    """Describes protein sequences by composition, hydropathy windows and lipid-anchor motifs.

    Args:
        ends: For each n, the composition of the first and of the last n residues is added.
        window: The width of the hydropathy window; 19 residues span a membrane.

    Examples:
        >>> features = ProteinFeatures().set_output(transform="pandas")
        >>> int(features.transform(["MKK" + "L" * 21 + "RRDESTNQ"])["helices_over_1.6"].iloc[0])
        1
    """

    ends: Sequence[int] = (25, 60)
    window: int = 19

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([name for name, _ in self._columns(encode(np.array(["M"])))], dtype=object)

    def _describe(self, proteins: Encoded) -> np.ndarray:
        return np.array([column for _, column in self._columns(proteins)], dtype=np.float64).T

    def _columns(self, proteins: Encoded) -> Columns:
        starts, stops = proteins.starts, proteins.stops
        yield "length", stops - starts
        stretches = {"all": (starts, stops)}
        for end in np.atleast_1d(self.ends).tolist():
            stretches[f"first{end}"] = starts, starts + check_count("each of ends", end)
            stretches[f"last{end}"] = stops - end, stops
        for name, stretch in stretches.items():
            shares = proteins.composition(*stretch).T
            yield from zip((f"{name}_{residue}" for residue in RESIDUES), shares, strict=True)
        profile = _Profile(proteins, check_count("window", self.window))
        yield from profile.ends()
        yield from profile.helices()
        yield from profile.anchors()


class _Profile:
    """Running sums along the sequences, so that any stretch's mean takes one subtraction."""

    def __init__(self, proteins: Encoded, window: int) -> None:
        self.proteins, self.window = proteins, window
        self.starts, self.stops, codes = proteins.starts, proteins.stops, proteins.codes
        self.positions = np.arange(len(codes))
        self.owner = np.repeat(np.arange(len(self.starts)), self.stops - self.starts)
        self.remaining = self.stops[self.owner] - self.positions
        self.offsets = self.positions - self.starts[self.owner]
        self.hydropathy = self.running(_HYDROPATHY[codes])
        self.positive = self.running(_among("KR")[codes])
        self.negative = self.running(_among("DE")[codes])
        self.cysteine = self.running(_among("C")[codes])
        self.sequon = self.running(self.motif("N", RESIDUES.replace("P", ""), "ST"))

    @staticmethod
    def running(values: np.ndarray) -> np.ndarray:
        return np.concatenate([[0], values.cumsum()])

    def mean(self, running: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        starts, stops = self.proteins.clip(starts), self.proteins.clip(stops)
        return (running[stops] - running[starts]) / np.maximum(stops - starts, 1)

    def mean_hydropathy(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        return self.mean(self.hydropathy, starts, stops) / 10

    def motif(self, *letters: str) -> np.ndarray:
        """Where a motif starts; each place of it allows any of some letters."""
        found = self.remaining >= len(letters)
        for shift, allowed in enumerate(letters):
            found &= np.roll(_among(allowed)[self.proteins.codes], -shift)
        return found

    def ends(self) -> Columns:
        """Hydropathy and charge along both ends, where signals and tail anchors lie."""
        yield "hydropathy", self.mean_hydropathy(self.starts, self.stops)
        for near, far in (0, 5), (5, 10), (10, 15), (15, 20), (20, 30), (30, 45), (45, 70):
            for end, stretch in (
                ("first", (self.starts + near, self.starts + far)),
                ("last", (self.stops - far, self.stops - near)),
            ):
                yield f"{end}{near + 1}to{far}_hydropathy", self.mean_hydropathy(*stretch)
                charge = self.mean(self.positive, *stretch) - self.mean(self.negative, *stretch)
                yield f"{end}{near + 1}to{far}_charge", charge

    def windows(self, width: int) -> np.ndarray:
        """Each window's hydropathy sum by its start; -inf where it would pass the end."""
        stops = np.minimum(self.positions + min(width, len(self.positions)), len(self.positions))
        sums = self.hydropathy[stops] - self.hydropathy[:-1]
        return np.where(self.remaining >= width, sums, -np.inf)

    def best(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each sequence's highest score, and where it first occurs."""
        highest = np.maximum.reduceat(scores, self.starts)
        where = np.where(scores == highest[self.owner], self.positions, len(scores))
        return highest, np.minimum.reduceat(where, self.starts)

    def helices(self) -> Columns:
        """Windows greasy enough to cross a membrane: how many, where, and what flanks them."""
        width, scores = self.window, self.windows(self.window)
        # A peak beats every window that overlaps it; among equals, the first wins.
        ranks = scores * 2.0**24 - self.offsets
        reach = 2 * min(width, len(ranks)) - 1
        peaks = np.where(ranks == maximum_filter1d(ranks, reach, mode="nearest"), scores, -np.inf)
        for threshold in HELIX_THRESHOLDS:
            over = peaks >= np.rint(threshold * 10 * width)
            yield f"helices_over_{threshold}", np.add.reduceat(over, self.starts, dtype=np.int64)
        for rank in 1, 2, 3, 4:
            highest, start = self.best(peaks)
            peaks[start] = -np.inf
            yield from self.describe_window(f"helix{rank}", highest, start, width, rank <= 2)
        leader = self.offsets < LEADER - 10
        for name, size, allowed in (
            ("signal", 10, leader),
            ("body", width, self.offsets >= LEADER),
            ("tail", 12, self.remaining <= LEADER),
        ):
            sums = scores if size == width else self.windows(size)
            highest, start = self.best(np.where(allowed, sums, -np.inf))
            yield from self.describe_window(name, highest, start, size, True)

    def describe_window(
        self, name: str, score: np.ndarray, start: np.ndarray, width: int, in_full: bool
    ) -> Columns:
        """A window that the sequence has no room for gets the lowest hydropathy, and zeros."""
        found = np.isfinite(score)
        yield f"{name}_hydropathy", np.where(found, score, _HYDROPATHY.min() * width) / (10 * width)
        if not in_full:
            return
        stop = start + width
        before, after = (start - FLANK, start), (stop, stop + FLANK)
        columns = {
            "from_start": start - self.starts,
            "from_end": self.stops - stop,
            "position": (start - self.starts) / (self.stops - self.starts),
            "wide_hydropathy": self.mean_hydropathy(start - 4, stop + 4),
            "hydropathy_before": self.mean_hydropathy(*before),
            "hydropathy_after": self.mean_hydropathy(*after),
            "positive_before": self.mean(self.positive, *before),
            "positive_after": self.mean(self.positive, *after),
            "positive_bias": self.mean(self.positive, *after) - self.mean(self.positive, *before),
            "negative_before": self.mean(self.negative, *before),
            "negative_after": self.mean(self.negative, *after),
            "sequons_before": self.mean(self.sequon, self.starts, start),
            "sequons_after": self.mean(self.sequon, stop, self.stops),
            "cysteines_before": self.mean(self.cysteine, self.starts, start),
            "cysteines_after": self.mean(self.cysteine, stop, self.stops),
        }
        shares = self.proteins.composition(start, stop)
        for letters in "L", "IV", "FWY", "A", "G", "ST", "P", "DEKRNQH":
            columns[letters] = shares[:, _among(letters)[:UNKNOWN]].sum(axis=1)
        yield from ((f"{name}_{key}", column * found) for key, column in columns.items())

    def anchors(self) -> Columns:
        """Motifs at which lipids are attached, and the cleavage site of a signal peptide."""
        small, anything = "AGSC", RESIDUES
        motifs = {
            "myristoylation": self.motif("M", "G") & (self.offsets == 0)
            | self.motif("G") & (self.offsets == 0),
            "lipobox": self.motif("LVIFMA", "ASTVIG", "GAS", "C") & (self.offsets < LEADER),
            "caax": self.motif("C") & (self.remaining == 4),
            "last_cysteines": self.motif("C") & (self.remaining <= 6),
            "first_cysteines": self.motif("C") & (self.offsets < 10),
            "cleavage_sites": self.motif(small + "VT", anything, small)
            & (self.offsets >= 12)
            & (self.offsets < LEADER),
            "starts_with_M": self.motif("M") & (self.offsets == 0),
        }
        for name, found in motifs.items():
            yield name, np.add.reduceat(found, self.starts, dtype=np.int64)
        yield "sequons", self.mean(self.sequon, self.starts, self.stops)
