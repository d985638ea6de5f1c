"""Tables as Markdown, LaTeX and terminal text, in which a user's text stays text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from evoray.storage.spreadsheets import flatten, numeric_columns
from evoray.storage.spreadsheets import to_csv as to_csv

_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_LATEX = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "&%$#_{}"},
        **{mark: "{" + mark + "}" for mark in "[]*"},  # `\\[` and `\\*` are commands
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def to_markdown(frame: pd.DataFrame) -> str:
    """A GitHub-style Markdown table."""
    table = flatten(frame)
    header, *body = ([_MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in cells(table))
    rule = ["---:" if numeric else "---" for numeric in numeric_columns(table)]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def to_latex(frame: pd.DataFrame) -> str:
    """A LaTeX `tabular` for the booktabs package."""
    table = flatten(frame)
    header, *body = (
        " & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in cells(table)
    )
    columns = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def to_text(frame: pd.DataFrame) -> str:
    """Aligned columns for a terminal."""
    table = flatten(frame)
    rows = cells(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [">" if numeric else "<" for numeric in numeric_columns(table)]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join(template.format(*row).rstrip() for row in rows)


def cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and the rows as a reader should see them."""
    columns = [[one_line(name), *_column_cells(column)] for name, column in table.items()]
    return [list(row) for row in zip(*columns, strict=True)]


def _column_cells(column: pd.Series) -> list[str]:
    """Numbers of about one size get the same decimals, so that their digits line up."""
    if column.dtype.kind == "f":
        sizes = column[column != 0].abs().clip(upper=1e100)
        # Around zero, as with weights, a small value needs no more digits than the others.
        smallest = sizes.median() if column.min() < 0 < column.max() else sizes.min()
        if smallest >= 0.01 and sizes.max() < min(1e3, 200 * smallest):
            decimals = 3 if sizes.max() < 10 else 2
            return ["" if pd.isna(value) else f"{value + 0.0:.{decimals}f}" for value in column]
    return [display(value) for value in column]


def display(value: Any) -> str:
    """One value, short and on one line."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, list | tuple | np.ndarray):
        return ", ".join(map(display, value))
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e3 <= abs(float(value)) < 1e7 else f"{value + 0.0:.4g}"
    return one_line(value)


def one_line(text: Any) -> str:
    return _CONTROL.sub(" ", str(text))


def shortened(text: Any, limit: int) -> str:
    line = one_line(text)
    return line[: limit * 2 // 3] + "…" + line[-(limit // 3) + 1 :] if len(line) > limit else line


def tick_label(value: float) -> str:
    if 1e-3 <= abs(value) < 1e5 or value == 0:
        return f"{value + 0.0:,g}"
    mantissa, exponent = f"{value:.2e}".split("e")
    return f"{float(mantissa):g}e{int(exponent)}"
