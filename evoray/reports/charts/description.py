"""What a plot shows, in no library's terms. All text here is plain; each drawer escapes it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

BAR_THICKNESS = 0.8


def drawable(values: Any) -> np.ndarray:
    """Penalties near the largest float, and values near the smallest, overflow an axis."""
    values = np.asarray(values, dtype=float)
    return np.sign(values) * np.clip(np.abs(values), 1e-100, 1e100)


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    log: bool = False
    kind: Literal["number", "whole", "percent", "hidden"] = "number"
    names: Sequence[str] = ()
    """What stands at 0, 1, 2 and so on, in place of numbers."""
    note: str = ""

    def placed(self, values: Any) -> np.ndarray:
        """Where values are drawn. A log axis has no place for 0 but its lower edge."""
        values = drawable(values)
        return np.where(values <= 0, self.at(0.01), values) if self.log else values

    def shares(self, values: Any) -> np.ndarray:
        """How far along the axis values lie, from 0 to 1."""
        warp: Any = np.log if self.log else np.asarray
        return (warp(self.placed(values)) - warp(self.low)) / (warp(self.high) - warp(self.low))

    def at(self, share: float) -> float:
        if self.log:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share

    def named_ticks(self, most: int) -> dict[int, str]:
        stride = -(-len(self.names) // most) or 1
        return {at: self.names[at] for at in range(0, len(self.names), stride)}


@dataclass
class Mark:
    x: np.ndarray
    y: np.ndarray
    colour: str
    name: str = ""
    """Its entry in the legend, if it has one."""
    _: KW_ONLY
    ids: np.ndarray | None = None
    """The evaluation behind each point."""
    texts: Sequence[str] | None = None
    """What each point says under the pointer, in place of its x and y."""
    opacity: float = 1


@dataclass(kw_only=True)
class Dots(Mark):
    symbol: Literal["dot", "star", "tick"] = "dot"
    size: float = 5


@dataclass(kw_only=True)
class Line(Mark):
    """NaN breaks it, so that one mark can hold many curves."""

    width: float = 2
    steps: bool = False
    dashes: Literal["solid", "dash", "dot", "dashdot"] = "solid"


@dataclass(kw_only=True)
class Bars(Mark):
    """Each reaches from `x` to the right by its length, and is centred on `y`."""

    lengths: np.ndarray


@dataclass(kw_only=True)
class Labels(Mark):
    """`texts`, written to the right of their points."""


@dataclass
class Panel:
    x: Axis
    y: Axis
    marks: list[Mark]
    brushable: bool = False
    """Whether selecting points should single out their evaluations' lines."""

    def __post_init__(self) -> None:
        self.marks = [mark for mark in self.marks if len(mark.x)]


@dataclass
class Chart:
    panels: list[Panel]
    caption: str = ""
    height: float = 3.2
    """Of one panel, in inches."""
    columns: int = 1

    @classmethod
    def grid(cls, panels: list[Panel], caption: str = "") -> "Chart":
        """Small panels side by side."""
        columns = 2 if len(panels) == 4 else min(len(panels), 3)
        return cls(panels, caption, 3.2 if columns == 1 else 2.4, columns)
